package migrations_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

func (g *game) baseline() string {
	text, err := os.ReadFile(filepath.Join(g.dir, "00001_next.sql"))
	g.ok(err)
	return string(text)
}

func TestFilesThatGooseWouldSkipAreRefused(t *testing.T) {
	g := newGame(t, health)
	for _, name := range []string{"README.md", ".gitkeep", "embed.go"} {
		g.write(name, "")
	}
	g.ok(g.upgrade())
	for _, name := range []string{"002-b.sql", "003_c.SQL", "fix.sql", "0_zero.sql", "4_d.sql.txt", "5_e.go", "later/6_f.sql", "1_twin.sql"} {
		g.write(name, "-- +goose Up\n")
		top, _, _ := strings.Cut(name, "/")
		g.refused(g.upgrade(), migrations.ErrBadFile, top)
		g.ok(os.RemoveAll(filepath.Join(g.dir, top)))
	}
	for text, want := range map[string]string{
		"SELECT 1;":                             "-- +goose Up",
		"-- +goose Up\n-- +goose ENVSUB ON":     "ENVSUB",
		"-- +goose Up\n-- ecsql:declarations 2": `version "2"`,
		"-- +goose Up\n-- ecsql:component {":    "line 2",
	} {
		g.write("2_bad.sql", text)
		g.refused(g.upgrade(), migrations.ErrBadFile, "2_bad.sql", want)
	}
}

func TestTextThatGooseWouldMisreadIsRefusedAtItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"-- goose Down":     "write \"-- goose Down\" as -- +goose Down",
		"-- +Goose down":    "as -- +goose Down",
		"-- + goose Down":   "as -- +goose Down",
		"/* +goose Down */": "as -- +goose Down",
		"-- migrate:down":   "as -- +goose Down",
		"SELECT 'caf\xe9';": "not UTF-8",
		"-- +goose Dwon":    `"Dwon" not supported`,
	} {
		g := newGame(t, health)
		g.byHand(2, "SELECT 1;\n"+line)
		g.refused(g.upgrade(), migrations.ErrBadFile, "00002_by_hand.sql:3: ", want)
	}
	g := newGame(t, health)
	g.byHand(2, "-- The goose goes down.\nSELECT 1;\n--+goose down\nDROP TABLE health;")
	g.ok(g.upgrade())
}

// Each branch rebuilds health with the columns that it knows, so the second would drop the first's in silence.
func TestAMigrationFromAnotherBranchIsRefused(t *testing.T) {
	ours, theirs := newGame(t, health), newGame(t, health)
	ours.declare(component("health", field("hp", "int"), field("armour", "int")))
	ours.migrate(migrations.Options{})
	theirs.declare(component("health", field("hp", "int"), field("poison", "int")))
	ours.write("00003_poison.sql", theirs.migrate(migrations.Options{}))
	ours.refused(ours.upgrade(), migrations.ErrBadFile, "00003_poison.sql: it was written to follow other declarations than those of 00002_next.sql")

	theirs.ok(os.Remove(filepath.Join(theirs.dir, "00001_next.sql")))
	theirs.refused(theirs.upgrade(), migrations.ErrBadFile, "must be the baseline")
}

func TestHowAFileIsSavedDoesNotMatter(t *testing.T) {
	g := newGame(t, health)
	text := g.baseline()
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	g.ok(err)
	for _, saved := range []string{"\ufeff" + windows, utf16, strings.TrimSpace(text)} {
		g.write("00001_next.sql", saved)
		g.ok(g.upgrade())
		fresh := emptyGame(t)
		fresh.dir = g.dir
		fresh.ok(fresh.upgrade())
		fresh.want(definitions, g.rows(definitions)...)
	}
}

func TestHistoryMustBeWhatTheSaveHasHad(t *testing.T) {
	g := newGame(t, health)
	g.write("9_nine.sql", "-- +goose Up\nCREATE TABLE log (n);")
	g.write("10_ten.sql", "-- +goose Up\nINSERT INTO log VALUES (10);")
	g.ok(g.upgrade())

	g.byHand(5, "SELECT 1;")
	g.refused(g.upgrade(), migrations.ErrEdited, "00005_by_hand.sql comes before 9_nine.sql")
	g.ok(os.Remove(filepath.Join(g.dir, "00005_by_hand.sql")))
	g.write("9_nine.sql", "-- +goose Up\nCREATE TABLE log (m);")
	g.refused(g.upgrade(), migrations.ErrEdited, "9_nine.sql has been edited")
	g.ok(os.Remove(filepath.Join(g.dir, "9_nine.sql")))
	g.refused(g.upgrade(), migrations.ErrEdited, "9_nine.sql was applied, and is missing")
	g.ok(os.Remove(filepath.Join(g.dir, "10_ten.sql")))
	g.refused(g.upgrade(), migrations.ErrNewerSave, "10_ten.sql", "00001_next.sql")
	g.ok(os.RemoveAll(g.dir))
	g.refused(g.upgrade(), migrations.ErrNewerSave, "the game has none")
}

