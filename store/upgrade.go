package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
)

// An Upgrade is what [Open] did to bring a save up to date, or what [PlanUpgrade] finds that it would do.
type Upgrade struct {
	// Had names the migrations that the save had before, and Pending those that it lacked.
	Had, Pending []string
	// Changes are those that take no migration, in words.
	Changes []string
	// OldFile is where the save is kept as it was. It is empty if no file was replaced.
	OldFile string
}

// Needed reports whether the save was out of date.
func (u Upgrade) Needed() bool { return len(u.Pending)+len(u.Changes) > 0 }

// Created reports whether [Open] made the world, by [Options.Init] or as a copy.
func (w *World) Created() bool { return w.created }

// Upgrade returns what [Open] did to the save. A world that Init made needed nothing, and has had every migration.
func (w *World) Upgrade() Upgrade {
	u := w.upgrade
	return Upgrade{slices.Clone(u.Had), slices.Clone(u.Pending), slices.Clone(u.Changes), u.OldFile}
}

// Migrations returns the names of the game's migrations that the world has had, in order.
func (w *World) Migrations() []string { return slices.Concat(w.upgrade.Had, w.upgrade.Pending) }

// PlanUpgrade returns what [Open] would do to the save at path, or why it would refuse. It changes nothing, works beside
// a running game, and reads no entity: it tries pending migrations on an empty world, so one may still fail on a value.
// With [migrations.ErrMismatch], the result still lists the migrations.
func PlanUpgrade(path string, o Options) (u Upgrade, err error) {
	h, err := migrate.Read(o.Migrations, o.GoMigrations)
	if err != nil {
		return u, err
	}
	f, err := file.Open(path, true)
	if err == nil {
		err = errors.Join(upgrade.Current(f, func(current *file.File) (err error) {
			u, _, err = plan(current, f.Format, h, o.Schema)
			return err
		}), f.Close())
	}
	if err == nil && len(u.Pending) > 0 {
		_, err = replay(h, o.Schema)
	}
	if err != nil {
		return u, fmt.Errorf("%s: %w", path, withoutPath(err, path))
	}
	return u, nil
}

// plan works out the upgrade of a save that was found in the given format. Its work is nil if the tables can stay.
func plan(f *file.File, version int64, h migrate.History, declared *schema.Schema) (u Upgrade, work *migrate.Upgrade, err error) {
	saved, records, err := load.Describe(f)
	if err != nil {
		return u, nil, err
	}
	for _, r := range records {
		u.Had = append(u.Had, r.Name)
	}
	if version != f.Format {
		u.Changes = []string{fmt.Sprintf("the file's format goes from %d to %d", version, f.Format)}
	}
	if declared == nil && len(h) == 0 { // No game is opening it, so it stands as it describes itself.
		return u, nil, nil
	}
	if work, err = h.Plan(saved, records, declared); work != nil {
		u.Pending, u.Changes = work.Pending.Names(), append(u.Changes, work.Changes...)
	}
	if err != nil || !work.Needed() {
		return u, nil, err
	}
	return u, work, nil
}

// read loads a file as the game must see it, upgraded in memory if need be.
func (w *World) read(src *source, o load.Options) (image load.Image, u Upgrade, err error) {
	f := src.File
	stamp, err := f.Stamp()
	if err != nil {
		return image, u, format.Classify(err)
	}
	var found load.Found
	o.Schema, o.Tree = w.options.Schema, w.options.tree()
	err = upgrade.Current(f, func(current *file.File) (err error) {
		var work *migrate.Upgrade
		if u, work, err = plan(current, f.Format, w.migrations, o.Schema); err != nil {
			return err
		} else if work != nil {
			image, err = upgrade.Run(current, work, o)
			return err
		} else if !u.Needed() {
			o.Progress = nil
		}
		image, found, err = load.Load(current, o)
		return err
	})
	if err == nil {
		src.loaded(stamp, found)
	}
	return image, u, err
}

// reread gives a read-only world the newest version in its file.
func (w *World) reread() (err error) {
	o := load.Options{Schema: w.options.Schema, Into: &w.image}
	if !w.upgrade.Needed() {
		_, found, err := load.Load(w.source.File, o)
		if err == nil {
			w.source.loaded(found.Stamp, found)
		}
		return err
	}
	_, _, err = w.read(w.source, o)
	if errors.Is(err, migrations.ErrNewerSave) || errors.Is(err, migrations.ErrEdited) || errors.Is(err, migrations.ErrMismatch) {
		return fmt.Errorf("%w: %w", ErrModified, err)
	}
	return err
}

// replay returns what a game's migrations make of nothing.
func replay(h migrate.History, declared *schema.Schema) (load.Image, error) {
	work, err := h.Plan(nil, nil, declared)
	if err != nil {
		return load.Image{}, err
	}
	return upgrade.Replay(work, load.Options{Schema: declared})
}

// checkViews fails if migrations have left a view that does not work, which SQLite would notice only at its first use.
func (w *World) checkViews() error {
	return w.View(func(tx *Tx) error {
		for _, e := range w.image.Extras {
			if e.Type != "view" {
				continue
			}
			err := tx.Try(func(tx *Tx) error {
				_, err := tx.Exec("SELECT * FROM " + sqltext.Quote(e.Name) + " LIMIT 0")
				return err
			})
			if fault, ok := errors.AsType[*SQLError](err); ok {
				return fmt.Errorf("%w: the view %s does not work: %w", migrations.ErrFailed, e.Name, fault.Err)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

// An upgrade reads, copies, migrates and checks in memory; replacing a file takes about a quarter as long again.
const inMemoryShare, wholeUpgrade = 800, 1000

// progress reports the share of an upgrade that lies between two marks.
func (o Options) progress(from, to int64) migrate.Progress {
	if o.Progress == nil {
		return nil
	}
	return func(fraction float64) { o.Progress("upgrading", from+int64(fraction*float64(to-from)), wholeUpgrade) }
}
