package sqlite

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

func (c *Conn) writeBackEarly(control int32) (done bool) {
	c.Native(func(tls *libc.TLS, db uintptr) {
		vfs := at[lib.Tsqlite3_vfs](pointerOf(tls, db, lib.SQLITE_FCNTL_VFS_POINTER))
		file := at[lib.Tsqlite3_file](pointerOf(tls, db, control))
		if vfs == nil || libc.GoString(vfs.FzName) != "unix" || file == nil || file.FpMethods == 0 {
			return
		}
		file.FpMethods = uintptr(unsafe.Pointer(earlyVersionOf(file.FpMethods)))
		done = true
	})
	return done
}

// pointerOf returns the pointer that a file control gives, or 0.
func pointerOf(tls *libc.TLS, db uintptr, control int32) uintptr {
	const pointerSize = 8
	out := tls.Alloc(pointerSize)
	defer tls.Free(pointerSize)
	if lib.Xsqlite3_file_control(tls, db, 0, control, out) != lib.SQLITE_OK {
		return 0
	}
	return *at[uintptr](out)
}

// at returns the value at an address.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// earlyMethods are SQLite's methods of a file, with writeEarly in the place of one.
type earlyMethods struct {
	lib.Tsqlite3_io_methods
	write writeMethod // the one that it replaces
}

type writeMethod func(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32

// earlyVersions keeps them for good, by the address of the original. SQLite has only a few of those, which never change.
var earlyVersions sync.Map

// earlyVersionOf relies on the translated C code keeping a function as the bits of a Go func value.
func earlyVersionOf(original uintptr) *earlyMethods {
	m := &earlyMethods{Tsqlite3_io_methods: *at[lib.Tsqlite3_io_methods](original)}
	early := writeMethod(writeEarly)
	write := m.FxWrite
	m.write = *(*writeMethod)(unsafe.Pointer(&write))
	m.FxWrite = *(*uintptr)(unsafe.Pointer(&early))
	kept, _ := earlyVersions.LoadOrStore(original, m)
	return kept.(*earlyMethods)
}

func writeEarly(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32 {
	const stretch = 256 << 10
	f := at[lib.TunixFile](file)
	code := at[earlyMethods](f.FpMethod).write(tls, file, data, length, offset)
	start := offset - offset%stretch
	if code == lib.SQLITE_OK && offset+int64(length) >= start+stretch {
		_ = unix.SyncFileRange(int(f.Fh), start, stretch, unix.SYNC_FILE_RANGE_WRITE) // It is only a hint.
	}
	return code
}
