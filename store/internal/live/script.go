package live

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// A script is a text cut into statements.
type script struct {
	text       string
	statements []*statement
	positional int  // how many arguments without names it takes
	kept       bool // in the session, with its statements prepared
	busy       bool // it has open rows, and a prepared statement is not re-entrant
}

// A statement is one statement, as SQLite gets it.
type statement struct {
	script     *script
	source     sqltext.Statement
	edits      []edit      // in order
	parameters []parameter // as SQLite numbers them
	explains   bool
	joins      bool // it is an UPDATE with a FROM
	collates   bool // it, or a view or a lookup table that it uses, names a collation
	sprawls    bool // merging its subqueries would make its expressions huge
	stopsEarly bool // it has a LIMIT or a max, so it may want only the first rows of an order
	rolls      bool // it calls random(), which must run once for each row

	prepared    driver.Stmt
	stuckOn     *search // the last that SQLite tried to plan without its arguments
	writes      bool
	unsteady    string // a function that it calls whose result is not fixed by the world
	readsLookup bool
	scans       bool // it may find rows otherwise than by one handle
	ordering    ordering

	hasRun     bool
	unreadable bool // to the compiler, whatever its arguments
	variants   []*variant
	columns    []string // of its result, once it is compiled
}

// An edit replaces a token.
type edit struct {
	token sqltext.Token
	text  string
}

// A parameter takes the argument with its name, or else the one at its position, from 1.
type parameter struct {
	name     string
	position int
	offset   int
}

func parse(text string) (*script, error) {
	sc := &script{text: text}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return nil, sc.errorAt(at, errors.New("SQL cannot hold a NUL; pass such text as a parameter"))
	}
	for _, source := range sqltext.Split(text) {
		st := &statement{script: sc, source: source}
		tokens := slices.Collect(sqltext.Tokens(source.Text))
		if err := st.screen(tokens); err != nil {
			return nil, err
		}
		st.number(tokens)
		st.sprawls = sprawls(tokens)
		slices.SortFunc(st.edits, func(a, b edit) int { return a.token.Offset - b.token.Offset })
		sc.statements = append(sc.statements, st)
	}
	return sc, nil
}

// number finds the parameters. A bare ? counts on through the whole script. Where some are numbered, all are numbered
// afresh, since SQLite would take ?1 for the same as a :name before it.
func (st *statement) number(tokens []sqltext.Token) {
	numberOf := func(t sqltext.Token) int {
		if n, err := strconv.Atoi(t.Text[1:]); err == nil && t.Kind == sqltext.Parameter && (t.Text[0] == '?' || t.Text[0] == '$') {
			return max(n, 0)
		}
		return 0
	}
	renumber := slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return numberOf(t) > 0 })
	indexes := map[string]int{}
	for _, t := range tokens {
		if t.Kind != sqltext.Parameter {
			continue
		}
		if _, known := indexes[t.Text]; !known || t.Text == "?" {
			p := parameter{position: numberOf(t), offset: t.Offset}
			if t.Text == "?" {
				p.position = st.script.positional + 1
			} else if p.position == 0 {
				p.name = t.Text[1:]
			}
			st.parameters = append(st.parameters, p)
			st.script.positional = max(st.script.positional, p.position)
			indexes[t.Text] = len(st.parameters)
		}
		if renumber {
			st.edits = append(st.edits, edit{t, "?" + strconv.Itoa(indexes[t.Text])})
		}
	}
}

// edited returns the text for SQLite.
func (st *statement) edited() string {
	var b strings.Builder
	at := 0
	for _, e := range st.edits {
		b.WriteString(st.source.Text[at:e.token.Offset])
		b.WriteString(e.text)
		at = e.token.End()
	}
	return b.String() + st.source.Text[at:]
}

// origin turns an offset in the edited text into one in the source.
func (st *statement) origin(offset int) int {
	for _, e := range st.edits {
		if offset > e.token.Offset {
			offset = max(e.token.Offset, offset-len(e.text)+len(e.token.Text))
		}
	}
	return offset
}

func (st *statement) close() error {
	prepared := st.prepared
	st.prepared = nil
	if prepared == nil {
		return nil
	}
	return prepared.Close()
}

func (sc *script) close() (err error) {
	for _, st := range sc.statements {
		err = errors.Join(err, st.close())
	}
	return err
}

// script returns a text's statements, which the session keeps unless they are huge or it has them in use.
func (s *Session) script(text string) (*script, error) {
	const maxScripts, maxText = 512, 64 << 10
	known := s.scripts[text]
	if known != nil && !known.busy {
		return known, nil
	}
	sc, err := parse(text)
	if err != nil || known != nil || len(text) > maxText {
		return sc, err
	}
	for key, old := range s.scripts {
		if len(s.scripts) < maxScripts {
			break
		} else if !old.busy {
			delete(s.scripts, key)
			_ = old.close() // It could only repeat the error of its last run.
		}
	}
	sc.kept = true
	s.scripts[text] = sc
	return sc, nil
}
