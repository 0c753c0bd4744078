// Package upgrade brings a copy of a save up to date, and puts it in the place of the save.
package upgrade

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// A Bench is a copy of a save on disk, on which migrations run. So a migration never has a world's own file in its
// hands, a process that is killed leaves nothing half done, and no world is too large.
type Bench struct {
	Conn *sqlite.Conn
	path string
}

// Nobody will want the copy after a crash. It has a journal because a migration may roll back. Its cache is
// small because each sort and a VACUUM take as much again.
const benchSettings = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF; PRAGMA cache_size = -16384"

// Copy copies a file to path, which may be [sqlite.Temporary], and brings the copy to today's format.
func Copy(f *file.File, path string, progress migrate.Progress) (*Bench, error) {
	progress.Report(0, 1)
	b, err := newBench(path)
	if err != nil {
		return nil, err
	}
	if err := b.fill(f, progress); err != nil {
		return nil, errors.Join(err, b.Discard())
	}
	return b, nil
}

func newBench(path string) (*Bench, error) {
	b := &Bench{path: path}
	if err := b.remove(); err != nil {
		return nil, err
	}
	conn, err := sqlite.Open(nil, path, sqlite.Create)
	if err != nil {
		return nil, err
	}
	b.Conn = conn
	_, err = conn.Exec(fmt.Sprintf("PRAGMA page_size = %d; %s", format.PageSize, benchSettings))
	if err := errors.Join(err, conn.DisableTriggers()); err != nil { // A migration's TEMP triggers still fire.
		return nil, errors.Join(err, b.Discard())
	}
	return b, nil
}

func (b *Bench) fill(f *file.File, progress migrate.Progress) error {
	if _, err := f.Conn.Exec("BEGIN; SELECT count(*) FROM ecs_format"); err != nil {
		return format.Classify(err)
	}
	defer func() { _, _ = f.Conn.Exec("ROLLBACK") }() // Nothing was written.
	if err := f.Conn.CopyInto(b.Conn, progress.Report); err != nil {
		return format.Classify(err)
	}
	if _, err := b.Conn.Exec(benchSettings); err != nil { // The pages brought their own mode.
		return format.Classify(err)
	}
	version, err := screen.Admit(b.Conn)
	if err != nil || version == migrations.FormatVersion {
		return err
	}
	if err := migrate.Format(b.Conn, migrations.FormatFiles()); err != nil {
		return format.Damaged("it cannot be brought from format %d to %d: %w", version, migrations.FormatVersion, err)
	}
	return nil
}

// Readers gives the copy over to a world that reads from it what it has not loaded.
func (b *Bench) Readers() *reader.Pool {
	_, _ = b.Conn.Exec("PRAGMA cache_size = -2048; PRAGMA shrink_memory") // It only saves memory.
	return reader.Borrow(b.Conn)
}

// Discard closes the copy and removes it.
func (b *Bench) Discard() error { return errors.Join(b.Conn.Close(), b.remove()) }

func (b *Bench) remove() error {
	if b.path == sqlite.Temporary {
		return nil
	}
	return save.Remove(b.path)
}

// Current calls use with a connection to the file, or to a copy in today's format if it has an older one.
func Current(f *file.File, use func(*sqlite.Conn) error) error {
	if f.Format == migrations.FormatVersion {
		return use(f.Conn)
	}
	b, err := Copy(f, sqlite.Temporary, nil)
	if err != nil {
		return err
	}
	return errors.Join(use(b.Conn), b.Discard())
}
