package file

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/lock"
)

// SQLite lays any sound WAL over whatever database is beside it. Two kinds would mix two ticks, and no crash leaves
// either: one that ends before what the database has already taken from it, and one that continues another copy.

// openBesideWAL refuses a WAL that does not belong to the database.
func (f *File) openBesideWAL(readOnly bool) error {
	mode := sqlite.ReadWrite
	if readOnly {
		mode = sqlite.ReadOnly
	}
	var alone *baseline
	if !readOnly || !lock.Held(f.Path) { // A running game has looked for itself.
		alone = f.readAlone()
	}
	err := f.connect(mode)
	switch {
	case sqlite.Code(err) == lib.SQLITE_CANTOPEN && !Exists(f.Path+"-shm"):
		return fmt.Errorf("it was not closed, and SQLite cannot create its -shm file here; copy it and %s-wal to a folder that can be written: %w",
			filepath.Base(f.Path), fs.ErrPermission)
	case alone == nil:
		return err
	case err != nil: // The pages of two copies need not add up to a database.
		return cmp.Or(f.checkLineage(alone), err)
	}
	if err := f.checkWAL(alone); err != nil {
		return errors.Join(err, f.Close())
	}
	return nil
}

// A baseline is what the database says without its WAL.
type baseline struct {
	Saves format.Saves
	Page  uint32 // of ecs_state
}

// readAlone returns nil if the database cannot be read alone, as half way through a checkpoint.
func (f *File) readAlone() *baseline {
	alone := &File{Path: f.Path, Info: f.Info, hadWAL: true}
	if alone.connect(sqlite.Immutable) != nil {
		return nil
	}
	defer alone.Close()
	b := &baseline{}
	if alone.Conn.Get(b, "SELECT saves, rootpage AS page FROM ecs_state, sqlite_schema WHERE name = 'ecs_state'") != nil {
		return nil
	}
	return b
}

func (f *File) checkWAL(alone *baseline) error {
	saves, err := format.ReadSaves(f.Conn)
	if err == nil && saves == alone.Saves {
		return nil
	}
	if stranger := f.checkLineage(alone); stranger != nil {
		return stranger
	}
	if err == nil && saves < alone.Saves {
		return format.Damaged("%s-wal is cut short, or older than the database; move it away and check what is left", filepath.Base(f.Path))
	}
	return nil
}

// checkLineage refuses a WAL that has saves of which none is the database's own or the one after it.
func (f *File) checkLineage(alone *baseline) error {
	saves, err := savesInWAL(f.Path+"-wal", alone.Page)
	if err != nil {
		return err
	}
	continues := func(s format.Saves) bool { return s == alone.Saves || s.Follows(alone.Saves) }
	if len(saves) == 0 || slices.ContainsFunc(saves, continues) {
		return nil
	}
	if now := f.readAlone(); now == nil || *now != *alone { // A game has started meanwhile.
		return nil
	}
	return format.Damaged("%[1]s-wal is cut short, or older than the database, or belongs to another copy of the world; "+
		"if %[1]s was put back from a backup, move %[1]s-wal and %[1]s-shm away to open that, and otherwise "+
		"put back the file that the WAL was written beside",
		filepath.Base(f.Path))
}

// savesInWAL returns the value of ecs_state.saves in each frame that holds its page. SQLite has no lock on a WAL that
// reading it could drop, and shows only its last state. The layout is in https://sqlite.org/fileformat.html.
func savesInWAL(path string, statePage uint32) (saves []format.Saves, err error) {
	wal, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer wal.Close()
	var header [32]byte
	var frame [24]byte
	read := func(into []byte, offset int64) bool {
		_, err := wal.ReadAt(into, offset)
		return err == nil
	}
	if !read(header[:], 0) {
		return nil, nil
	}
	page := make([]byte, min(max(binary.BigEndian.Uint32(header[8:]), 512), 1<<16))
	salt := header[16:24] // Frames with another are left over from before the WAL started again.
	for at := int64(len(header)); read(frame[:], at) && bytes.Equal(frame[8:16], salt); at += int64(len(frame) + len(page)) {
		if binary.BigEndian.Uint32(frame[:]) != statePage || !read(page, at+int64(len(frame))) {
			continue
		}
		if s, ok := savesInPage(page); ok {
			saves = append(saves, s)
		}
	}
	return saves, nil
}

// savesInPage decodes the only row of ecs_state, as far as it is one. Up to saves its columns are integers, whose types
// take a byte each.
func savesInPage(page []byte) (format.Saves, bool) {
	const tableLeaf, savesColumn = 0x0d, 6
	if page[0] != tableLeaf || binary.BigEndian.Uint16(page[3:]) != 1 {
		return 0, false
	}
	cell := page[min(int(binary.BigEndian.Uint16(page[8:])), len(page)):]
	if len(cell) > 0 && cell[0] >= 0x80 { // Its length takes two bytes.
		cell = cell[1:]
	}
	if len(cell) < 3+savesColumn+1 || cell[1] != 1 { // the length, the rowid and the length of the types
		return 0, false
	}
	record := cell[2:]
	widths := []int{0, 1, 2, 3, 4, 6, 8, 8, 0, 0} // by type; 8 and 9 stand for 0 and 1
	at, width := int(record[0]), 0
	for _, kind := range record[1 : 1+savesColumn+1] {
		if int(kind) >= len(widths) {
			return 0, false
		}
		at += width
		width = widths[kind]
	}
	if at+width > len(record) {
		return 0, false
	}
	if record[1+savesColumn] == 9 {
		return 1, true
	}
	var saves format.Saves
	for _, b := range record[at : at+width] {
		saves = saves<<8 | format.Saves(b)
	}
	return saves, true
}
