package sqlite

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// WriteBackEarly has the disk start on each stretch of the WAL as soon as a commit has written it, so that the sync at
// the commit's end has little left to wait for. That sync alone makes the commit durable, and reports the errors. The
// connection must have read in WAL mode. The result says whether it took effect.
func (c *Conn) WriteBackEarly() (done bool) {
	c.Native(func(tls *libc.TLS, db uintptr) {
		vfs := at[lib.Tsqlite3_vfs](pointerOf(tls, db, lib.SQLITE_FCNTL_VFS_POINTER))
		wal := at[lib.Tsqlite3_file](pointerOf(tls, db, lib.SQLITE_FCNTL_JOURNAL_POINTER))
		if vfs == nil || libc.GoString(vfs.FzName) != "unix" || wal == nil || wal.FpMethods == 0 {
			return
		}
		early.once.Do(func() { early.copy(wal.FpMethods) })
		done = wal.FpMethods == early.original
		if done {
			wal.FpMethods = uintptr(unsafe.Pointer(&early.methods))
		}
	})
	return done
}

// pointerOf returns what a file control that gives a pointer gives, or 0.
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

// earlyMethods are SQLite's methods of a WAL's file, with another write.
type earlyMethods struct {
	once     sync.Once
	original uintptr
	write    writeMethod // the original's
	methods  lib.Tsqlite3_io_methods
}

type writeMethod func(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32

// early is set once, and outlives every connection as SQLite's own methods do.
var early earlyMethods

// copy relies on the translated C code keeping a function as the bits of a Go func value.
func (m *earlyMethods) copy(original uintptr) {
	m.original = original
	m.methods = *at[lib.Tsqlite3_io_methods](original)
	write := (*writeMethod)(unsafe.Pointer(&m.methods.FxWrite))
	m.write = *write
	*write = writeEarly
}

func writeEarly(tls *libc.TLS, file, data uintptr, length int32, offset int64) int32 {
	const stretch = 256 << 10
	code := early.write(tls, file, data, length, offset)
	start := offset - offset%stretch
	if code == lib.SQLITE_OK && offset+int64(length) >= start+stretch {
		_ = unix.SyncFileRange(int(at[lib.TunixFile](file).Fh), start, stretch, unix.SYNC_FILE_RANGE_WRITE) // It is only a hint.
	}
	return code
}
