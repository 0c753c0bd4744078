package archive

import (
	"fmt"
	"time"

	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
)

// A Pin is the commit that was loaded from a file which another process may write. Its unloaded entities can be read
// only for as long as the file's single reader keeps the transaction in which it was loaded, or nothing is committed.
type Pin struct {
	Version int64
	Saves   format.Saves
}

const (
	// Grace is how long that transaction stays after a load, or after a pass over all the entities. It is enough to
	// start another, and holds back a game's checkpoints only briefly.
	Grace = 3 * time.Second
	// patience is how long it waits in the middle of such a pass.
	patience = time.Minute
)

// Pinned returns the archive of a file that was only loaded.
func Pinned(readers *reader.Pool, pin Pin) *Archive { return &Archive{readers: readers, pin: &pin} }

// Exact returns an error if the unloaded entities are no longer to be had as a version had them.
func (a *Archive) Exact(version int64) error {
	if a.pin == nil {
		return nil
	}
	return a.readers.Read(func(conn *reader.Conn) error {
		if *a.pin != (Pin{version, conn.Saves}) {
			return fmt.Errorf("%w since version %d was read, so the unloaded entities of that are gone; Refresh, and try again at once",
				format.ErrModified, version)
		}
		a.keepPinned(conn, false)
		return nil
	})
}

func (a *Archive) keepPinned(conn *reader.Conn, midway bool) {
	switch {
	case a.pin == nil || a.pin.Saves != conn.Saves:
	case midway:
		a.readers.Extend(patience)
	default:
		a.readers.Extend(Grace)
	}
}
