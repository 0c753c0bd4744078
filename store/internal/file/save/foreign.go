package save

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/state"
)

const saveElsewhere = "so nothing more is saved to it; Backup can still write this world elsewhere"

var errForeign = fmt.Errorf("%w since it was opened, %s", format.ErrModified, saveElsewhere)

// undisturbed runs a transaction on the file, which should hold s, unless another program has been at it.
func (w *Writer) undisturbed(s *state.Snapshot, transaction func() error) error {
	// SQLite would go on writing to a file that has lost its name.
	if info, err := os.Stat(w.file.Path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, w.file.Info) {
		return fmt.Errorf("%w: it was removed, moved or replaced, %s", format.ErrModified, saveElsewhere)
	}
	err := transaction()
	if errors.Is(err, errForeign) && !w.disturbed {
		if w.disturbed = !w.wal.empty() || !w.stillHolds(s); !w.disturbed {
			err = transaction()
		}
	}
	return format.Classify(err)
}

// stillHolds reads the whole file again, and takes its new stamp if it is s. A tool that only truncates the WAL moves
// the stamp as a commit does, and nothing else tells whether there was one before.
func (w *Writer) stillHolds(s *state.Snapshot) bool {
	image, found, err := load.Load(&file.File{Conn: w.conn}, load.Options{})
	if err != nil {
		return false
	}
	v := image.World.Latest()
	defer v.Release()
	rows, _ := w.journalRows()
	same := v.Counters == s.Counters && found.JournalRows == rows && len(found.Unplaced) == 0 &&
		format.SameJSON(v.Schema, s.Schema) && reflect.DeepEqual(image.Extras, w.extras) &&
		slices.Equal(v.Sorted(&v.Handles), s.Sorted(&s.Handles)) && v.Digest() == s.Digest()
	if same {
		w.stamp = found.Stamp
	}
	return same
}
