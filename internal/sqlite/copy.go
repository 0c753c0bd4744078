package sqlite

import (
	"fmt"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// CopyInto replaces another database with this one, page by page and in one transaction of each. If the other is in WAL
// mode or in memory and is not empty, its pages must have the same size. Progress may be nil.
func (c *Conn) CopyInto(other *Conn, progress func(done, total int)) error {
	var size int
	if err := c.Get(&size, "PRAGMA page_size"); err != nil {
		return err
	}
	if _, err := other.Exec(fmt.Sprintf("PRAGMA page_size = %d", size)); err != nil {
		return err
	}
	main, err := libc.CString("main")
	if err != nil {
		return err
	}
	tls := libc.NewTLS()
	defer tls.Close()
	defer libc.Xfree(tls, main)
	backup := lib.Xsqlite3_backup_init(tls, other.handle(), main, c.handle(), main)
	if backup == 0 {
		return copyError(tls, lib.Xsqlite3_errcode(tls, other.handle()))
	}
	code := copyPages(tls, backup, progress)
	if finished := lib.Xsqlite3_backup_finish(tls, backup); code == lib.SQLITE_DONE {
		code = finished
	}
	return other.WithCause(copyError(tls, code))
}

// copyPages takes one step unless somebody watches, since another program's commit between two would start it over.
// Whoever watches must therefore have a read transaction open.
func copyPages(tls *libc.TLS, backup uintptr, progress func(done, total int)) int32 {
	if progress == nil {
		return lib.Xsqlite3_backup_step(tls, backup, -1)
	}
	const pagesPerStep = 1024
	for {
		code := lib.Xsqlite3_backup_step(tls, backup, pagesPerStep)
		if code != lib.SQLITE_OK {
			return code
		}
		total := lib.Xsqlite3_backup_pagecount(tls, backup)
		progress(int(total-lib.Xsqlite3_backup_remaining(tls, backup)), int(total))
	}
}

func copyError(tls *libc.TLS, code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	return &nativeError{int(code), "copying the database: " + libc.GoString(lib.Xsqlite3_errstr(tls, code))}
}
