package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestUpgradeFromEachOfFiveVersions(t *testing.T) {
	for version := 1; version <= 5; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			s := newSaveSlot(t).release(version)
			s.game.Seed = 77
			s.play(caravan(version))
			old := s.game
			digest := s.digest(s.path, s.game)
			had := len(s.shipped())
			planned, err := store.PlanUpgrade(s.path, s.release(5).game)
			succeed(t, err)

			s.use(func(w *store.World) {
				s.wantCaravan(w)
				s.wantSpawn(w, 5)
				if version < 5 {
					planned.OldFile = s.path + ".old"
				}
				u := w.Upgrade()
				if diff := cmp.Diff(planned, u); diff != "" || len(u.Had) != had || len(w.Migrations()) != 6 || w.Created() {
					t.Errorf("Open did %+v, and the plan differs by %s", u, diff)
				}
				if velocity, _ := w.Schema().Component("velocity"); velocity.Storage != schema.Hot || w.Stats().Seed != 77 {
					t.Errorf("velocity is %s, and the seed %d", velocity.Storage, w.Stats().Seed)
				}
			})
			if version < 5 && s.digest(s.path+".old", old) != digest {
				t.Error("the old game does not find its world in the old file")
			}
			succeed(t, errors.Join(store.Check(s.path)...))
			for _, s.game = range []store.Options{s.game, {}, {Migrations: s.game.Migrations}} {
				s.use(func(w *store.World) {
					s.wantCaravan(w)
					if w.Upgrade().Needed() || len(w.Migrations()) != 6 {
						t.Errorf("a second Open did %+v", w.Upgrade())
					}
				})
			}
		})
	}
}

func TestUpgradeCarriesTheTemplatesLeftInASave(t *testing.T) {
	s := newSaveSlot(t).release(1).play("INSERT INTO entity (template) VALUES ('mule')")
	s.release(5).game.Schema = nil // The migrations carry the declarations.
	s.use(func(w *store.World) {
		s.exec(w, "INSERT INTO entity (template) VALUES ('mule')")
		s.want(w, "SELECT template, current, max, kind FROM entity JOIN health USING (handle) JOIN mood USING (handle)",
			"mule 25 30 angry", "mule 25 30 angry")
	})

	const field = "- {name: hp, fields: [{name: value, type: int, default: 1}]}"
	s = newSaveSlot(t).declare(field, "{name: ox, components: [hp: {value: 9}]}").generate().play("SELECT 1")
	s.declare("- {name: hp, fields: []}").generate().declare(field).generate().use(func(w *store.World) {
		s.exec(w, "INSERT INTO entity (template) VALUES ('ox')")
		s.want(w, "SELECT value FROM hp", "1") // not the value of the field that was dropped
	})
}

func TestUpgradeRebuildsATableThatOthersReferTo(t *testing.T) {
	const others = "\n- {name: target, fields: [{name: who, type: ref, on_delete: despawn}]}\n- {name: scar, required: health, multiple: true, fields: []}"
	s := newSaveSlot(t).declare("- {name: health, fields: [{name: hp, type: int}]}" + others).generate()
	s.byHand(2, `CREATE TABLE medal (owner INTEGER REFERENCES health ON DELETE CASCADE);
		CREATE VIEW hurt AS SELECT handle, hp AS points FROM health WHERE hp < 10;`)
	s.play(`INSERT INTO entity (x) VALUES (1), (2); INSERT INTO health VALUES (1, 5), (2, 50);
		INSERT INTO target VALUES (1, 2), (2, 1); INSERT INTO scar (handle) VALUES (1), (1)`)
	s.byHand(3, "PRAGMA foreign_keys = ON;\nINSERT INTO medal SELECT handle FROM health;")
	s.declare("- {name: health, fields: [{name: current, type: float}]}" + others).generate("health.hp=current")
	s.use(func(w *store.World) {
		s.want(w, "SELECT * FROM health ORDER BY 1", "1 5", "2 50")
		s.want(w, "SELECT * FROM target ORDER BY 1", "1 2", "2 1")
		s.want(w, "SELECT * FROM scar ORDER BY 2", "1 0", "1 1")
		s.want(w, "SELECT * FROM medal", "1", "2")
		s.want(w, "SELECT points FROM hurt", "5")
	})
}

func TestUpgradeKeepsTheNextHandle(t *testing.T) {
	const before = "- {name: hp, fields: [{name: value, type: int}]}"
	spawn := migrations.Func{Version: 2, Name: "spawn", Up: func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO entity DEFAULT VALUES")
		return err
	}}
	for name, c := range map[string]struct {
		baseline bool
		change   func(*saveSlot)
		next     schema.Handle
	}{
		"addition": {false, func(s *saveSlot) {
			s.declare("- {name: hp, fields: [{name: value, type: int}, {name: max, type: int}]}")
		}, 4},
		"adoption": {false, func(s *saveSlot) { s.generate() }, 4},
		"rename":   {true, func(s *saveSlot) { s.declare("- {name: life, fields: [{name: value, type: int}]}").generate("hp=life") }, 4},
		"retype":   {true, func(s *saveSlot) { s.declare("- {name: hp, fields: [{name: value, type: string}]}").generate() }, 4},
		"to hot": {true, func(s *saveSlot) {
			s.declare("- {name: hp, storage: hot, fields: [{name: value, type: int}]}").generate()
		}, 4},
		"drop":       {true, func(s *saveSlot) { s.declare("- {name: other, fields: []}").generate() }, 4},
		"delete all": {true, func(s *saveSlot) { s.byHand(2, "DELETE FROM hp; DELETE FROM position; DELETE FROM entity;") }, 4},
		"come and go": {true, func(s *saveSlot) {
			s.byHand(2, "INSERT INTO entity DEFAULT VALUES; DELETE FROM entity WHERE handle > 2;")
		}, 5},
		"in Go": {true, func(s *saveSlot) { s.game.GoMigrations = []migrations.Func{spawn} }, 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSaveSlot(t).declare(before)
			if c.baseline {
				s.generate()
			}
			c.change(s.play("INSERT INTO entity (x) VALUES (1), (2), (3); INSERT INTO hp VALUES (1, 1); DELETE FROM entity WHERE handle = 3"))
			s.use(func(w *store.World) {
				if !w.Upgrade().Needed() {
					t.Error("nothing was upgraded")
				}
			})
			s.use(func(w *store.World) { s.wantSpawn(w, c.next) })
		})
	}
}

