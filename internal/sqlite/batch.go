package sqlite

import (
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// A Batch writes many rows with few statements. Its first error sticks until Flush.
type Batch struct {
	conn            *Conn
	head, row, tail string
	sizes           []batchSize // largest first, the last for one row
	args            []driver.NamedValue
	err             error
}

// A batchSize is the statement for one number of rows. Its text is made at its first use, since a world may have
// thousands of tables that are never written.
type batchSize struct {
	Statement
	rows, args int
}

// NewBatch returns a batch of the statement head, row, row… tail, where each row takes width values.
func NewBatch(conn *Conn, head, row, tail string, width int) *Batch {
	const maxArgs = 2048
	b := &Batch{conn: conn, head: head, row: row, tail: tail}
	for _, rows := range []int{256, 32, 4, 1} {
		if rows == 1 || rows*width <= maxArgs {
			b.sizes = append(b.sizes, batchSize{rows: rows, args: rows * width})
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
	b.args = append(b.args, driver.NamedValue{Value: v})
	if len(b.args) == b.sizes[0].args {
		b.write()
	}
}

func (b *Batch) write() {
	rest := b.args
	for i := range b.sizes {
		size := &b.sizes[i]
		for len(rest) >= size.args && b.err == nil {
			b.err = b.run(size, rest[:size.args])
			rest = rest[size.args:]
		}
	}
	clear(b.args)
	b.args = b.args[:0]
}

func (b *Batch) run(size *batchSize, args []driver.NamedValue) error {
	if size.sql == "" {
		size.Statement = b.conn.Statement(b.head + strings.Repeat(b.row+", ", size.rows-1) + b.row + b.tail)
	}
	for i := range args {
		args[i].Ordinal = i + 1
	}
	return size.run(args)
}

// Flush writes the rows that are waiting.
func (b *Batch) Flush() error {
	b.write()
	err := b.err
	b.err = nil
	return err
}

// Discard drops the rows that are waiting, and any error.
func (b *Batch) Discard() {
	clear(b.args)
	b.args = b.args[:0]
	b.err = nil
}

// Close frees the statements.
func (b *Batch) Close() (err error) {
	for i := range b.sizes {
		err = errors.Join(err, b.sizes[i].Close())
	}
	return err
}
