package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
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
	u, err = planFile(path, h, o.Schema)
	if err == nil && len(u.Pending) > 0 {
		_, err = replay(h, o.Schema)
	}
	if err != nil {
		return u, fmt.Errorf("%s: %w", path, withoutPath(err, path))
	}
	return u, nil
}

func planFile(path string, h migrate.History, declared *schema.Schema) (u Upgrade, err error) {
	f, err := file.Open(path, true)
	if err != nil {
		return u, err
	}
	err = upgrade.Current(f, func(conn *sqlite.Conn) (err error) {
		u, _, err = plan(conn, f.Format, h, declared)
		return err
	})
	return u, errors.Join(err, f.Close())
}

// plan works out the upgrade of a save that was found in the given format. Its work is nil if the tables can stay.
func plan(conn *sqlite.Conn, version int64, h migrate.History, declared *schema.Schema) (u Upgrade, work *migrate.Upgrade, err error) {
	saved, records, err := load.Describe(conn)
	if err != nil {
		return u, nil, err
	}
	for _, r := range records {
		u.Had = append(u.Had, r.Name)
	}
	if version != migrations.FormatVersion {
		u.Changes = []string{fmt.Sprintf("the file's format goes from %d to %d", version, migrations.FormatVersion)}
	}
	if declared == nil && len(h) == 0 { // No game is opening it, so it stands as it describes itself.
		return u, nil, nil
	}
	work, err = h.Plan(saved, records, declared)
	if work != nil {
		u.Pending = work.Pending.Names()
		u.Changes = append(u.Changes, work.Changes...)
	}
	if err != nil || !work.Needed() {
		return u, nil, err
	}
	return u, work, nil
}

// An upgradeJob brings a copy of a world's source up to date.
type upgradeJob struct {
	Upgrade
	world   *World
	watched bool             // whether it reports its progress
	work    *migrate.Upgrade // nil if the tables can stay
	bench   *upgrade.Bench   // nil if the source can be loaded as it is
}

// prepare plans the job, and copies the source if there is anything to do.
func (j *upgradeJob) prepare() (err error) {
	w := j.world
	conn := w.source.Conn
	if w.source.Format != migrations.FormatVersion {
		if err := j.copy(); err != nil {
			return err
		}
		conn = j.bench.Conn
	}
	j.Upgrade, j.work, err = plan(conn, w.source.Format, w.migrations, w.options.Schema)
	if err != nil || j.work == nil || j.bench != nil {
		return err
	}
	return j.copy()
}

func (j *upgradeJob) copy() (err error) {
	path := sqlite.Temporary
	if j.world.ownsSource() {
		path = j.world.lock.Scratch()
	}
	j.bench, err = upgrade.Copy(j.world.source.File, path, j.progress(0, markCopied))
	return err
}

func (j *upgradeJob) run(o load.Options) (load.Image, load.Found, error) {
	o.Progress = j.progress(markCopied, markMigrated)
	if j.work == nil {
		return load.FromConn(j.bench.Conn, o)
	}
	planned := len(j.work.Changes)
	image, found, err := j.bench.Run(j.work, o)
	j.Changes = append(j.Changes, j.work.Changes[planned:]...) // Some show only as it runs.
	return image, found, err
}

func (j *upgradeJob) progress(from, to int64) migrate.Progress {
	if !j.watched {
		return nil
	}
	return j.world.options.progress(from, to)
}

func (j *upgradeJob) discard() {
	if j.bench != nil {
		_ = j.bench.Discard() // The job has failed, and its error says more.
	}
}

// logUpgrade tells what Open has done to the save, or failed to.
func (w *World) logUpgrade(err error) {
	u := w.upgrade
	switch {
	case !u.Needed():
	case err != nil:
		w.options.logger().Error("upgrade failed", "path", w.path, "migrations", u.Pending, "changes", u.Changes, "error", err)
	default:
		w.options.logger().Info("upgraded", "path", w.path, "migrations", u.Pending, "changes", u.Changes, "old_file", u.OldFile)
	}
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
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// The marks of an upgrade's progress.
const markCopied, markMigrated, markUpgraded = 100, 900, 1000

// progress reports the share of an upgrade that lies between two marks.
func (o Options) progress(from, to int64) migrate.Progress {
	if o.Progress == nil {
		return nil
	}
	return func(fraction float64) { o.Progress("upgrading", from+int64(fraction*float64(to-from)), markUpgraded) }
}
