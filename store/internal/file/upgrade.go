package file

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

// Migrations run on a workbench: a database in memory that is loaded like a file and then thrown away. So a migration
// never has a world's own file in its hands, and a process that is killed leaves nothing half done.
func onWorkbench(use func(*File) error) error {
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Exec(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA temp_store = MEMORY", pageSize)); err != nil {
		return err
	}
	return use(&File{Conn: conn, Format: migrations.FormatVersion})
}

// Current calls use with the file, or with a copy in today's format if it has an older one.
func (f *File) Current(use func(*File) error) error {
	if f.Format == migrations.FormatVersion {
		return use(f)
	}
	return onWorkbench(func(bench *File) error {
		stamp, err := f.Stamp()
		if err == nil {
			err = errors.Join(bench.Conn.DisableTriggers(), f.Conn.CopyInto(bench.Conn))
		}
		if err != nil {
			return classify(err)
		} else if err := migrate.Format(bench.Conn, migrations.FormatFiles()); err != nil {
			return damaged("it cannot be brought from format %d to %d: %w", f.Format, migrations.FormatVersion, err)
		} else if err := use(bench); err != nil {
			return err
		}
		f.loaded = &loader{stamp: stamp}
		return nil
	})
}

// Describe returns the file's declarations, and the game's migrations that it has had.
func (f *File) Describe() (*schema.Schema, []migrate.Record, error) {
	if _, err := f.Conn.Exec("BEGIN"); err != nil {
		return nil, nil, classify(err)
	}
	defer f.Conn.Exec("ROLLBACK") //nolint:errcheck // Nothing was written.
	declared, err := readDeclarations(f.Conn)
	if err != nil {
		return nil, nil, err
	}
	records, err := migrate.Applied(f.Conn)
	if err != nil {
		return nil, nil, damaged("its record of migrations cannot be read: %w", err)
	}
	return declared, records, nil
}

// Upgrade loads what the file would hold after an upgrade, and leaves the file as it is.
//
// The file is first loaded as it describes itself and written afresh. That folds in the journal, tells a damaged save
// from a bad migration, and leaves behind whatever its tables have that was never declared.
func (f *File) Upgrade(u *migrate.Upgrade, o LoadOptions) (image Image, err error) {
	const read, write, run, check, parts = 0, 1, 2, 3, 4
	progress := o.Progress
	err = onWorkbench(func(bench *File) error {
		if err := f.refill(bench, progress.Part(read, parts), progress.Part(write, parts)); err != nil {
			return err
		}
		o.Progress = progress.Part(check, parts)
		image, err = bench.migrate(u, progress.Part(run, parts), o)
		return err
	})
	if err != nil {
		f.loaded = nil
	}
	return image, err
}

func (f *File) refill(bench *File, reading, writing migrate.Progress) error {
	old, err := f.Load(LoadOptions{Progress: reading})
	if err != nil {
		return err
	}
	v := old.World.Latest()
	defer v.Release()
	return fill(bench.Conn, &v.Snapshot, old.Extras, writing)
}

// Replay loads what an upgrade makes of a database that has no components yet.
func Replay(u *migrate.Upgrade, o LoadOptions) (image Image, err error) {
	err = onWorkbench(func(bench *File) (err error) {
		if err = migrate.Format(bench.Conn, migrations.FormatFiles()); err == nil {
			image, err = bench.migrate(u, nil, o)
		}
		return err
	})
	return image, err
}

func (f *File) migrate(u *migrate.Upgrade, progress migrate.Progress, o LoadOptions) (Image, error) {
	if _, err := f.Conn.Exec("PRAGMA ignore_check_constraints = OFF; PRAGMA journal_mode = MEMORY"); err != nil {
		return Image{}, err
	}
	reached, err := u.Run(f.Conn, progress)
	if err != nil {
		return Image{}, err
	} else if err := writeDeclarations(f.Conn, reached); err != nil {
		return Image{}, err
	}
	image, err := f.Load(o)
	if errors.Is(err, ErrDamaged) {
		return Image{}, fmt.Errorf("%w: in the upgraded world, %w", migrate.ErrFailed, fault(err))
	}
	return image, err
}

// fault returns what was found in a damaged file, without the verdict.
func fault(err error) error {
	if both, ok := err.(interface{ Unwrap() []error }); ok && len(both.Unwrap()) == 2 {
		return both.Unwrap()[1]
	}
	return err
}

// Supersede makes an upgraded image the world that the lock is for, and returns where it keeps old, the file that the
// image was made from. It closes old.
func (l *Lock) Supersede(old *File, image Image, progress migrate.Progress) (kept string, err error) {
	kept = l.spareName()
	progress.Report(0, 1)
	if err := errors.Join(l.keep(old, kept), old.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("keeping the old file as %s: %w", kept, err), Remove(l.Scratch()), Remove(kept))
	}
	progress.Report(0, 1)
	v := image.World.Latest()
	defer v.Release()
	if err := write(l.Scratch(), &v.Snapshot, image.Extras, progress); err != nil {
		return "", errors.Join(err, Remove(kept))
	}
	return kept, l.Install()
}

// spareName returns the first of world.db.old, world.db.old2… that nothing has.
func (l *Lock) spareName() string {
	name := l.Path + ".old"
	taken := func(suffix string) bool { _, err := os.Lstat(name + suffix); return err == nil }
	for n := 2; slices.ContainsFunc([]string{"", "-wal", "-shm", "-journal"}, taken); n++ {
		name = l.Path + ".old" + strconv.Itoa(n)
	}
	return name
}

// keep copies through SQLite, since after a crash part of the world is in its WAL.
func (l *Lock) keep(old *File, path string) error {
	if err := Remove(l.Scratch()); err != nil {
		return err
	} else if err := old.Conn.CopyTo(l.Scratch()); err != nil {
		return err
	} else if err := syncFile(l.Scratch(), old.info); err != nil {
		return err
	}
	if outdated, err := old.Outdated(); err != nil {
		return err
	} else if outdated || old.Replaced() {
		return fmt.Errorf("%w during the upgrade; open it again", ErrModified)
	}
	return os.Rename(l.Scratch(), path)
}