func TestUpgradeWithoutMigrationsMakesOnlyAdditions(t *testing.T) {
	s := newSaveSlot(t).declare("- {name: unit, storage: hot, fields: [{name: kind, type: enum, values: [a, b]}, {name: hp, type: int, max: 9}]}")
	s.play("INSERT INTO entity (x) VALUES (1), (2); INSERT INTO unit VALUES (1, 'b', 7), (2, 'a', 0)")
	succeed(t, os.WriteFile(s.path+".old", []byte("taken"), 0o666))
	const fields = "{name: kind, type: enum, values: [c, a, b]}, {name: hp, type: int, max: 99}, {name: armour, type: int, default: 2}"
	s.declare("- {name: unit, storage: hot, fields: [" + fields + "]}\n- {name: tag, fields: []}").use(func(w *store.World) {
		s.want(w, "SELECT * FROM unit ORDER BY 1", "1 b 7 2", "2 a 0 2")
		s.exec(w, "UPDATE unit SET kind = 'c', hp = 99; INSERT INTO tag VALUES (1)")
		if u := w.Upgrade(); !slices.Contains(u.Changes, "unit.armour (int) is new") || u.OldFile != s.path+".old2" {
			t.Errorf("Open did %+v", u)
		}
	})
	s.declare("- {name: unit, storage: hot, fields: [" + fields + ", {name: age, type: int, max: armour, default: 1}, {name: rank, type: int, min: 1}]}\n- {name: tag, fields: []}")
	s.refused(migrations.ErrFailed, "entity 1: unit.rank is 0, below its min of 1")
	s.declare("- {name: unit, fields: [{name: hp, type: float}]}")
	s.refused(migrations.ErrMismatch, "unit.hp changes from int to float", "tag is dropped", "hot to persistent", "ecsql migrate new")
}

func TestUpgradeIsNotNeededForWhatIsNotSaved(t *testing.T) {
	for _, baseline := range []bool{false, true} {
		s := newSaveSlot(t).declare("- {name: hp, fields: []}\n- {name: path, storage: transient, fields: []}", "{name: ox, components: [path]}")
		if baseline {
			s.generate()
		}
		s.play("INSERT INTO entity (template) VALUES ('ox')")
		s.declare("- {name: hp, description: Life, fields: []}\n- {name: input, storage: transient, fields: []}").play("INSERT INTO input VALUES (1)")
		s.game = store.Options{}
		s.use(func(w *store.World) {
			s.want(w, "SELECT count(*) FROM input", "0")
			if hp, _ := w.Schema().Component("hp"); hp.Description != "Life" {
				t.Errorf("the file describes hp as %q", hp.Description)
			}
		})
		if files := s.files(); len(files) != 1 {
			t.Errorf("the folder has %q", files)
		}
	}
}

func TestUpgradeSavesWhatWasTransient(t *testing.T) {
	const ox = "{name: ox, components: [mana: {points: 5}, leader]}"
	declarations := func(storage string) string {
		return fmt.Sprintf("- {name: mana, storage: %s, fields: [{name: points, type: int}]}\n- {name: leader, storage: %[1]s, singleton: true, fields: []}", storage)
	}
	for _, mode := range []string{"no migrations", "template retired", "adopted", "recorded", "never recorded"} {
		t.Run(mode, func(t *testing.T) {
			s := newSaveSlot(t)
			if mode == "never recorded" {
				s.declare("- {name: other, storage: transient, fields: []}").generate()
			}
			s.declare(declarations("transient"), ox)
			if mode == "recorded" {
				s.generate()
			}
			s.play("INSERT INTO entity (template) VALUES (NULL), ('ox'); DELETE FROM leader; INSERT INTO entity (template) VALUES ('ox')")
			s.declare(declarations("persistent"), ox)
			switch mode {
			case "template retired":
				s.declare(declarations("persistent"))
			case "adopted", "recorded", "never recorded":
				s.generate()
			}
			s.use(func(w *store.World) {
				s.want(w, "SELECT * FROM mana ORDER BY 1", "2 5", "3 5")
				s.want(w, "SELECT * FROM leader", "2")
				s.exec(w, "UPDATE mana SET points = 1")
			})
			if mode == "recorded" {
				s.declare(declarations("transient"), ox).generate().use(func(w *store.World) { s.want(w, "SELECT points FROM mana", "5", "5") })
			}
		})
	}
}

func TestUpgradeFollowsATableThatWasChangedByHand(t *testing.T) {
	s := newSaveSlot(t).declare("- {name: hp, fields: []}").generate().play("INSERT INTO entity (x) VALUES (1); INSERT INTO hp VALUES (1)")
	s.byHand(2, "ALTER TABLE hp ADD COLUMN value INTEGER DEFAULT 3;").declare("- {name: hp, fields: [{name: value, type: int}]}").generate()
	s.declare("- {name: hp, fields: [{name: current, type: int}]}").generate("hp.value=current")
	s.use(func(w *store.World) { s.want(w, "SELECT * FROM hp", "1 3") })
}
