package sqlite

import lib "modernc.org/sqlite/lib"

// A Part is one of the files of a database.
type Part int32

// The parts.
const (
	Database Part = lib.SQLITE_FCNTL_FILE_POINTER
	WAL      Part = lib.SQLITE_FCNTL_JOURNAL_POINTER // The connection has it only once it has read in WAL mode.
)

// WriteBackEarly has the disk start on each stretch of a file as soon as this connection has written it, so that a later
// sync has little left to wait for. That sync alone makes the writes durable, and reports their errors. Call it once for
// a part. The result says whether it took effect.
func (c *Conn) WriteBackEarly(p Part) (done bool) { return c.writeBackEarly(int32(p)) }
