package sqlite

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"modernc.org/libc"
	modernc "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

// This file reaches what the driver does not offer through database/sql. Apart from Interrupt, nothing here may be
// called while another goroutine uses the connection.

// Native calls fn with SQLite's own handle, which the driver keeps in a private field. The tests of this package fail
// if a new driver moves it.
func (c *Conn) Native(fn func(tls *libc.TLS, db uintptr)) {
	tls := libc.NewTLS()
	defer tls.Close()
	fn(tls, c.handle())
}

func (c *Conn) handle() uintptr {
	return uintptr(reflect.ValueOf(c.source.conn).Elem().FieldByName("db").Uint())
}

// Interrupt stops the statements that are running, at whichever step. Any goroutine may call it before Close.
func (c *Conn) Interrupt() { c.Native(lib.Xsqlite3_interrupt) }

// ErrorOffset returns where in its statement the last error was, or -1.
func (c *Conn) ErrorOffset() (offset int) {
	c.Native(func(tls *libc.TLS, db uintptr) { offset = int(lib.Xsqlite3_error_offset(tls, db)) })
	return offset
}

// SetLastInsert sets what last_insert_rowid() returns.
func (c *Conn) SetLastInsert(rowid int64) {
	c.Native(func(tls *libc.TLS, db uintptr) { lib.Xsqlite3_set_last_insert_rowid(tls, db, rowid) })
}

// LimitLength makes a string, a blob or a row of more than so many bytes an error.
func (c *Conn) LimitLength(bytes int32) {
	c.Native(func(tls *libc.TLS, db uintptr) { lib.Xsqlite3_limit(tls, db, lib.SQLITE_LIMIT_LENGTH, bytes) })
}

// Text returns a column of the current row as the text that it is, where the driver has parsed it as a time.
func (c *Conn) Text(rows driver.Rows, column int) (text string) {
	statement := uintptr(reflect.ValueOf(rows).Elem().FieldByName("pstmt").Uint())
	c.Native(func(tls *libc.TLS, _ uintptr) {
		text = libc.GoString(lib.Xsqlite3_column_text(tls, statement, int32(column)))
	})
	return text
}

// RealText returns a float as SQLite writes it into a TEXT column.
func RealText(f float64) string {
	tls := libc.NewTLS()
	defer tls.Close()
	format, _ := libc.CString("%!.17g") // It fails only without memory.
	args := libc.NewVaList(f)
	defer libc.Xfree(tls, format)
	defer libc.Xfree(tls, args)
	text := lib.Xsqlite3_mprintf(tls, format, args)
	defer lib.Xsqlite3_free(tls, text)
	return libc.GoString(text)
}

// DisableTriggers keeps the file's triggers from firing on this connection.
func (c *Conn) DisableTriggers() error { return c.configure(lib.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0) }

// KeepWAL makes Close leave the database and its WAL as they are.
func (c *Conn) KeepWAL() error { return c.configure(lib.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1) }

func (c *Conn) configure(option, value int32) (err error) {
	c.Native(func(tls *libc.TLS, db uintptr) {
		args := libc.NewVaList(value, uintptr(0))
		defer libc.Xfree(tls, args)
		if code := lib.Xsqlite3_db_config(tls, db, option, args); code != lib.SQLITE_OK {
			err = fmt.Errorf("SQLite refused option %d with code %d", option, code)
		}
	})
	return err
}

// Driver returns the driver's connection, for statements that run too often to pay for database/sql.
func (c *Conn) Driver() driver.Conn { return c.source.conn }

// Authorize sets the function that SQLite consults while it prepares a statement.
func (c *Conn) Authorize(fn modernc.AuthorizerFn) error {
	return c.source.conn.(modernc.AuthorizerRegisterer).RegisterAuthorizer(fn)
}
