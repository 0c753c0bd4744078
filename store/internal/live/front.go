package live

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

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
	r, err := s.query(text, args, streamed)
	if err != nil {
		return nil, err
	}
	r.fail = s.Fail
	s.front.Mapper = mapperFor(r.columns)
	return s.front.Queryx("", r)
}

// rows are those of a statement, with its errors explained. Without a source there are none.
type rows struct {
	session   *Session
	statement *statement
	source    driver.Rows
	columns   []string
	streams   bool
	fittings  []fitting
	fail      func(error)
}

func (r *rows) Columns() []string { return r.columns }

func (r *rows) Next(dest []driver.Value) error {
	if r.source == nil {
		return io.EOF
	}
	s := r.session
	s.current = r.statement
	if err := r.source.Next(dest); errors.Is(err, io.EOF) {
		return err
	} else if err != nil {
		err = s.explain(r.statement, err)
		if r.fail != nil {
			r.fail(err)
		}
		return err
	}
	for _, f := range r.fittings {
		fitted, err := f.fit(dest[f.column])
		if err != nil {
			return err
		}
		dest[f.column] = fitted
	}
	return nil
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
