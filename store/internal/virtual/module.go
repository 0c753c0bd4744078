// Package virtual binds Go values to SQLite as virtual tables and functions.
//
// The driver has such a binding, but there each call takes a lock shared by all connections and each value is boxed,
// which made a statement half again as slow as on real tables; and it never frees what was registered.
//
// SQLite's structures hold the addresses of Go values. That is sound because the collector does not move them, and a
// Module keeps them reachable until its connection has closed.
package virtual

import (
	"fmt"
	"unsafe"

	"modernc.org/libc"
	"modernc.org/libc/sys/types"
	lib "modernc.org/sqlite/lib"
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// A Table is a virtual table.
type Table interface {
	// BestIndex fills in a plan, or reports that there is none with the constraints that are usable. A
	// constraint on text has a known operator only if it compares byte by byte.
	BestIndex(*vtab.IndexInfo) (possible bool)
	NewCursor() Cursor
}

// OpIN is the constraint that a column is IN a list or a subquery. A plan that takes it is run once for each value.
const OpIN vtab.ConstraintOp = -1

// A Writer is a table that can be written. The values are those of all its columns.
type Writer interface {
	Insert(rowid Value, values Values) (int64, error)
	Update(old int64, rowid Value, values Values) error
	Delete(rowid int64)
}

// A Cursor reads a table. It is used again and again, each time from Open to Close. Done, Rowid and Close cannot
// fail, so they must not panic.
type Cursor interface {
	Open()
	Filter(plan int, args Values) error
	Next() error
	Done() bool
	Column(i int, out Result) error
	Rowid() int64
	Close()
}

// A Module is all that was registered with one connection.
type Module struct {
	conn      *sqlite.Conn
	connect   func(argument string) (t Table, declaration string)
	fail      func(error)
	methods   uintptr
	tables    []*table
	functions []*function
	sorting   bool
}

// Sorting reports, during BestIndex, whether the order that it is offered is one to sort by, and not only to group by.
func (m *Module) Sorting() bool { return m.sorting }

// MergeSubqueries says whether SQLite may, in what it prepares from now on, put a subquery's expressions in the place
// of its columns.
func (m *Module) MergeSubqueries(may bool) {
	const optimizations = lib.SQLITE_QueryFlattener | lib.SQLITE_PushDown
	m.conn.Native(func(_ *libc.TLS, db uintptr) {
		disabled := &at[lib.Tsqlite3](db).FdbOptFlags
		*disabled |= optimizations
		if may {
			*disabled &^= optimizations
		}
	})
}

// at returns the value at an address.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// callback returns a top-level function as the translated C code calls it.
func callback[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

func allocate[T any](tls *libc.TLS) uintptr {
	var zero T
	return libc.Xcalloc(tls, 1, types.Size_t(unsafe.Sizeof(zero)))
}

// withText lends fn a C string.
func withText(tls *libc.TLS, text string, fn func(uintptr) int32) int32 {
	p, err := libc.CString(text)
	if err != nil {
		return lib.SQLITE_NOMEM
	}
	defer libc.Xfree(tls, p)
	return fn(p)
}

func registered(name string, code int32) error {
	if code != lib.SQLITE_OK {
		return fmt.Errorf("SQLite refused %s with code %d", name, code)
	}
	return nil
}

// Register lets a connection CREATE VIRTUAL TABLE … USING name(argument). Connect returns nil for an unknown argument.
// SQLite learns only that a method or a function failed, so its error, or its panic as one, goes to fail.
// Even after an error, the caller must Free the module once the connection is closed.
func Register(conn *sqlite.Conn, name string, connect func(argument string) (t Table, declaration string), fail func(error)) (m *Module, err error) {
	m = &Module{conn: conn, connect: connect, fail: fail}
	conn.Native(func(tls *libc.TLS, db uintptr) {
		err = registered(name, withText(tls, name, func(name uintptr) int32 {
			m.methods = allocate[lib.Tsqlite3_module](tls)
			if m.methods == 0 {
				return lib.SQLITE_NOMEM
			}
			*at[lib.Tsqlite3_module](m.methods) = methods()
			return lib.Xsqlite3_create_module_v2(tls, db, name, m.methods, addressOf(m), 0)
		}))
	})
	return m, err
}

// Free lets go of a module whose connection has closed.
func (m *Module) Free() {
	tls := libc.NewTLS()
	defer tls.Close()
	libc.Xfree(tls, m.methods)
	*m = Module{}
}

// report hands over an error, and returns the code for SQLite.
func (m *Module) report(err error) int32 {
	if err == nil {
		return lib.SQLITE_OK
	}
	m.fail(err)
	return lib.SQLITE_ERROR
}

// contain is deferred by a callback, since a panic through SQLite would leave the connection locked.
func (m *Module) contain(code *int32) {
	if p := recover(); p != nil {
		*code = m.report(fmt.Errorf("a table or function of SQL panicked: %v", p))
	}
}

type function struct {
	module *Module
	call   func(Values, Result)
}

// Function adds a scalar function of so many arguments, or of any number for -1. A steady one gives the same result for
// the same arguments throughout a statement.
func (m *Module) Function(name string, args int32, steady bool, call func(Values, Result)) (err error) {
	f := &function{m, call}
	m.functions = append(m.functions, f)
	flags := int32(lib.SQLITE_UTF8)
	if steady {
		flags |= lib.SQLITE_DETERMINISTIC
	}
	m.conn.Native(func(tls *libc.TLS, db uintptr) {
		err = registered(name, withText(tls, name, func(name uintptr) int32 {
			return lib.Xsqlite3_create_function_v2(tls, db, name, args, flags, addressOf(f), callback(xFunc), 0, 0, 0)
		}))
	})
	return err
}

func xFunc(tls *libc.TLS, context uintptr, argc int32, argv uintptr) {
	f := at[function](lib.Xsqlite3_user_data(tls, context))
	if code := f.run(valuesAt(tls, argc, argv), Result{tls, context}); code != lib.SQLITE_OK {
		lib.Xsqlite3_result_error_code(tls, context, code)
	}
}

func (f *function) run(args Values, out Result) (code int32) {
	defer f.module.contain(&code)
	f.call(args, out)
	return lib.SQLITE_OK
}