func TestMigrationsStayWithinTheGamesTables(t *testing.T) {
	elsewhere := filepath.Join(t.TempDir(), "other.db")
	for statements, want := range map[string]string{
		"ATTACH '" + elsewhere + "' AS other;":                         "ATTACH",
		"-- +goose NO TRANSACTION\nVACUUM INTO '" + elsewhere + "';":   "VACUUM",
		"SELECT 1;\n\nUPDATE ECS_state SET next_handle = 1;":           "00002_by_hand.sql:4: a migration cannot use ecs_state",
		"CREATE TABLE ecs_mine (a);":                                   "ecs_mine",
		"CREATE TABLE a (a); ALTER TABLE a RENAME TO ecs_mine;":        "ecs_mine",
		"DROP TRIGGER ecs_new_handle;":                                 "ecs_new_handle",
		"PRAGMA writable_schema = ON;":                                 "writable_schema",
		"CREATE TRIGGER t AFTER INSERT ON health BEGIN SELECT 1; END;": "triggers",
		"CREATE VIRTUAL TABLE v USING fts5(a);":                        "virtual tables",
		"ALTER TABLE entity ADD COLUMN name TEXT;":                     "not the table",
		"-- +goose NO TRANSACTION\nBEGIN;":                             "left a transaction open",
		"INSERT INTO health VALUES (4, 1);":                            "rows of health that refer to rows of entity",
	} {
		g := newGame(t, health)
		g.byHand(2, statements)
		g.refused(g.upgrade(), migrations.ErrFailed, "00002_by_hand.sql", want)
	}
	if _, err := os.Stat(elsewhere); err == nil {
		t.Error("a migration wrote another file")
	}
}

func TestHandlesAreNeverReused(t *testing.T) {
	g := newGame(t, health)
	g.exec("INSERT INTO entity (handle) VALUES (1), (2); UPDATE ecs_state SET next_handle = 10")
	tables := g.rows(definitions)
	g.byHand(2, "INSERT INTO entity (template) VALUES ('a'), ('b');\nDELETE FROM entity WHERE template = 'b';")
	g.funcs = []migrations.Func{{Version: 3, Name: "spawn", Up: func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO entity (template) VALUES ('c')")
		return err
	}}}
	g.byHand(4, "DELETE FROM entity WHERE handle = 2;")
	g.ok(g.upgrade())
	g.want("SELECT handle, template FROM entity", "1 <nil>", "10 a", "12 c")
	g.want("SELECT next_handle FROM ecs_state", "13")
	g.want(definitions, tables...)

	g.byHand(5, "INSERT INTO entity (handle) VALUES (11);")
	g.refused(g.upgrade(), migrations.ErrFailed, "the handle 11 may have been used before")
}

func TestWithoutMigrationsOnlyAdditionsAreMade(t *testing.T) {
	hp := schema.Field{Name: "hp", Type: "int", Min: "0", Max: "10"}
	kind := field("kind", "enum", "a", "b")
	g := emptyGame(t)
	g.declare(component("unit", hp, kind), schema.Component{Name: "cache", Storage: schema.Transient})
	g.ok(g.upgrade())
	g.exec("INSERT INTO entity (handle) VALUES (1); INSERT INTO unit VALUES (1, 7, 'b')")

	hp.Max, hp.Min, hp.Default, kind.Values = "20", "", 4, []string{"c", "a", "b"}
	g.declare(component("unit", schema.Field{Name: "armour", Type: "int", Default: 2}, hp, kind), component("tag"))
	g.ok(g.upgrade())
	g.exec("INSERT INTO entity (handle) VALUES (2); INSERT INTO unit (handle) VALUES (2); INSERT INTO tag VALUES (2)")
	g.want("SELECT * FROM unit", "1 2 7 b", "2 2 4 c")

	hp.Max, kind.Values = "15", []string{"a", "b"}
	g.declare(component("unit", field("armour", "float"), hp, kind))
	g.refused(g.upgrade(), migrations.ErrMismatch, "unit.armour changes from int to float", "the max of unit.hp changes from 20 to 15",
		`unit.kind loses the value "c"`, "tag is dropped", "ecsql migrate new")
}

func TestWithMigrationsEveryChangeNeedsOne(t *testing.T) {
	g := newGame(t, health)
	g.declare(schema.Component{Name: "health", Description: "new", Fields: health.Fields}, schema.Component{Name: "cache", Storage: schema.Transient})
	g.ok(g.upgrade())
	g.declare(component("health", field("hp", "int"), field("armour", "int")))
	g.refused(g.upgrade(), migrations.ErrMismatch, "health.armour (int) is new", "ecsql migrate new")

	g.byHand(2, "ALTER TABLE health ADD COLUMN armour INTEGER NOT NULL DEFAULT 0;")
	g.ok(g.upgrade())
	g.byHand(3, "ALTER TABLE health ADD COLUMN stray TEXT;")
	g.refused(g.upgrade(), migrations.ErrMismatch, "stray TEXT")
}

func TestASaveFromBeforeTheBaselineIsAdopted(t *testing.T) {
	later := newGame(t, component("health", field("hp", "int"), schema.Field{Name: "max", Type: "int", Default: 9}))
	later.write("00001_next.sql", later.baseline()+"CREATE VIEW alive AS SELECT * FROM health;\n")
	later.byHand(2, "UPDATE health SET hp = hp + 1;")
	old := func(c schema.Component) *game {
		g := emptyGame(t)
		g.declare(c)
		g.ok(g.upgrade())
		g.exec("INSERT INTO entity (handle) VALUES (1); INSERT INTO health VALUES (1, 5)")
		g.dir, g.declared = later.dir, later.declared
		return g
	}
	g := old(health)
	g.ok(g.upgrade())
	g.want("SELECT * FROM alive", "1 6 9")
	g = old(component("health", field("life", "int")))
	g.refused(g.upgrade(), migrations.ErrMismatch, "before the first migration", "health.life (int) is dropped")
}
