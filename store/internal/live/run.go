package live

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/state"
)

// ErrUnsteady is documented by package store.
var ErrUnsteady = sentinel.Errorf(state.ErrMisuse, "a tick must give the same result each time it runs")

// Check prepares the statements of a text as a tick would that gives it no arguments, and runs none.
func (s *Session) Check(text string) error {
	sc, err := parse(text)
	if err != nil {
		return err
	}
	defer sc.close() // None has run, so it cannot fail.
	for _, st := range sc.statements {
		if err := s.prepare(st); err != nil {
			return err
		} else if err := st.selfContained(); err != nil {
			return err
		}
	}
	for _, st := range sc.statements {
		if err := st.steady(); err != nil {
			return err
		}
	}
	return nil
}

func (st *statement) selfContained() error {
	for _, p := range st.parameters {
		if p.name != "dt" && p.name != "tick" {
			return st.errorAt(p.offset, sentinel.Errorf(state.ErrMisuse, "a script has no parameters but :dt and :tick"))
		}
	}
	return nil
}

func (st *statement) steady() error {
	if st.unsteady == "" {
		return nil
	}
	return st.errorAt(st.find(st.unsteady), sentinel.Errorf(ErrUnsteady,
		"%s() is not allowed in a tick, which must give the same result each time it runs; use noise(…) or :tick", st.unsteady))
}

func (s *Session) prepare(st *statement) error {
	s.current, s.fault = st, nil
	if st.sprawls != s.unmerged {
		s.unmerged = st.sprawls
		s.module.MergeSubqueries(!st.sprawls)
	}
	if st.prepared != nil {
		return nil
	} else if err := errors.Join(s.offerUnloaded(st.source.Text), s.offerHistory(st.source.Text)); err != nil {
		return s.explain(st, err)
	}
	prepared, err := s.conn.Driver().Prepare(st.edited())
	if err != nil {
		return s.explain(st, err)
	}
	st.prepared = prepared
	return nil
}

// ready prepares a statement, makes sure that it may run now, and returns the values of its parameters.
func (s *Session) ready(st *statement, a arguments) ([]driver.NamedValue, error) {
	if s.Context.Err() != nil {
		return nil, st.errorAt(0, context.Cause(s.Context))
	} else if err := s.prepare(st); err != nil {
		return nil, err
	} else if st.writes && s.Draft == nil {
		return nil, st.errorAt(0, sentinel.Errorf(state.ErrReadOnly, "this statement writes, which cannot be done in a View"))
	} else if err := st.steady(); err != nil && s.Ticking {
		return nil, err
	}
	return s.bind(st, a)
}

type result struct{ last, affected int64 }

func (r result) LastInsertId() (int64, error) { return r.last, nil }
func (r result) RowsAffected() (int64, error) { return r.affected, nil }

// Exec runs the statements of a text. The result counts the rows that all of them wrote.
func (s *Session) Exec(text string, args []any) (sql.Result, error) {
	sc, a, err := s.start(text, args)
	if err != nil {
		return nil, err
	}
	var total result
	for _, st := range sc.statements {
		if err := s.exec(st, a, &total); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func (s *Session) start(text string, args []any) (*script, arguments, error) {
	sc, err := s.script(text)
	if err != nil {
		return nil, arguments{}, err
	}
	a, err := sc.convert(args)
	return sc, a, err
}

func (s *Session) exec(st *statement, a arguments, total *result) error {
	defer s.finish(st)
	bound, err := s.ready(st, a)
	if err != nil {
		return err
	}
	s.writes.reset()
	inPlace, done, err := s.execCompiled(st, bound)
	if err != nil {
		return st.errorAt(0, err)
	} else if !done {
		if err := s.interpret(st, bound); err != nil {
			return err
		}
	}
	if st.joins {
		s.writes.dropRepeats()
	}
	if st.writes {
		s.changes = inPlace + int64(len(s.writes.list))
		s.allChanges += s.changes
		total.affected += s.changes
	}
	total.last = s.lastInsert
	if err := s.writes.apply(s.Draft); err != nil {
		return st.errorAt(0, err)
	}
	return nil
}

// interpret has SQLite run a statement, and gathers its writes.
func (s *Session) interpret(st *statement, bound []driver.NamedValue) error {
	if err := s.beforeInterpreting(st, bound); err != nil {
		return err
	}
	s.writes.reset()
	r, err := st.prepared.(driver.StmtExecContext).ExecContext(context.Background(), bound)
	if err != nil {
		s.conn.SetLastInsert(s.lastInsert) // Its rows will not be written.
		return s.explain(st, err)
	}
	s.lastInsert, _ = r.LastInsertId()
	return nil
}

func (s *Session) beforeInterpreting(st *statement, bound []driver.NamedValue) error {
	if s.Context.Err() != nil {
		return st.errorAt(0, context.Cause(s.Context))
	}
	s.counts.Interpreted++
	return s.settleOrdering(st, bound)
}

func (s *Session) finish(st *statement) {
	s.current = nil
	if !st.script.kept {
		_ = st.close() // It could only repeat the error of its run.
	}
}

// A reading says how the rows of a query will be read.
type reading uint8

const (
	firstRow reading = iota
	allRows
	streamed // one by one, and the draft may change between them
)

// query runs the statements of a text, and returns the rows of the last.
func (s *Session) query(text string, args []any, how reading) (*rows, error) {
	sc, a, err := s.start(text, args)
	if err != nil {
		return nil, err
	}
	for i, st := range sc.statements {
		if i == len(sc.statements)-1 && s.prepare(st) == nil && !st.writes {
			return s.open(st, a, how)
		} else if err := s.exec(st, a, &result{}); err != nil {
			return nil, err
		}
	}
	return &rows{}, nil
}

func (s *Session) open(st *statement, a arguments, how reading) (*rows, error) {
	bound, err := s.ready(st, a)
	if err != nil {
		s.finish(st)
		return nil, err
	}
	r := &rows{session: s, statement: st, streams: how == streamed}
	st.script.busy = true
	if r.streams {
		s.streams++
	}
	r.source = s.queryCompiled(st, bound, how)
	if r.source == nil {
		r.source, err = s.queryInterpreted(st, bound, how)
	}
	if err != nil {
		r.release()
		return nil, err
	}
	r.columns = r.source.Columns()
	return r, nil
}

func (s *Session) queryInterpreted(st *statement, bound []driver.NamedValue, how reading) (driver.Rows, error) {
	if err := s.beforeInterpreting(st, bound); err != nil {
		return nil, err
	}
	source, err := st.prepared.(driver.StmtQueryContext).QueryContext(context.Background(), bound)
	if err != nil {
		return nil, s.explain(st, err)
	}
	rows := sqliteRows{source, s.conn}
	if st.ordering != byIndexes || how != streamed || s.Draft == nil {
		return rows, nil
	}
	// A sort would have found all the rows before the first write between them.
	all, err := gather(rows)
	if err != nil {
		return nil, s.explain(st, err)
	}
	return all, nil
}
