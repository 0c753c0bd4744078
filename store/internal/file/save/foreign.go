package save

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/state"
)

const saveElsewhere = "so nothing more is saved to it; Backup can still write this world elsewhere"

var errForeign = fmt.Errorf("%w since it was opened, %s", format.ErrModified, saveElsewhere)

// A watch notices another program's writes.
type watch struct {
	stamp     int64 // the file's data_version while no other program has written
	extras    format.Extras
	disturbed bool // one has
}

// checkStamp runs inside a transaction.
func (w *Writer) checkStamp() error {
	stamp, err := w.readStamp.Integers()
	if err == nil && stamp[0] != w.watch.stamp {
		return errForeign
	}
	return err
}

// undisturbed runs a transaction on the file, which should hold s, unless another program has been at it.
func (w *Writer) undisturbed(s *state.Snapshot, transaction func() error) error {
	if w.file.Lost() {
		return fmt.Errorf("%w: it was removed, moved or replaced, %s", format.ErrModified, saveElsewhere)
	}
	err := transaction()
	if !errors.Is(err, errForeign) || w.watch.disturbed {
		return format.Classify(err)
	}
	w.watch.disturbed = !w.wal.empty() || !w.stillHolds(s)
	if w.watch.disturbed {
		return err
	}
	return format.Classify(transaction())
}

// stillHolds loads the file again, and takes its new stamp if it is s. A tool that only truncates the WAL moves the stamp
// as a commit does, and nothing else tells whether there was one before. Unloaded entities are not compared: no save
// overwrites one that it has not read.
func (w *Writer) stillHolds(s *state.Snapshot) bool {
	stamp, err := w.file.Stamp()
	if err != nil {
		return false
	}
	image, found, err := load.FromConn(w.conn, load.Options{Trusted: true})
	if err != nil {
		return false
	}
	v := image.World.Latest()
	defer v.Release()
	rows, _ := w.journalRows()
	same := found.Saves == w.saves && v.Counters == s.Counters && found.JournalRows == rows && len(found.Unplaced) == 0 &&
		format.SameJSON(v.Schema, s.Schema) && image.Extras.Same(w.watch.extras) &&
		slices.Equal(v.Sorted(&v.Handles), s.Sorted(&s.Handles)) && v.Digest() == s.Digest()
	if same {
		w.watch.stamp = stamp
	}
	return same
}
