// Package save writes a world to its file: the difference between two versions, or a whole copy.
package save

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Writer saves versions to a file, one at a time.
type Writer struct {
	*tables
	file     *file.File
	readers  *reader.Pool
	journals []*hotJournal // by table; nil for one that is not hot
	wal      *checkpointer
	watch    watch
	room     room
	saves    format.Saves // of the last commit

	begin, commit, readStamp, putState, putBlob, trimJournal sqlite.Statement

	// These are spare, so that a save allocates little.
	blob                    []byte
	erased, stored, changed []state.Member
}

// Origin says how a file came to hold the version that a writer starts from.
type Origin struct {
	// Found is what Load found in it, or nil if this process has just written it.
	Found *load.Found
	// Stamp is the file's, from before that Load.
	Stamp  int64
	Extras format.Extras
}

// Attach turns a file that holds s into a writer of the versions that follow, after putting right what Load found.
// The file is closed if it fails.
func Attach(f *file.File, s *state.Snapshot, origin Origin, fsync bool) (*Writer, error) {
	conn := f.Conn
	w := &Writer{
		tables:      newTables(conn, s.Catalog),
		file:        f,
		readers:     reader.Many(f.Reader),
		journals:    newJournals(s.Catalog),
		watch:       watch{stamp: origin.Stamp, extras: origin.Extras},
		begin:       conn.Statement("BEGIN IMMEDIATE"),
		commit:      conn.Statement("COMMIT"),
		readStamp:   conn.Statement("PRAGMA data_version"),
		putState:    conn.Statement(updateState),
		putBlob:     conn.Statement("REPLACE INTO ecs_journal VALUES (?, ?, ?, ?, ?)"),
		trimJournal: conn.Statement("DELETE FROM ecs_journal WHERE id >= ? AND id < ?"),
	}
	if err := w.start(s, origin.Found, fsync); err != nil {
		return nil, errors.Join(format.Classify(err), w.readers.Close(), w.closeStatements(), f.Close())
	}
	return w, nil
}

func (w *Writer) start(s *state.Snapshot, found *load.Found, fsync bool) (err error) {
	w.saves, err = format.ReadSaves(w.conn)
	if err != nil {
		return err
	}
	if err := w.configure(fsync); err != nil {
		return err
	}
	if found != nil && needsRepair(s, found) {
		if err := w.transaction(s, func() error { return w.repair(s, found) }); err != nil {
			return err
		}
	}
	if s.HasUnloaded() {
		if err := w.readers.Prime(); err != nil {
			return err
		}
	}
	w.wal, err = startCheckpointer(w.file.Path, w.conn, fsync)
	return err
}

// Every rule was checked in memory, so SQLite need not check keys and bounds again.
func (w *Writer) configure(fsync bool) error {
	synchronous := "NORMAL"
	if fsync {
		synchronous = "FULL; PRAGMA fullfsync = ON"
	}
	var mode string
	if err := w.conn.Get(&mode, "PRAGMA journal_mode"); err != nil {
		return err
	}
	_, err := w.conn.Exec(fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA synchronous = %s; PRAGMA wal_autocheckpoint = 0;
		PRAGMA journal_size_limit = %d; PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY; PRAGMA ignore_check_constraints = ON`,
		synchronous, format.WALKept))
	if err == nil && mode != "wal" { // Another tool had switched it, and switching back moves the stamp.
		w.watch.stamp, err = w.file.Stamp()
	}
	return err
}

// Readers returns connections that see the last save. The writer closes them.
func (w *Writer) Readers() *reader.Pool { return w.readers }

// Save takes the file from one version, which it holds, to any later one, and runs also in the same transaction unless
// that is nil. If it fails, the file is as it was.
func (w *Writer) Save(before, after *state.Snapshot, also func(*sqlite.Conn) error) (Tally, error) {
	records, err := state.RecordChanges(before, after)
	if err == nil && after.HasUnloaded() {
		err = w.readers.Prime()
	}
	if err != nil {
		return Tally{}, err
	}
	w.readers.Renew()
	w.wal.makeRoom()
	err = w.undisturbed(before, func() error {
		return w.transaction(after, func() error {
			w.tally = Tally{}
			if err := w.saveChanges(before, after, records); err != nil || also == nil {
				return err
			}
			return also(w.conn)
		})
	})
	w.wal.wrote(err != nil)
	return w.tally, err
}

// transaction runs write and stores the counters of s, all or nothing.
func (w *Writer) transaction(s *state.Snapshot, write func() error) error {
	w.readers.Renew() // One from before the last checkpoint would keep the WAL from starting over.
	defer w.readers.Renew()
	w.eachJournal((*hotJournal).begin)
	if err := w.begin.Exec(); err != nil {
		return w.conn.WithCause(err)
	}
	saves := w.saves.Next()
	if err := w.conn.WithCause(w.fill(s, saves, write)); err != nil {
		_, _ = w.conn.Exec("ROLLBACK") // After some errors SQLite has rolled back already.
		w.discard()
		w.room = room{}
		return err
	}
	w.saves = saves
	w.eachJournal((*hotJournal).commit)
	return nil
}

func (w *Writer) fill(s *state.Snapshot, saves format.Saves, write func() error) error {
	if err := w.checkStamp(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	before, after := w.journalRows()
	if before == 0 && after > 0 {
		if err := w.guard(); err != nil {
			return err
		}
	}
	if err := w.putState.Exec(stateValues(s, after, saves)...); err != nil {
		return err
	}
	return w.commit.Exec()
}

// WALBytes returns how much the WAL held after the last save. Any goroutine may call it.
func (w *Writer) WALBytes() int64 { return w.wal.bytes.Load() }

// Close folds the journal into the tables, which makes them exactly s, the version that was saved last.
func (w *Writer) Close(s *state.Snapshot) error {
	err := w.readers.Close()
	if rows, _ := w.journalRows(); rows > 0 {
		fold := func() error { return w.fold(s) }
		err = errors.Join(err, w.undisturbed(s, func() error { return w.transaction(s, fold) }))
	}
	return errors.Join(err, w.wal.close(), w.closeStatements(), w.conn.Close())
}

func (w *Writer) closeStatements() error {
	errs := []error{w.close()}
	for _, s := range []*sqlite.Statement{&w.begin, &w.commit, &w.readStamp, &w.putState, &w.putBlob, &w.trimJournal} {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}
