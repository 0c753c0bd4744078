package virtual

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// Values are the arguments of one call, and good until it returns.
type Values struct {
	tls  *libc.TLS
	list []uintptr
}

func valuesAt(tls *libc.TLS, argc int32, argv uintptr) Values {
	return Values{tls, unsafe.Slice(at[uintptr](argv), argc)}
}

// Len returns the number of values.
func (v Values) Len() int { return len(v.list) }

// At returns one.
func (v Values) At(i int) Value { return Value{v.tls, v.list[i]} }

// AppendTo appends them all.
func (v Values) AppendTo(list []sqlvalue.Value) []sqlvalue.Value {
	for i := range v.list {
		list = append(list, v.At(i).Get())
	}
	return list
}

// A Value is one argument.
type Value struct {
	tls *libc.TLS
	p   uintptr
}

// Null reports whether the value is NULL.
func (v Value) Null() bool { return lib.Xsqlite3_value_type(v.tls, v.p) == lib.SQLITE_NULL }

// Int returns the value if it is an integer.
func (v Value) Int() (int64, bool) {
	if lib.Xsqlite3_value_type(v.tls, v.p) != lib.SQLITE_INTEGER {
		return 0, false
	}
	return lib.Xsqlite3_value_int64(v.tls, v.p), true
}

// Float returns the value if it is a float.
func (v Value) Float() (float64, bool) {
	if lib.Xsqlite3_value_type(v.tls, v.p) != lib.SQLITE_FLOAT {
		return 0, false
	}
	return lib.Xsqlite3_value_double(v.tls, v.p), true
}

// Any returns the value as the driver would: an int64, a float64, a string, a []byte or nil.
func (v Value) Any() any { return v.Get().Any() }

// Get is Any without the box.
func (v Value) Get() sqlvalue.Value {
	switch lib.Xsqlite3_value_type(v.tls, v.p) {
	case lib.SQLITE_INTEGER:
		return sqlvalue.OfInt(lib.Xsqlite3_value_int64(v.tls, v.p))
	case lib.SQLITE_FLOAT:
		return sqlvalue.OfFloat(lib.Xsqlite3_value_double(v.tls, v.p))
	case lib.SQLITE_TEXT:
		return sqlvalue.OfText(string(v.Text()))
	case lib.SQLITE_BLOB:
		return sqlvalue.Of(v.Blob())
	}
	return sqlvalue.Value{}
}

// IsBlob reports whether the value is a blob.
func (v Value) IsBlob() bool { return lib.Xsqlite3_value_type(v.tls, v.p) == lib.SQLITE_BLOB }

// Text converts the value to text, and returns SQLite's own bytes of it.
func (v Value) Text() []byte { return v.bytes(lib.Xsqlite3_value_text(v.tls, v.p)) }

// Blob is Text for a blob.
func (v Value) Blob() []byte { return v.bytes(lib.Xsqlite3_value_blob(v.tls, v.p)) }

func (v Value) bytes(p uintptr) []byte {
	if p == 0 {
		return nil
	}
	return unsafe.Slice(at[byte](p), lib.Xsqlite3_value_bytes(v.tls, v.p))
}

// A Result takes the value of a column or a function, which is NULL unless it is given one.
type Result struct {
	tls     *libc.TLS
	context uintptr
}

// Int gives an integer.
func (r Result) Int(n int64) { lib.Xsqlite3_result_int64(r.tls, r.context, n) }

// Float gives a float.
func (r Result) Float(f float64) { lib.Xsqlite3_result_double(r.tls, r.context, f) }

// TooBig fails as SQLite does for a string above its limit.
func (r Result) TooBig() { lib.Xsqlite3_result_error_toobig(r.tls, r.context) }

// Text gives text.
func (r Result) Text(text string) {
	if p := r.copy(text); p != 0 {
		lib.Xsqlite3_result_text64(r.tls, r.context, p, uint64(len(text)), callback(lib.Xsqlite3_free), lib.SQLITE_UTF8)
	}
}

// Any gives what Value.Any could return.
func (r Result) Any(v any) {
	switch v := v.(type) {
	case int64:
		r.Int(v)
	case float64:
		r.Float(v)
	case string:
		r.Text(v)
	case []byte:
		if p := r.copy(string(v)); p != 0 {
			lib.Xsqlite3_result_blob64(r.tls, r.context, p, uint64(len(v)), callback(lib.Xsqlite3_free))
		}
	}
}

// copy returns data in memory that SQLite will free, or 0 after it has reported that there is none.
func (r Result) copy(data string) uintptr {
	p := lib.Xsqlite3_malloc64(r.tls, uint64(len(data)+1))
	if p == 0 {
		lib.Xsqlite3_result_error_nomem(r.tls, r.context)
		return 0
	}
	buf := unsafe.Slice(at[byte](p), len(data)+1)
	buf[copy(buf, data)] = 0
	return p
}
