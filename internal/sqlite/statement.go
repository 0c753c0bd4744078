package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
)

// A Statement is prepared when it first runs.
type Statement struct {
	conn     *Conn
	sql      string
	prepared driver.Stmt
}

// Statement returns a statement that is not prepared yet.
func (c *Conn) Statement(sql string) Statement { return Statement{conn: c, sql: sql} }

// Exec runs the statement.
func (s *Statement) Exec(values ...driver.Value) error {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return s.run(args)
}

func (s *Statement) prepare() (err error) {
	if s.prepared == nil {
		s.prepared, err = s.conn.Driver().Prepare(s.sql)
	}
	return err
}

func (s *Statement) run(args []driver.NamedValue) error {
	err := s.prepare()
	if err == nil {
		_, err = s.prepared.(driver.StmtExecContext).ExecContext(context.Background(), args)
	}
	return err
}

// Integers returns the only row of a query of integers.
func (s *Statement) Integers() ([]int64, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	rows, err := s.prepared.(driver.StmtQueryContext).QueryContext(context.Background(), nil)
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, len(rows.Columns()))
	err = errors.Join(rows.Next(row), rows.Close())
	numbers := make([]int64, len(row))
	for i, v := range row {
		numbers[i], _ = v.(int64)
	}
	return numbers, err
}

// Close frees the statement.
func (s *Statement) Close() error {
	if s.prepared == nil {
		return nil
	}
	return s.prepared.Close()
}
