package live

import (
	"database/sql/driver"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// sqliteRows are those that SQLite finds.
type sqliteRows struct {
	driver.Rows
	conn *sqlite.Conn
}

func (r sqliteRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	for i := 0; i < len(dest) && err == nil; i++ {
		if _, parsed := dest[i].(time.Time); parsed {
			dest[i] = r.conn.Text(r.Rows, i) // The driver does this to a lookup table's DATE column.
		}
	}
	return err
}

// heldRows have been found already.
type heldRows struct {
	columns []string
	values  []sqlvalue.Value // row by row
}

// gather reads rows to their end, and closes them.
func gather(rows driver.Rows) (*heldRows, error) {
	defer rows.Close() // It repeats the error of the last step.
	held := &heldRows{columns: rows.Columns()}
	row := make([]driver.Value, len(held.columns))
	for {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return held, nil
		} else if err != nil {
			return nil, err
		}
		for _, v := range row {
			held.values = append(held.values, sqlvalue.Of(v))
		}
	}
}

func (r *heldRows) Columns() []string { return r.columns }

func (r *heldRows) Close() error { return nil }

func (r *heldRows) Next(dest []driver.Value) error {
	if len(r.values) == 0 {
		return io.EOF
	}
	for i := range dest {
		dest[i] = r.values[i].Any()
	}
	r.values = r.values[len(dest):]
	return nil
}

// compiledRows are found some at a time where their reader may stop early. A version never changes, so the query can
// simply be run again for more, and SQLite can take over at any row.
type compiledRows struct {
	heldRows
	session   *Session
	statement *statement
	variant   *variant
	bound     []driver.NamedValue

	found int         // so far
	all   bool        // there are no more
	rest  driver.Rows // from SQLite
}

// queryCompiled returns nil if SQLite is to run the query.
func (s *Session) queryCompiled(st *statement, bound []driver.NamedValue, how reading) driver.Rows {
	const firstHelping = 2048
	if how == streamed && s.Draft != nil { // Each row must be read as it is when its turn comes.
		return nil
	}
	v := s.compiled(st, bound)
	if v == nil {
		return nil
	} else if st.columns == nil {
		st.columns = s.conn.ColumnNames(st.prepared)
	}
	r := &compiledRows{session: s, statement: st, variant: v, bound: bound}
	r.columns = slices.Clone(st.columns)
	done := r.fetch([...]int{firstRow: 1, allRows: math.MaxInt, streamed: firstHelping}[how])
	s.count(done)
	if !done {
		return nil
	}
	r.all = r.all || how != streamed
	return r
}

// fetch holds the rows that have not been given, up to so many in all, and reports whether it could.
func (r *compiledRows) fetch(most int) bool {
	met := 0
	done := r.variant.program.Rows(r.variant.args, most, func(row []sqlvalue.Value) bool {
		met++
		if met > r.found {
			r.values = append(r.values, row...)
		}
		return true
	})
	if !done {
		r.values = nil
		return false
	}
	r.found, r.all = met, met < most
	return true
}

func (r *compiledRows) Next(dest []driver.Value) error {
	const growth, maxHeld = 8, 1 << 22 // values
	if len(r.values) == 0 && !r.all && r.rest == nil {
		if more := growth * r.found; more*len(dest) > maxHeld || !r.fetch(more) {
			if err := r.handOver(dest); err != nil {
				return err
			}
		}
	}
	if r.rest != nil {
		return r.rest.Next(dest)
	}
	return r.heldRows.Next(dest)
}

// handOver has SQLite run the query, up to the row that comes next.
func (r *compiledRows) handOver(scratch []driver.Value) (err error) {
	r.all = true
	r.rest, err = r.session.queryInterpreted(r.statement, r.bound, streamed)
	for i := 0; i < r.found && err == nil; i++ {
		err = r.rest.Next(scratch)
	}
	return err
}

func (r *compiledRows) Close() error {
	if r.rest != nil {
		return r.rest.Close()
	}
	return nil
}
