package sqlite

import (
	"database/sql/driver"
	"reflect"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// ColumnNames returns those of a statement that [Conn.Driver] has prepared, without running it.
func (c *Conn) ColumnNames(prepared driver.Stmt) (names []string) {
	statement := uintptr(reflect.ValueOf(prepared).Elem().FieldByName("pstmt").Uint())
	c.Native(func(tls *libc.TLS, _ uintptr) {
		for i := range lib.Xsqlite3_column_count(tls, statement) {
			names = append(names, libc.GoString(lib.Xsqlite3_column_name(tls, statement, i)))
		}
	})
	return names
}
