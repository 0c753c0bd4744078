package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// Scan passes each row of a query to fn, in a slice that is reused.
func (c *Conn) Scan(query string, fn func([]driver.Value) error) error {
	rows, err := c.Driver().(driver.QueryerContext).QueryContext(context.Background(), query, nil)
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

// A Batch writes many rows with few statements. Its first error sticks until Flush.
type Batch struct {
	sizes []sized // largest first, the last for one row
	args  []driver.NamedValue
	err   error
}

type sized struct {
	Statement
	args int
}

// NewBatch returns a batch of the statement head, row, row… tail, where each row takes width values.
func NewBatch(conn *Conn, head, row, tail string, width int) *Batch {
	const maxArgs = 2048
	b := &Batch{}
	for _, rows := range []int{256, 32, 4, 1} {
		if rows == 1 || rows*width <= maxArgs {
			sql := head + strings.Repeat(row+", ", rows-1) + row + tail
			b.sizes = append(b.sizes, sized{Statement{conn: conn, sql: sql}, rows * width})
		}
	}
	return b
}

// NewInsert returns a batch of INSERT or REPLACE.
func NewInsert(conn *Conn, verb, table string, columns []string) *Batch {
	head := verb + " INTO " + sqltext.Quote(table) + " (" + sqltext.QuoteAll(columns) + ") VALUES "
	return NewBatch(conn, head, "("+strings.Repeat("?, ", len(columns)-1)+"?)", "", len(columns))
}

// Add gives the next value of the row that is being written.
func (b *Batch) Add(v driver.Value) {
	b.args = append(b.args, driver.NamedValue{Ordinal: len(b.args) + 1, Value: v})
	if len(b.args) == b.sizes[0].args {
		b.write()
	}
}

func (b *Batch) write() {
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

// Flush writes the rows that are waiting.
func (b *Batch) Flush() error {
	b.write()
	err := b.err
	b.err = nil
	return err
}

// Close frees the statements.
func (b *Batch) Close() (err error) {
	for i := range b.sizes {
		err = errors.Join(err, b.sizes[i].Close())
	}
	return err
}
