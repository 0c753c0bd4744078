package sqlite

import (
	"fmt"
	"syscall"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// DisableViews makes every use of the file's views an error on this connection.
func (c *Conn) DisableViews() error { return c.configure(lib.SQLITE_DBCONFIG_ENABLE_VIEW, 0) }

// PageSize returns the bytes in a page of the database.
func (c *Conn) PageSize() (size int, err error) {
	err = c.Get(&size, "PRAGMA page_size")
	return size, err
}

// Writable reports whether the file was opened for writing. SQLite falls back to reading in silence.
func (c *Conn) Writable() (writable bool) {
	c.Native(func(tls *libc.TLS, db uintptr) { writable = lib.Xsqlite3_db_readonly(tls, db, 0) == 0 })
	return writable
}

// WithCause adds the system's reason to the connection's last error, where SQLite says only "disk I/O error".
func (c *Conn) WithCause(err error) error {
	var errno syscall.Errno
	switch Code(err) {
	case lib.SQLITE_FULL:
		errno = syscall.ENOSPC
	case lib.SQLITE_IOERR, lib.SQLITE_CANTOPEN:
		c.Native(func(tls *libc.TLS, db uintptr) { errno = syscall.Errno(lib.Xsqlite3_system_errno(tls, db)) })
	}
	if errno == 0 {
		return err
	}
	return fmt.Errorf("%w: %w", err, errno)
}
