package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/remote"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

// A fault is an error in an entry.
type fault struct {
	entry   entry
	offset  int  // in the entry's text
	pointed bool // whether the offset is worth showing with a caret
	message string
	cause   error
}

func (e entry) fault(offset int, cause error) *fault {
	return &fault{entry: e, offset: offset, message: cause.Error(), cause: cause}
}

func (f *fault) Unwrap() error { return f.cause }

func (f *fault) Error() string {
	text := output.Escape(f.message)
	at := f.entry.offset + f.offset
	if f.entry.source != "" {
		line, column := sqltext.Place(f.entry.lines, at)
		text = fmt.Sprintf("%s:%d:%d: %s", f.entry.source, f.entry.first+line, column, text)
	}
	if f.pointed {
		text += "\n" + excerpt(f.entry.lines, at)
	}
	return text
}

// A noWorldError says that there is no world to reach, which is no fault of the statement that needed one.
type noWorldError struct{ error }

// locate gives the error of an entry its place, and a hint if a name was mistyped.
func (s *Shell) locate(ctx context.Context, e entry, err error) error {
	_, located := errors.AsType[*fault](err)
	_, noWorld := errors.AsType[noWorldError](err)
	if err == nil || located || noWorld || errors.Is(err, errQuit) {
		return err
	}
	if ctx.Err() != nil && !errors.Is(err, errInterrupted) && !errors.Is(err, remote.ErrUnknownOutcome) {
		err = errInterrupted
	}
	f := e.fault(0, err)
	if sqlErr, ok := errors.AsType[*store.SQLError](err); ok && !isCommand(e.text) {
		f.offset = offsetOf(e.text, sqlErr.Line, sqlErr.Column)
		cause := sqlErr.Err.Error()
		hint := s.target.names(ctx).Hint(e.text, cause, f.offset)
		f.message = strings.Replace(f.message, sqlErr.Error(), cause+hint, 1)
		f.pointed = f.offset > 0 || !complete.StartsWithVerb(e.text)
	}
	return f
}

// offsetOf is the reverse of sqltext.Place.
func offsetOf(text string, line, column int) int {
	for offset, r := range text {
		switch {
		case line <= 1 && column <= 1:
			return offset
		case line <= 1:
			column--
		case r == '\n':
			line--
		}
	}
	return len(text)
}

// excerpt shows the line around an offset, and a caret below it.
func excerpt(lines string, offset int) string {
	const reach = 38 // columns on either side, so that it fits a terminal
	show := func(s string) string { return output.Escape(strings.ReplaceAll(s, "\t", " ")) }
	before := show(strings.TrimLeft(lines[strings.LastIndexByte(lines[:offset], '\n')+1:offset], " \t"))
	after, _, _ := strings.Cut(lines[offset:], "\n")
	after = show(strings.TrimRight(after, " \t\r"))
	room := max(reach, 2*reach-runewidth.StringWidth(after))
	if width := runewidth.StringWidth(before); width > room {
		before = runewidth.TruncateLeft(before, width-room+len("..."), "...")
	}
	width := runewidth.StringWidth(before)
	return "  " + before + runewidth.Truncate(after, 2*reach-width, "...") + "\n  " + strings.Repeat(" ", width) + "^"
}
