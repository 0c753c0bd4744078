package file

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// scan passes each row of a query to fn, in a slice that is reused.
func scan(conn *sqlite.Conn, query string, fn func([]driver.Value) error) error {
	rows, err := conn.Driver().(driver.QueryerContext).QueryContext(context.Background(), query, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make([]driver.Value, len(rows.Columns()))
	for err == nil {
		if err = rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = fn(row)
		}
	}
	return err
}

// A statement is prepared when it first runs.
type statement struct {
	conn     *sqlite.Conn
	sql      string
	prepared driver.Stmt
}

func (s *statement) exec(values ...driver.Value) error {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return s.run(args)
}

func (s *statement) prepare() (err error) {
	if s.prepared == nil {
		s.prepared, err = s.conn.Driver().Prepare(s.sql)
	}
	return err
}

func (s *statement) run(args []driver.NamedValue) error {
	err := s.prepare()
	if err == nil {
		_, err = s.prepared.(driver.StmtExecContext).ExecContext(context.Background(), args)
	}
	return err
}

// integers returns the only row of a query of integers.
func (s *statement) integers() ([]int64, error) {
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

func (s *statement) close() error {
	if s.prepared == nil {
		return nil
	}
	return s.prepared.Close()
}

// A batch writes many rows with few statements. Its first error sticks until flush.
type batch struct {
	sizes []sized // largest first, the last for one row
	args  []driver.NamedValue
	err   error
}

type sized struct {
	statement
	args int
}

func newBatch(conn *sqlite.Conn, head, row, tail string, width int) *batch {
	const maxArgs = 2048
	b := &batch{}
	for _, rows := range []int{256, 32, 4, 1} {
		if rows == 1 || rows*width <= maxArgs {
			sql := head + strings.Repeat(row+", ", rows-1) + row + tail
			b.sizes = append(b.sizes, sized{statement{conn: conn, sql: sql}, rows * width})
		}
	}
	return b
}

func newInsert(conn *sqlite.Conn, verb, table string, columns []string) *batch {
	head := verb + " INTO " + sqltext.Quote(table) + " (" + sqltext.QuoteAll(columns) + ") VALUES "
	return newBatch(conn, head, "("+strings.Repeat("?, ", len(columns)-1)+"?)", "", len(columns))
}

// add gives the next value of the row that is being written.
func (b *batch) add(v driver.Value) {
	b.args = append(b.args, driver.NamedValue{Ordinal: len(b.args) + 1, Value: v})
	if len(b.args) == b.sizes[0].args {
		b.write()
	}
}

func (b *batch) write() {
	rest := b.args
	for i := range b.sizes {
		for s := &b.sizes[i]; len(rest) >= s.args && b.err == nil; rest = rest[s.args:] {
			for j := range s.args {
				rest[j].Ordinal = j + 1
			}
			b.err = s.run(rest[:s.args])
		}
	}
	clear(b.args)
	b.args = b.args[:0]
}

func (b *batch) flush() error {
	b.write()
	err := b.err
	b.err = nil
	return err
}

func (b *batch) close() (err error) {
	for i := range b.sizes {
		err = errors.Join(err, b.sizes[i].close())
	}
	return err
}
