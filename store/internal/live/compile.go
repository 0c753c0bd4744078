package live

import (
	"database/sql/driver"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlrun"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A variant is a statement compiled for arguments of certain kinds.
type variant struct {
	example []sqlvalue.Value // the numbers among the arguments that it was made for, and the kinds of the others
	program *sqlrun.Program  // nil if it was declined
	// write takes a row of its query, unless that is of a SELECT or of an UPDATE in place.
	write func([]sqlvalue.Value) error
	args  []sqlvalue.Value // of the present run
}

func (v *variant) fits(args []sqlvalue.Value) bool {
	sameKinds := slices.EqualFunc(v.example, args, func(a, b sqlvalue.Value) bool { return a.Kind == b.Kind })
	return sameKinds && (v.program == nil || !slices.ContainsFunc(v.program.Plan.Decisive, func(i int) bool { return v.example[i] != args[i] }))
}

func valuesOf(bound []driver.NamedValue) []sqlvalue.Value {
	values := make([]sqlvalue.Value, len(bound))
	for i, b := range bound {
		values[i] = sqlvalue.Of(b.Value)
	}
	return values
}

// compiled returns the statement's variant for some arguments, or nil if SQLite is to run it.
func (s *Session) compiled(st *statement, bound []driver.NamedValue) *variant {
	const maxVariants = 8
	first := !st.hasRun
	st.hasRun = true
	switch {
	case s.Interpret || st.explains || st.unreadable:
		return nil
	case first && !st.scans: // Compiling would cost more than one run of it, and it may be the only one.
		return nil
	case s.world.Lending(): // The indexes and the tree are behind the rows, so it would show which of them is used.
		return nil
	}
	args := valuesOf(bound)
	if slices.ContainsFunc(args, func(v sqlvalue.Value) bool { return len(v.Text) > maxLength }) {
		return nil
	}
	i := slices.IndexFunc(st.variants, func(v *variant) bool { return v.fits(args) })
	if i < 0 {
		v := s.newVariant(st, bound)
		if s.Context.Err() != nil { // It may have been declined for that alone.
			return nil
		}
		st.variants = slices.Insert(st.variants[:min(len(st.variants), maxVariants-1)], 0, v)
		i = 0
	}
	if st.variants[i].program == nil {
		return nil
	}
	st.variants[i].args = args
	return st.variants[i]
}

func (s *Session) newVariant(st *statement, bound []driver.NamedValue) *variant {
	v := &variant{example: valuesOf(bound)}
	for i := range v.example {
		v.example[i].Text = ""
	}
	if plan, write, err := s.plan(st, bound); err == nil {
		v.program, v.write = sqlrun.New(&s.machine, plan), write
	}
	return v
}

// plan takes a prepared statement. Its error is a [*sqlparse.Declined].
func (s *Session) plan(st *statement, bound []driver.NamedValue) (*sqlplan.Plan, func([]sqlvalue.Value) error, error) {
	text := st.edited()
	parsed, err := sqlparse.Parse(text)
	if err != nil {
		st.unreadable = true
		return nil, nil, err
	}
	var kinds []sqlvalue.Kind
	for _, v := range valuesOf(bound) {
		kinds = append(kinds, v.Kind)
	}
	ordering := st.ordering
	st.ordering = notIndexes // The order of the loops is that of the plan which sorts.
	defer func() { st.ordering = ordering }()
	plan, err := sqlplan.Make(&sqlplan.Database{
		Catalog: s.engine.catalog,
		View:    s.extras.view,
		Lookup:  s.lookup,
		Number:  s.number,
		Explain: func(text string) ([]sqlplan.Line, error) { return s.queryPlan(text, bound) },
	}, text, parsed, kinds)
	if err != nil {
		return nil, nil, err
	} else if plan.Verb == sqlparse.Insert {
		write, err := s.inserter(plan)
		return plan, write, err
	}
	return plan, s.changer(plan), nil
}

// number is [sqlplan.Database.Number]. Few digits without an exponent are exact, so there one division rounds rightly.
func (s *Session) number(literal string) (sqlvalue.Value, error) {
	const exactDigits = 15
	if len(literal) <= exactDigits && strings.Contains(literal, ".") && !strings.ContainsAny(literal, "eE_") {
		f, err := strconv.ParseFloat(literal, 64)
		return sqlvalue.OfFloat(f), err
	}
	rows, err := s.ask("SELECT "+literal, nil)
	if err != nil {
		return sqlvalue.Value{}, err
	}
	return rows.values[0], nil
}

// changer returns what takes the rows of an UPDATE or a DELETE, and nil for any other plan.
func (s *Session) changer(plan *sqlplan.Plan) func([]sqlvalue.Value) error {
	if plan.Target == nil || plan.InPlace != nil {
		return nil
	}
	t := s.tables[len(s.tables)-1]
	if component := plan.Target.Table; component != nil {
		t = s.tables[component.ID]
	}
	return func(row []sqlvalue.Value) error {
		w := write{from: place{handle: schema.Handle(row[0].Int())}}
		if t.multiple {
			w.from.instance = row[1].Int()
		}
		if plan.Verb == sqlparse.Delete {
			s.writes.add(t, w)
			return nil
		}
		return t.take(&w, row[len(row)-len(t.names):])
	}
}

// inserter returns what takes the rows of an INSERT.
func (s *Session) inserter(plan *sqlplan.Plan) (func([]sqlvalue.Value) error, error) {
	named := func(name sqlparse.Name) func(string) bool {
		return func(other string) bool { return lowerASCII(other) == lowerASCII(name.Text) }
	}
	entity := s.tables[len(s.tables)-1]
	insert, names := spawner{entity}.insert, append(slices.Clip(entity.names), "x", "y", "z")
	if i := slices.IndexFunc(s.tables, func(t *table) bool { return named(plan.Into)(t.name) }); i >= 0 {
		insert, names = s.tables[i].insert, s.tables[i].names
	} else if plan.Into.Text != spawnTable {
		return nil, &sqlparse.Declined{At: plan.Into.From, Construct: "a write to " + plan.Into.Text}
	}
	var places []int
	for _, name := range plan.Columns {
		place := slices.IndexFunc(names, named(name))
		if place < 0 || slices.Contains(places, place) {
			return nil, &sqlparse.Declined{At: name.From, Construct: "a rowid, or a column that is given twice"}
		}
		places = append(places, place)
	}
	row := make([]sqlvalue.Value, len(names))
	return func(given []sqlvalue.Value) error {
		defer clear(row)
		if places == nil {
			copy(row, given)
		}
		for i, place := range places {
			row[place] = given[i]
		}
		_, err := insert(row)
		return err
	}, nil
}

// execCompiled writes rows in place, and returns how many, or else gathers them. Unless it is done, it has written none.
func (s *Session) execCompiled(st *statement, bound []driver.NamedValue) (inPlace int64, done bool, err error) {
	v := s.compiled(st, bound)
	if v == nil {
		return 0, false, nil
	}
	if v.program.Plan.InPlace != nil {
		inPlace, done, err = v.program.Update(v.args)
	} else {
		sound := true // A row that is not is left for SQLite to find, which may meet another fault first.
		done = v.program.Rows(v.args, math.MaxInt, func(row []sqlvalue.Value) bool {
			sound = v.write == nil || v.write(row) == nil
			return sound
		})
		done = done && sound
	}
	if n := len(s.writes.list); done && n > 0 && v.program.Plan.Verb == sqlparse.Insert {
		s.setLastInsert(int64(s.writes.list[n-1].to.handle))
	}
	s.count(done)
	return inPlace, done, err
}

func (s *Session) count(compiled bool) {
	if compiled {
		s.counts.Compiled++
	} else {
		s.counts.Abandoned++
	}
}

// Declined says of each statement of a text that cannot be compiled where and why. It takes :dt as given.
func (s *Session) Declined(text string, args []any) (declined []*Error, err error) {
	sc, err := parse(text)
	if err != nil {
		return nil, err
	}
	defer sc.close() // None has run, so it cannot fail.
	a, err := sc.convert(args)
	if err != nil {
		return nil, err
	}
	a.named = append(a.named, driver.NamedValue{Name: "dt", Value: s.DT})
	for _, st := range sc.statements {
		if err := s.prepare(st); err != nil {
			return nil, err
		}
		bound, err := s.bind(st, a)
		if err != nil {
			return nil, err
		}
		_, _, err = s.plan(st, bound)
		if why, ok := errors.AsType[*sqlparse.Declined](err); ok {
			line, column := sqltext.Place(text, st.source.Offset+st.origin(why.At))
			declined = append(declined, &Error{Line: line, Column: column, Err: why})
		}
	}
	return declined, s.Context.Err()
}
