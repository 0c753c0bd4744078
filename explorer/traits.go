package explorer

import (
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
)

// Traits are all that the page knows of a field's type.
type traits struct {
	Editable  bool      `json:"editable"`
	Text      bool      `json:"text"`    // any string will do
	Choices   []string  `json:"choices"` // all that it can be, if those are few
	Axes      []string  `json:"axes"`    // of a vector
	Colouring colouring `json:"colouring"`
}

// A colouring is how the map shows a field. It is empty if the map cannot.
type colouring string

const (
	byLabel colouring = "label"
	byScale colouring = "scale"
)

func traitsOf(f schema.Field) traits {
	codec := cell.For(string(f.Type), f.Values)
	if codec == nil {
		return traits{}
	}
	t := traits{Editable: true, Text: codec.Class == cell.Text, Choices: f.Values, Colouring: byLabel}
	switch {
	case codec.Class == cell.Bool:
		t.Choices = []string{"false", "true"}
	case codec.Class == cell.Blob:
		t.Colouring = ""
	case codec.Numeric():
		t.Colouring = byScale
	}
	if codec.Lanes > 1 {
		t.Axes = strings.Split("xyz", "")[:codec.Lanes]
	}
	return t
}

// axes cuts the text of a vector into its numbers.
func (v value) axes() []string { return strings.Split(strings.Trim(v.Text, "()"), ", ") }
