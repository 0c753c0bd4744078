package store_test

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store"
)

func TestUpgradeRefusalsLeaveTheSaveToTheOldGame(t *testing.T) {
	s := newSaveSlot(t).release(2).play(caravan(2))
	s.release(1).refused(migrations.ErrNewerSave, "00003_prices.sql")
	s.release(5).game.Migrations = nil
	s.refused(migrations.ErrNewerSave, "the game has none")
	s.release(5).shipped()["00003_prices.sql"].Data = []byte("-- +goose Up\n")
	s.refused(migrations.ErrEdited, "00003_prices.sql has been edited")
	s.release(5).shipped()["007-late.sql"] = &fstest.MapFile{}
	s.refused(migrations.ErrBadFile, "007-late.sql")
	delete(s.release(5).shipped(), "00006_hot_velocity.sql")
	s.refused(migrations.ErrMismatch, "velocity moves from persistent to hot", "ecsql migrate new")
	if u, err := store.PlanUpgrade(s.path, s.game); !errors.Is(err, migrations.ErrMismatch) || len(u.Pending) != 2 {
		t.Errorf("the plan is %+v, %v", u, err)
	}

	for statements, want := range map[string]string{
		"UPDATE health SET current = 99;":                   "00007_last.sql:2: ",
		"UPDATE velocity SET x = 9e999;":                    "entity 1: velocity.x",
		"DELETE FROM entity WHERE handle = 2;":              "nothing cascades",
		"INSERT INTO entity (template) VALUES ('unknown');": `"unknown"`,
		"CREATE VIEW rich AS SELECT gold FROM cargo;":       "the view rich does not work",
		"CREATE UNIQUE INDEX once ON cargo (item);":         "the unique index once",
		"DELETE FROM ecs_migrations;":                       "cannot use ecs_migrations",
	} {
		s.release(5).shipped()["00007_last.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statements)}
		s.refused(migrations.ErrFailed, want)
	}
	mine := errors.New("mine")
	s.release(5).game.GoMigrations = []migrations.Func{{Version: 7, Name: "fail", Up: func(context.Context, *sql.Tx) error { return mine }}}
	s.refused(mine, "00007_fail.go")
	s.game.GoMigrations[0].Up = func(context.Context, *sql.Tx) error { panic("boom") }
	s.refused(migrations.ErrFailed, "00007_fail.go", "boom")

	s.release(2).use(func(w *store.World) { s.want(w, "SELECT * FROM wounded", "1 7") })
}

func TestUpgradeFailsByNameOnAValueThatWouldBeDamaged(t *testing.T) {
	s := newSaveSlot(t).declare("- {name: hp, fields: [{name: value, type: float}]}").generate()
	s.play("INSERT INTO entity (x) VALUES (1), (2); INSERT INTO hp VALUES (1, 2), (2, 2.5)")
	s.declare("- {name: hp, fields: [{name: value, type: int}]}").generate()
	s.refused(migrations.ErrFailed, "00002_next.sql:", "entity 2: hp.value is 2.5")
}

func TestUpgradeBlamesADamagedOrForeignFile(t *testing.T) {
	for statements, sentinel := range map[string]error{
		"PRAGMA application_id = 0":                                          store.ErrNotWorld,
		"INSERT INTO ecs_format (version_id, is_applied) VALUES (999, 1)":    store.ErrNewerFormat,
		"DELETE FROM ecs_format WHERE version_id > 0":                        store.ErrDamaged,
		"PRAGMA ignore_check_constraints = ON; UPDATE hp SET value = -1":     store.ErrDamaged,
		"CREATE TRIGGER t AFTER INSERT ON cargo BEGIN DELETE FROM mood; END": store.ErrDamaged,
		"ALTER TABLE hp ADD COLUMN stray ANY":                                store.ErrDamaged,
		"ALTER TABLE ecs_migrations DROP COLUMN checksum":                    store.ErrDamaged,
	} {
		s := newSaveSlot(t).release(1).play(caravan(1))
		s.edit(statements)
		s.release(5).refused(sentinel)
	}
}

func TestUpgradeDoesNotOverwriteAnotherProgramsEdit(t *testing.T) {
	s := newSaveSlot(t).release(4).play(caravan(4))
	s.release(5).game.GoMigrations = []migrations.Func{{Version: 7, Name: "meanwhile", Up: func(context.Context, *sql.Tx) error {
		s.edit("UPDATE cargo SET item = 'silk'")
		return nil
	}}}
	if _, err := store.Open(s.path, s.game); !errors.Is(err, store.ErrModified) {
		t.Fatalf("got %v, want ErrModified", err)
	}
	s.release(5).use(func(w *store.World) { s.want(w, "SELECT DISTINCT item FROM cargo", "silk") })
}

// Format 0 never shipped. It stands for an old one: it has none of the tables that the first migration of the format makes.
func TestUpgradeOfTheFormatComesFirst(t *testing.T) {
	if files, _ := fs.Glob(migrations.FormatFiles(), "*.sql"); len(files) != migrations.FormatVersion {
		t.Errorf("the format is %d, and its migrations are %q", migrations.FormatVersion, files)
	}
	s := newSaveSlot(t).declare("- {name: hp, storage: transient, fields: []}").play("SELECT 1")
	s.edit(`DROP TABLE entity; DROP TABLE ecs_state; DROP TABLE ecs_declarations; DROP TABLE ecs_templates; DROP TABLE ecs_journal;
		DELETE FROM ecs_format WHERE version_id > 0; CREATE TABLE note (text); INSERT INTO note VALUES ('kept')`)
	s.untouchedBy(func() {
		s.digest(s.path, store.Options{})
		succeed(t, errors.Join(store.Check(s.path)...))
	})
	s.generate().byHand(2, "INSERT INTO entity DEFAULT VALUES;").use(func(w *store.World) {
		s.want(w, "SELECT * FROM note, (SELECT handle FROM entity)", "kept 1")
		if u := w.Upgrade(); len(u.Pending) != 2 || !strings.Contains(u.Changes[0], "format goes from 0") {
			t.Errorf("Open did %+v", u)
		}
	})
	if u, err := store.PlanUpgrade(s.path, s.game); err != nil || u.Needed() {
		t.Errorf("afterwards the plan is %+v, %v", u, err)
	}
}

func TestUpgradeOfAReadOnlyWorldStaysInMemory(t *testing.T) {
	s := newSaveSlot(t).release(1).play(caravan(1))
	old := s.game
	reader := s.release(5).game
	reader.ReadOnly = true
	s.untouchedBy(func() {
		w := openFile(t, s.path, reader)
		s.wantCaravan(w)
		if !w.Upgrade().Needed() || w.Upgrade().OldFile != "" {
			t.Errorf("Open did %+v", w.Upgrade())
		}
		succeed(t, w.Close())
	})

	w := openFile(t, s.path, reader)
	s.game = old
	s.use(func(running *store.World) {
		s.exec(running, "UPDATE hp SET value = 1; UPDATE position SET x = 9")
		succeed(t, w.Refresh())
		s.want(w, "SELECT DISTINCT current, x FROM health JOIN position USING (handle)", "1 9")
	})
	stale := openFile(t, s.path, store.Options{ReadOnly: true})
	s.release(5).play("UPDATE health SET current = 1.5")
	succeed(t, w.Refresh())
	s.want(w, "SELECT DISTINCT current FROM health", "1.5")
	if err := stale.Refresh(); !errors.Is(err, store.ErrModified) {
		t.Errorf("a reader of the old declarations got %v, want ErrModified", err)
	}
}

func TestUpgradeOfACopyLeavesItsSource(t *testing.T) {
	s := newSaveSlot(t).release(1).play(caravan(1))
	s.release(5).game.From = s.path
	copied := newSaveSlot(t)
	for _, path := range []string{store.Memory, copied.path} {
		s.untouchedBy(func() {
			w := openFile(t, path, s.game)
			s.wantCaravan(w)
			s.wantSpawn(w, 5)
			if u := w.Upgrade(); !w.Created() || len(u.Pending) != 5 || u.OldFile != "" {
				t.Errorf("Open did %+v", u)
			}
			succeed(t, w.Close())
		})
	}
	copied.release(5).use(copied.wantCaravan)
	if files := copied.files(); len(files) != 1 {
		t.Errorf("the copy's folder has %q", files)
	}
}

func TestUpgradeKeepsALinkAndThePermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither for an ordinary user")
	}
	s := newSaveSlot(t).release(4).play(caravan(4))
	link := filepath.Join(t.TempDir(), "link.db")
	succeed(t, errors.Join(os.Chmod(s.path, 0o600), os.Symlink(s.path, link)))
	succeed(t, openFile(t, link, s.release(5).game).Close())
	for _, path := range []string{s.path, s.path + ".old"} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestANewWorldHasItsMigrationsBeforeInit(t *testing.T) {
	s := newSaveSlot(t).release(5)
	s.shipped()["00007_old_saves.sql"] = &fstest.MapFile{Data: []byte(`-- +goose Up
		INSERT INTO entity DEFAULT VALUES;
		CREATE VIEW nearby AS SELECT n.handle, e.template, noise(1) FROM near(0, 0, 5) n JOIN entity e USING (handle);`)}
	mine := errors.New("mine")
	s.game.Init = func(*store.Tx) error { return mine }
	s.refused(mine)
	s.untouchedBy(func() {
		defer func() { _ = recover() }()
		s.game.Init = func(*store.Tx) error { panic(mine) }
		_, _ = store.Open(s.path, s.game)
	})

	s.game.Init = func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT INTO entity (x) SELECT coins FROM price ORDER BY coins")
		return err
	}
	w := openFile(t, store.Memory, s.game)
	succeed(t, w.Backup(s.path))
	if !w.Created() || w.Upgrade().Needed() || !slices.Contains(w.Migrations(), "00007_old_saves.sql") {
		t.Errorf("Open did %+v", w.Upgrade())
	}
	s.use(func(w *store.World) {
		s.want(w, "SELECT handle FROM entity ORDER BY 1", "1", "2")
		s.want(w, "SELECT handle FROM nearby", "1")
		if w.Upgrade().Needed() {
			t.Errorf("a backup lost its history: %+v", w.Upgrade())
		}
	})
	s.want(openFile(t, store.Memory, store.Options{Migrations: s.game.Migrations}), "SELECT count(*) FROM property, price", "0")

	s = newSaveSlot(t).release(5)
	delete(s.shipped(), "00006_hot_velocity.sql")
	s.refused(migrations.ErrMismatch, "ecsql migrate new")
}
