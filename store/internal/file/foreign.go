package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/store/internal/state"
)

const saveElsewhere = "so nothing more is saved to it; Backup can still write this world elsewhere"

var errForeign = fmt.Errorf("%w since it was opened, %s", ErrModified, saveElsewhere)

// undisturbed runs a transaction on the file, which should hold s, unless another program has been at it.
func (w *Writer) undisturbed(s *state.Snapshot, transaction func() error) error {
	// SQLite would go on writing to a file that has lost its name.
	if info, err := os.Stat(w.file.Path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, w.file.info) {
		return fmt.Errorf("%w: it was removed, moved or replaced, %s", ErrModified, saveElsewhere)
	}
	err := transaction()
	if errors.Is(err, errForeign) && !w.disturbed {
		if w.disturbed = !w.wal.empty() || !w.stillHolds(s); !w.disturbed {
			err = transaction()
		}
	}
	return classify(err)
}

// stillHolds reads the whole file again, and takes its new stamp if it is s. A tool that only truncates the WAL moves
// the stamp as a commit does, and nothing else tells whether there was one before.
func (w *Writer) stillHolds(s *state.Snapshot) bool {
	f := File{Conn: w.conn}
	image, err := f.Load(LoadOptions{})
	if err != nil {
		return false
	}
	v := image.World.Latest()
	defer v.Release()
	rows, _ := w.journalRows()
	same := v.Counters == s.Counters && f.loaded.journalRows == rows && len(f.loaded.unplaced) == 0 &&
		sameJSON(v.Schema, s.Schema) && reflect.DeepEqual(image.Extras, w.extras) &&
		slices.Equal(v.Sorted(&v.Handles), s.Sorted(&s.Handles)) && v.Digest() == s.Digest()
	if same {
		w.stamp = f.loaded.stamp
	}
	return same
}
