package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/store"
)

const callArguments = "NAME [JSON] [by HANDLE]"

// A call is a named command as it was typed.
type call struct {
	name     string
	argument json.RawMessage // nil for none
	by       store.Handle
}

func parseCall(text string) (c call, err error) {
	c.name, text = cutWord(text)
	if word, _ := cutWord(text); word != "" && !strings.EqualFold(word, "by") {
		c.argument, text, err = cutJSON(text)
		if err != nil {
			return c, fmt.Errorf("the argument of %s is not JSON: %w", c.name, err)
		}
	}
	word, handle := cutWord(text)
	switch {
	case word == "":
		return c, nil
	case !strings.EqualFold(word, "by") || handle == "":
		return c, errors.New("usage: .call " + callArguments)
	}
	c.by, err = console.ParseHandle(handle)
	return c, err
}

// cutJSON returns the value that text starts with, which may be in single quotes as in SQL, and the text after it.
func cutJSON(text string) (value json.RawMessage, rest string, err error) {
	text, quoted := strings.CutPrefix(text, "'")
	decoder := json.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&value); err != nil {
		return nil, "", err
	}
	rest = strings.TrimSpace(text[decoder.InputOffset():])
	if quoted {
		rest = strings.TrimPrefix(rest, "'")
	}
	return value, rest, nil
}

func (s *Shell) call(ctx context.Context, _ entry, text string) error {
	g, ok := s.target.(*game)
	switch {
	case !ok:
		return errors.New(".call needs a running game; give ecsql the address of its explorer in place of the file")
	case g.inTransaction():
		return errTransactionOpen
	case s.refusal() != nil:
		return s.refusal()
	}
	c, err := parseCall(text)
	if err != nil {
		return err
	}
	result, err := g.client.Call(ctx, c.name, c.by, c.argument)
	if err := g.heard(err); err != nil {
		return err
	}
	return output.WriteJSON(s.Printer.Out, result)
}
