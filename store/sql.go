package store

import (
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/store/internal/live"
)

// An SQLError is a fault in a statement, with its place in the text. It has these fields:
//
//	Name         string // what Prepare was given; empty for other SQL
//	Line, Column int    // from 1
//	Err          error
type SQLError = live.Error

// A Script is SQL that was checked once and can be run in any transaction of its world.
type Script struct {
	world       *World
	name, text  string
	interpreted *[]Interpreted // behind a pointer, which keeps a Script comparable
}

// Prepare checks the statements of a subsystem without running them. Errors start with name, usually the path of a file.
// It refuses random() and the clock, as a tick does, and any parameter but :dt and :tick.
func (w *World) Prepare(name, text string) (*Script, error) {
	script := &Script{world: w, name: name, text: text, interpreted: new([]Interpreted)}
	err := w.View(func(tx *Tx) error {
		return tx.useSQL(name, func(s *live.Session) error {
			if err := s.Check(text); err != nil {
				return err
			}
			declined, err := s.Declined(text, nil)
			*script.interpreted = interpreted(name, declined)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return script, nil
}

// Run runs a script, as Exec would.
func (tx *Tx) Run(script *Script) error {
	if script == nil || script.world != tx.world {
		tx.Fail(misuse("a script runs only in the world that prepared it"))
		return tx.Err()
	}
	return tx.useSQL(script.name, func(s *live.Session) error {
		_, err := s.Exec(script.text, nil)
		return err
	})
}

// Exec runs one or more statements on the live tables: entity, and one for each component. Their writes are like any
// others, with the same rules, events and rollback. Parameters are ?, ?1 or :name with [sql.Named]; :tick and, in a tick,
// :dt are given. Statements are prepared once and kept.
//
// The error of any SQL sticks to the transaction. To go on after one, run the SQL in a [Tx.Try].
func (tx *Tx) Exec(query string, args ...any) (result sql.Result, err error) {
	err = tx.useSQL("", func(s *live.Session) error {
		result, err = s.Exec(query, args)
		return err
	})
	return result, err
}

// Get scans the first row of a query into dest: a pointer to a value, or to a struct whose fields are matched to the
// columns by their db tags or their names, ignoring case and underscores. Enums and vectors are filled as in a component.
// Without a row it returns [sql.ErrNoRows], which is the only error that does not stick.
func (tx *Tx) Get(dest any, query string, args ...any) error {
	return tx.useSQL("", func(s *live.Session) error { return s.Get(dest, query, args) })
}

// Select scans all the rows of a query into dest, a pointer to a slice of what Get takes.
func (tx *Tx) Select(dest any, query string, args ...any) error {
	return tx.useSQL("", func(s *live.Session) error { return s.Select(dest, query, args) })
}

// A query is rows that the caller may still be reading.
type query struct {
	rows   *sqlx.Rows
	number int
}

// Query returns the rows of one statement as they are found. The transaction may write while they are open, and then
// skips what was spawned since. They are closed at its end, if not before. StructScan matches names as Get does, but
// leaves enums and vectors as their columns have them.
func (tx *Tx) Query(text string, args ...any) (rows *sqlx.Rows, err error) {
	err = tx.useSQL("", func(s *live.Session) error {
		rows, err = s.Query(text, args)
		return err
	})
	if err != nil {
		return nil, err
	}
	tx.open = slices.DeleteFunc(tx.open, func(q query) bool { _, err := q.rows.Columns(); return err != nil })
	tx.open = append(tx.open, query{rows, tx.queries})
	tx.queries++
	return rows, nil
}

func (tx *Tx) useSQL(name string, fn func(*live.Session) error) error {
	if tx.inner {
		tx.Fail(misuse("SQL cannot be run in parallel; Queue it"))
	}
	if tx.reading() == nil || tx.inner {
		return tx.Err()
	}
	var err error
	if tx.session == nil {
		tx.session, err = tx.world.sql.Begin(live.Target{
			Context: tx.ctx, View: tx.view, Draft: tx.draft, Ticking: tx.ticking, DT: tx.dt, Fail: tx.Fail,
			Interpret: tx.world.options.InterpretSQL,
		})
	}
	if err == nil {
		err = fn(tx.session)
	}
	if e, ok := errors.AsType[*SQLError](err); ok {
		e.Name = name
	}
	if !errors.Is(err, sql.ErrNoRows) {
		tx.Fail(err)
	}
	return err
}

// closeQueries closes the rows of the queries from a number on.
func (tx *Tx) closeQueries(from int) {
	for n := len(tx.open) - 1; n >= 0 && tx.open[n].number >= from; n-- {
		_ = tx.open[n].rows.Close() // What fails while rows are read has stuck already.
		tx.open = tx.open[:n]
	}
}

func (tx *Tx) closeSQL() {
	if tx.session != nil {
		tx.closeQueries(0)
		tx.session.End()
		tx.session = nil
	}
}
