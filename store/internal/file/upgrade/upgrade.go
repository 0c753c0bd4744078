package upgrade

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

// Run upgrades the copy, and loads the result.
//
// The copy is first loaded as it describes itself. That folds in the journal, and tells a damaged save from a bad
// migration.
func (b *Bench) Run(u *migrate.Upgrade, o load.Options) (load.Image, load.Found, error) {
	const read, run, check, parts = 0, 1, 2, 3
	progress := o.Progress
	saved, err := b.prepare(progress.Part(read, parts))
	if err != nil {
		return load.Image{}, load.Found{}, err
	}
	o.Progress = progress.Part(check, parts)
	return b.apply(u, saved, progress.Part(run, parts), o)
}

// prepare returns the declarations that the save had.
func (b *Bench) prepare(progress migrate.Progress) (*schema.Schema, error) {
	old, found, err := load.FromConn(b.Conn, load.Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	if err := save.Settle(b.Conn, old, found); err != nil {
		return nil, err
	}
	if _, err := b.Conn.Exec(benchSettings); err != nil {
		return nil, err
	}
	if err := restate(b.Conn, found.Declared); err != nil {
		return nil, format.Damaged("its tables cannot be made as they are declared: %w", err)
	}
	return found.Declared, format.LeaveTerm(b.Conn) // It keeps its version, but will not be what a zone's stream has there.
}

// Replay loads what an upgrade makes of a database that has no components yet.
func Replay(u *migrate.Upgrade, o load.Options) (load.Image, error) {
	b, err := newBench(sqlite.Temporary)
	if err != nil {
		return load.Image{}, err
	}
	defer func() { _ = b.Discard() }() // It has no file to leave behind.
	if err := migrate.Format(b.Conn, migrations.FormatFiles()); err != nil {
		return load.Image{}, err
	}
	image, _, err := b.apply(u, nil, nil, o)
	return image, err
}

func (b *Bench) apply(u *migrate.Upgrade, saved *schema.Schema, progress migrate.Progress, o load.Options) (image load.Image, found load.Found, err error) {
	if _, err := b.Conn.Exec("PRAGMA ignore_check_constraints = OFF"); err != nil {
		return image, found, err
	}
	reached, err := u.Run(b.Conn, progress)
	if err != nil {
		return image, found, err
	}
	if err := b.declare(reached); err != nil {
		return image, found, err
	}
	o.Trusted = true
	o.Audit = saved != nil && wroteRows(u, saved, reached)
	image, found, err = load.FromConn(b.Conn, o)
	if err == nil {
		err = b.tidy(reached)
	}
	if damage, ok := errors.AsType[*format.Damage](err); ok {
		return image, found, fmt.Errorf("%w: in the upgraded world, %w", migrate.ErrFailed, damage.Fault)
	}
	return image, found, err
}

// wroteRows reports whether an upgrade has done more than add, so that the unloaded entities must be checked.
func wroteRows(u *migrate.Upgrade, schemas ...*schema.Schema) bool {
	for _, s := range schemas {
		if slices.ContainsFunc(s.Components(), func(c schema.Component) bool { return u.Wrote(c.Name) }) {
			return true
		}
	}
	return u.Wrote("entity")
}

func (b *Bench) declare(s *schema.Schema) error {
	if _, err := b.Conn.Exec("BEGIN"); err != nil {
		return err
	}
	if err := format.WriteDeclarations(b.Conn, s); err != nil {
		return err
	}
	_, err := b.Conn.Exec("COMMIT")
	return err
}

// tidy leaves the tables as they are declared, and gives back the room that rebuilding them has taken.
func (b *Bench) tidy(s *schema.Schema) error {
	if err := restate(b.Conn, s); err != nil {
		return format.Damaged("%w", err)
	}
	var wasteful bool
	err := b.Conn.Get(&wasteful, "SELECT freelist_count > 64 + page_count / 4 FROM pragma_freelist_count, pragma_page_count")
	if err == nil && wasteful && b.path != sqlite.Temporary {
		_, err = b.Conn.Exec("VACUUM")
	}
	return b.Conn.WithCause(err)
}
