package sqlite

import (
	"database/sql/driver"
	"fmt"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// A Cursor is a prepared query that can be started again and again. It calls SQLite directly, since a seek through the
// driver costs several times the seek itself. It must be closed before its connection.
type Cursor struct {
	tls           *libc.TLS
	db, statement uintptr
	values        []driver.Value
	err           error
}

// nativeError stands in for the driver's error, which only the driver can make.
type nativeError struct {
	code    int
	message string
}

func (e *nativeError) Error() string { return fmt.Sprintf("%s (%d)", e.message, e.code) }

// Cursor prepares a query.
func (c *Conn) Cursor(sql string) (*Cursor, error) {
	text, err := libc.CString(sql)
	if err != nil {
		return nil, err
	}
	q := &Cursor{tls: libc.NewTLS(), db: c.handle()}
	const pointerSize = 8
	out := q.tls.Alloc(pointerSize)
	q.check(lib.Xsqlite3_prepare_v2(q.tls, q.db, text, -1, out, 0))
	q.statement = libc.AtomicLoadPUintptr(out)
	q.tls.Free(pointerSize)
	libc.Xfree(q.tls, text)
	if q.err != nil {
		q.Close()
		return nil, q.err
	}
	q.values = make([]driver.Value, lib.Xsqlite3_column_count(q.tls, q.statement))
	return q, nil
}

func (q *Cursor) check(code int32) {
	if code != lib.SQLITE_OK && q.err == nil {
		q.err = &nativeError{int(code), libc.GoString(lib.Xsqlite3_errmsg(q.tls, q.db))}
	}
}

// Start runs the query from its beginning.
func (q *Cursor) Start(args ...driver.Value) {
	_ = q.Stop() // That error belongs to the run before.
	q.bindAll(args)
}

func (q *Cursor) bindAll(args []driver.Value) {
	for i, arg := range args {
		q.check(q.bind(int32(i+1), arg))
	}
}

func (q *Cursor) bind(n int32, arg driver.Value) int32 {
	switch v := arg.(type) {
	case nil:
		return lib.Xsqlite3_bind_null(q.tls, q.statement, n)
	case int64:
		return lib.Xsqlite3_bind_int64(q.tls, q.statement, n, v)
	case float64:
		return lib.Xsqlite3_bind_double(q.tls, q.statement, n, v)
	case string:
		return q.bindBytes(lib.Xsqlite3_bind_text, n, v)
	case []byte:
		return q.bindBytes(lib.Xsqlite3_bind_blob, n, string(v))
	}
	return lib.SQLITE_MISMATCH
}

func (q *Cursor) bindBytes(bind func(*libc.TLS, uintptr, int32, uintptr, int32, uintptr) int32, n int32, data string) int32 {
	const transient = ^uintptr(0) // SQLite makes its own copy.
	if len(data) > MaxLength {
		return lib.SQLITE_TOOBIG
	}
	p, err := libc.CString(data)
	if err != nil {
		return lib.SQLITE_NOMEM
	}
	defer libc.Xfree(q.tls, p)
	return bind(q.tls, q.statement, n, p, int32(len(data)), transient)
}

// Next moves to the next row, and reports whether there is one. After the last, Stop says why.
func (q *Cursor) Next() bool {
	if q.err != nil {
		return false
	}
	code := lib.Xsqlite3_step(q.tls, q.statement)
	if code != lib.SQLITE_ROW && code != lib.SQLITE_DONE {
		q.check(code)
	}
	return code == lib.SQLITE_ROW
}

// Int returns a column of the row as an integer.
func (q *Cursor) Int(column int) int64 {
	return lib.Xsqlite3_column_int64(q.tls, q.statement, int32(column))
}

// Values returns the row as it is stored, in a slice that is reused.
func (q *Cursor) Values() []driver.Value {
	for i := range q.values {
		q.values[i] = q.Value(i)
	}
	return q.values
}

// Value returns a column of the row as it is stored.
func (q *Cursor) Value(i int) driver.Value {
	column := int32(i)
	switch lib.Xsqlite3_column_type(q.tls, q.statement, column) {
	case lib.SQLITE_INTEGER:
		return lib.Xsqlite3_column_int64(q.tls, q.statement, column)
	case lib.SQLITE_FLOAT:
		return lib.Xsqlite3_column_double(q.tls, q.statement, column)
	case lib.SQLITE_TEXT:
		return string(q.bytes(lib.Xsqlite3_column_text(q.tls, q.statement, column), column))
	case lib.SQLITE_BLOB:
		return append([]byte{}, q.bytes(lib.Xsqlite3_column_blob(q.tls, q.statement, column), column)...)
	}
	return nil
}

// bytes returns SQLite's own memory, which is good until the cursor moves.
func (q *Cursor) bytes(p uintptr, column int32) []byte {
	if p == 0 {
		return nil
	}
	return libc.GoBytes(p, int(lib.Xsqlite3_column_bytes(q.tls, q.statement, column)))
}

// Stop ends a run, which lets go of what it holds of the database, and returns its error.
func (q *Cursor) Stop() error {
	lib.Xsqlite3_reset(q.tls, q.statement)
	err := q.err
	q.err = nil
	return err
}

// Exec runs a statement that gives no rows. No run may be under way.
func (q *Cursor) Exec(args ...driver.Value) error {
	q.bindAll(args)
	q.Next()
	return q.Stop()
}

// Each runs the query, and passes each row to fn in a slice that is reused.
func (q *Cursor) Each(fn func([]driver.Value) error, args ...driver.Value) error {
	q.Start(args...)
	for q.Next() {
		if err := fn(q.Values()); err != nil {
			_ = q.Stop() // The run had no error of its own.
			return err
		}
	}
	return q.Stop()
}

// Close frees the query.
func (q *Cursor) Close() {
	lib.Xsqlite3_finalize(q.tls, q.statement)
	q.tls.Close()
}

// Scan runs a query once, and passes each row to fn in a slice that is reused.
func (c *Conn) Scan(query string, fn func([]driver.Value) error) error {
	q, err := c.Cursor(query)
	if err != nil {
		return err
	}
	defer q.Close()
	return q.Each(fn)
}
