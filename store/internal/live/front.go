package live

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"github.com/jmoiron/sqlx"
)

// A front shows a session's rows through database/sql, so that sqlx can scan them. It is its own connector and
// connection, and a query on it only hands over the rows that it is given.
type front struct{}

func openFront() *sqlx.DB { return sqlx.NewDb(sql.OpenDB(front{}), "sqlite3") }

func (f front) Connect(context.Context) (driver.Conn, error) { return f, nil }
func (f front) Driver() driver.Driver                        { return f }
func (f front) Open(string) (driver.Conn, error)             { return f, nil }
func (front) Close() error                                   { return nil }
func (front) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (front) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (front) CheckNamedValue(*driver.NamedValue) error       { return nil }

func (front) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	return args[0].Value.(*rows), nil
}

// Query runs a text and returns the rows of its last statement.
func (s *Session) Query(text string, args []any) (*sqlx.Rows, error) {
	r, err := s.query(text, args, true)
	if err != nil {
		return nil, err
	}
	r.fail, s.front.Mapper = s.Fail, mapperFor(r.columns)
	return s.front.Queryx("", r)
}

// rows are those of a statement, with its errors explained. Without a source there are none.
type rows struct {
	session   *Session
	statement *statement
	source    driver.Rows
	columns   []string
	streams   bool
	enums     []enum
	fail      func(error)
}

func (r *rows) Columns() []string { return r.columns }

func (r *rows) Next(dest []driver.Value) error {
	if r.source == nil {
		return io.EOF
	}
	s := r.session
	s.current = r.statement
	err := r.source.Next(dest)
	if err != nil && !errors.Is(err, io.EOF) {
		if err = s.explain(r.statement, err); r.fail != nil {
			r.fail(err)
		}
	}
	for i := 0; i < len(dest) && err == nil; i++ {
		if _, parsed := dest[i].(time.Time); parsed {
			dest[i] = s.conn.Text(r.source, i) // The driver does this to a lookup table's DATE column.
		}
	}
	for i := 0; i < len(r.enums) && err == nil; i++ {
		err = r.enums[i].number(dest)
	}
	return err
}

func (r *rows) Close() error {
	if r.source != nil {
		_ = r.source.Close() // It repeats the error of the last step.
		r.source = nil
		r.release()
	}
	return nil
}

func (r *rows) release() {
	if r.streams {
		r.session.streams--
	}
	r.statement.script.busy = false
	r.session.finish(r.statement)
}
