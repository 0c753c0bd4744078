package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Error is a fault with its place in a text. Package store documents it.
type Error struct {
	Name         string
	Line, Column int
	Err          error
}

func (e *Error) Error() string {
	if e.Name == "" {
		return fmt.Sprintf("SQL at %d:%d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", e.Name, e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func (sc *script) errorAt(offset int, err error) error {
	line, column := sqltext.Place(sc.text, offset)
	return &Error{Line: line, Column: column, Err: err}
}

func (st *statement) errorAt(offset int, err error) error {
	return st.script.errorAt(st.source.Offset+offset, err)
}

// find returns where the statement first has a name, or else its start.
func (st *statement) find(name string) int {
	for t := range sqltext.Tokens(st.source.Text) {
		if t.Kind != sqltext.String && strings.EqualFold(t.Unquoted(), name) {
			return t.Offset
		}
	}
	return 0
}

// explain returns the real cause of an error that SQLite has just given for a statement, with its place.
func (s *Session) explain(st *statement, err error) error {
	if _, explained := errors.AsType[*Error](err); explained {
		return err
	}
	fault := s.fault
	s.fault = nil
	switch {
	case s.Context.Err() != nil:
		return st.errorAt(0, context.Cause(s.Context))
	case fault != nil:
		return st.errorAt(0, fault)
	case sqlite.Code(err) == 0:
		return st.errorAt(0, err)
	case sqlite.Code(err) == lib.SQLITE_TOOBIG:
		return st.errorAt(0, sentinel.Errorf(state.ErrValue, "%s: SQL handles at most %d MiB in one value or row", sqlite.Message(err), maxLength>>20))
	case st.stuckOn != nil && sqlite.Message(err) == "no query solution":
		return st.errorAt(st.find(st.stuckOn.name()), st.stuckOn.usage())
	}
	message, offset := strings.ReplaceAll(sqlite.Message(err), spawnTable, "entity"), s.conn.ErrorOffset()
	name, hint := s.unknown(st, message)
	switch {
	case message == "incomplete input":
		offset = len(st.source.Text)
	case offset >= 0:
		offset = st.origin(offset)
	default:
		offset = st.find(name)
	}
	return st.errorAt(offset, errors.New(message+hint))
}

// unknown returns the name that a message says does not exist, and a hint at what was meant. SQLite gives all these
// one code, so only its words can tell; nothing but the hint and the place depends on them.
func (s *Session) unknown(st *statement, message string) (name, hint string) {
	var candidates []string
	for words, list := range map[string]string{
		"no such table: ":    "SELECT name FROM sqlite_schema WHERE type <> 'index'",
		"no such function: ": "SELECT DISTINCT name FROM pragma_function_list ORDER BY name",
	} {
		if after, ok := strings.CutPrefix(message, words); ok {
			name = after
			_ = s.Select(&candidates, list, nil) // If it fails there is no hint.
		}
	}
	for _, t := range s.tables {
		for _, words := range []string{"no such column: ", " has no column named "} {
			if _, after, ok := strings.Cut(message, words); ok && st.find(t.name) > 0 {
				name = after
				candidates = append(candidates, t.names...)
			}
		}
	}
	name = name[strings.LastIndexByte(name, '.')+1:]
	if slices.Contains(candidates, name) {
		return name, "" // Another table has it.
	}
	return name, suggest.Hint(name, candidates)
}
