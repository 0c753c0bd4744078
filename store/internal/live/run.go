package live

import (
	"context"
	"database/sql"
	"database/sql/driver"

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

func (s *Session) prepare(st *statement) (err error) {
	if s.current, s.fault = st, nil; st.prepared == nil {
		if err := s.offerUnloaded(st.source.Text); err != nil {
			return s.explain(st, err)
		}
		if st.prepared, err = s.conn.Driver().Prepare(st.edited()); err != nil {
			st.prepared = nil
			return s.explain(st, err)
		}
	}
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
	r, err := st.prepared.(driver.StmtExecContext).ExecContext(context.Background(), bound)
	if err != nil {
		return s.explain(st, err)
	}
	if st.joins {
		s.writes.dropRepeats()
	}
	if st.writes {
		s.changes = int64(len(s.writes.list))
		total.affected += s.changes
	}
	total.last, _ = r.LastInsertId()
	if err := s.writes.apply(s.Draft); err != nil {
		return st.errorAt(0, err)
	}
	return nil
}

func (s *Session) finish(st *statement) {
	if s.current = nil; !st.script.kept {
		_ = st.close() // It could only repeat the error of its run.
	}
}

// query runs the statements of a text, and returns the rows of the last. If they stream, the draft may change between them.
func (s *Session) query(text string, args []any, streams bool) (*rows, error) {
	sc, a, err := s.start(text, args)
	if err != nil {
		return nil, err
	}
	for i, st := range sc.statements {
		if i == len(sc.statements)-1 && s.prepare(st) == nil && !st.writes {
			return s.open(st, a, streams)
		} else if err := s.exec(st, a, &result{}); err != nil {
			return nil, err
		}
	}
	return &rows{}, nil
}

func (s *Session) open(st *statement, a arguments, streams bool) (*rows, error) {
	bound, err := s.ready(st, a)
	if err != nil {
		s.finish(st)
		return nil, err
	}
	r := &rows{session: s, statement: st, streams: streams}
	st.script.busy = true
	if streams {
		s.streams++
	}
	if r.source, err = st.prepared.(driver.StmtQueryContext).QueryContext(context.Background(), bound); err != nil {
		err = s.explain(st, err)
		r.release()
		return nil, err
	}
	r.columns = r.source.Columns()
	return r, nil
}
