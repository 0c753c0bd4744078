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
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

// Migrations run on a workbench: a database in memory that is loaded like a file and then thrown away. So a migration
// never has a world's own file in its hands, and a process that is killed leaves nothing half done.
func onWorkbench(use func(*file.File) error) error {
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Exec(fmt.Sprintf("PRAGMA page_size = %d; PRAGMA temp_store = MEMORY", format.PageSize)); err != nil {
		return err
	}
	return use(&file.File{Conn: conn, Format: migrations.FormatVersion})
}

// Current calls use with the file, or with a copy in today's format if it has an older one.
func Current(f *file.File, use func(*file.File) error) error {
	if f.Format == migrations.FormatVersion {
		return use(f)
	}
	return onWorkbench(func(bench *file.File) error {
		if err := errors.Join(bench.Conn.DisableTriggers(), f.Conn.CopyInto(bench.Conn)); err != nil {
			return format.Classify(err)
		} else if err := migrate.Format(bench.Conn, migrations.FormatFiles()); err != nil {
			return format.Damaged("it cannot be brought from format %d to %d: %w", f.Format, migrations.FormatVersion, err)
		}
		return use(bench)
	})
}

// Run loads what the file would hold after an upgrade, and leaves the file as it is.
//
// The file is first loaded as it describes itself and written afresh. That folds in the journal, tells a damaged save
// from a bad migration, and leaves behind whatever its tables have that was never declared.
func Run(f *file.File, u *migrate.Upgrade, o load.Options) (image load.Image, err error) {
	const read, write, run, check, parts = 0, 1, 2, 3, 4
	progress := o.Progress
	err = onWorkbench(func(bench *file.File) error {
		if err := refill(f, bench, progress.Part(read, parts), progress.Part(write, parts)); err != nil {
			return err
		}
		o.Progress = progress.Part(check, parts)
		image, err = apply(bench, u, progress.Part(run, parts), o)
		return err
	})
	return image, err
}

func refill(f, bench *file.File, reading, writing migrate.Progress) error {
	old, _, err := load.Load(f, load.Options{Progress: reading})
	if err != nil {
		return err
	}
	v := old.World.Latest()
	defer v.Release()
	return save.Fill(bench.Conn, &v.Snapshot, old.Extras, writing)
}

// Replay loads what an upgrade makes of a database that has no components yet.
func Replay(u *migrate.Upgrade, o load.Options) (image load.Image, err error) {
	err = onWorkbench(func(bench *file.File) (err error) {
		if err = migrate.Format(bench.Conn, migrations.FormatFiles()); err == nil {
			image, err = apply(bench, u, nil, o)
		}
		return err
	})
	return image, err
}

func apply(f *file.File, u *migrate.Upgrade, progress migrate.Progress, o load.Options) (load.Image, error) {
	if _, err := f.Conn.Exec("PRAGMA ignore_check_constraints = OFF; PRAGMA journal_mode = MEMORY"); err != nil {
		return load.Image{}, err
	}
	reached, err := u.Run(f.Conn, progress)
	if err != nil {
		return load.Image{}, err
	} else if err := format.WriteDeclarations(f.Conn, reached); err != nil {
		return load.Image{}, err
	}
	image, _, err := load.Load(f, o)
	if errors.Is(err, format.ErrDamaged) {
		return load.Image{}, fmt.Errorf("%w: in the upgraded world, %w", migrate.ErrFailed, fault(err))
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
