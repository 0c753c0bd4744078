package loader

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestAnObjectIsItsDifference(t *testing.T) {
	w := build(t, harbour.fs())
	exec(t, w, `DELETE FROM hull WHERE handle = 9; UPDATE turret SET side = 'port' WHERE instance = 1; INSERT INTO entity DEFAULT VALUES`)
	got := roundTrip(t, w)
	for name, want := range (files{
		"ecsql.yaml": "tick: 5\nseed: -3\nnext_handle: 21\n",
		"objects/root.gameobjects": `
- handle: 7
  template: barge
  components:
    - position: (7, 2, 0)
    - flag:
        label: 港の旗
        owner: 9
    - turret:
        - side: port
        - side: port

- handle: 9
  template: ship
  components:
    - position
    - hull: none
`,
		"objects/unplaced.gameobjects": "\n- handle: 20\n  components:\n    - position: none\n",
	}) {
		if diff := cmp.Diff(mark(name)+"\n"+want, got[name]); diff != "" {
			t.Error(diff)
		}
	}
	got["templates/ship.template"] = strings.Replace(got["templates/ship.template"], "free port", "edited", 1)
	wantRows(t, build(t, got.fs()), "SELECT label FROM flag ORDER BY handle", "港の旗", "edited")
}

const grid = `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2499)
	INSERT INTO entity(template, x, y) SELECT 'ship', i % 50, i / 50 FROM n`

func TestMovingAnEntityChangesOneLine(t *testing.T) {
	w := build(t, harbour.fs())
	exec(t, w, grid)
	before := export(t, w)
	nodes := 0
	for name, text := range before {
		if count := strings.Count(text, "\n- handle:"); count > objectsPerFile {
			t.Errorf("%s has %d objects", name, count)
		} else if count > 0 {
			nodes++
		}
	}
	if nodes < 3 || nodes > 10 {
		t.Errorf("2,502 objects are in %d files", nodes)
	}
	for _, handle := range []string{"9", "1500"} { // The first is where its template puts it.
		exec(t, w, "UPDATE position SET x = x + 0.25 WHERE handle = "+handle)
		after, changed := export(t, w), 0
		for name := range before.with(after) {
			a, b := strings.Split(before[name], "\n"), strings.Split(after[name], "\n")
			for i := range max(len(a), len(b)) {
				if i >= min(len(a), len(b)) || a[i] != b[i] {
					changed++
				}
			}
		}
		before = after
		if changed != 1 {
			t.Errorf("moving %s changed %d lines", handle, changed)
		}
	}
}

func (f files) writeTo(t testing.TB, dir string) {
	for name, text := range f {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

func TestExportingAgainReplacesOnlyItsOwnFiles(t *testing.T) {
	w, dir := build(t, harbour.fs()), filepath.Join(t.TempDir(), "a #1? 100%")
	exec(t, w, grid)
	must(exportTo(w, dir, store.Condition{}))(t)
	earlier := readFolder(t, dir)
	for name, text := range earlier { // as git leaves them on Windows
		files{name: "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")}.writeTo(t, dir)
	}
	mine := files{"objects/notes.txt": "x", "objects/mine.gameobjects": "- {}", "templates/copy.template": earlier["templates/ship.template"], ".git/HEAD": "x"}
	mine.writeTo(t, dir)

	small := build(t, files{"a.gameobjects": "- {}"}.fs())
	wantFaults(t, must(exportTo(small, dir, store.Condition{}))(t).Warnings,
		"objects/mine.gameobjects: warning: *not part of the export", "templates/copy.template: warning: *not part of the export")
	if diff := cmp.Diff(export(t, small).with(mine), readFolder(t, dir)); diff != "" {
		t.Error(diff)
	}

	files{"templates/ship.template": "name: ship"}.writeTo(t, dir)
	before := readFolder(t, dir)
	if _, err := exportTo(w, dir, store.Condition{}); !errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), "ship.template") {
		t.Errorf("got %v", err)
	}
	if diff := cmp.Diff(before, readFolder(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestWorldsDeclaredInGoRoundTrip(t *testing.T) {
	type Hull struct {
		None   int64
		Plates int64 `ecs:"max=None"`
	}
	type Route struct {
		Stops []schema.Vec2
		Next  int32
	}
	type Focus struct{}
	type Seat struct {
		Number int64 `ecs:"unique,min=1"`
	}
	s := must(schema.New(schema.Of[Hull](), schema.Of[Route](schema.Transient, schema.Requires("hull")),
		schema.Of[Focus](schema.Transient, schema.Singleton()), schema.Of[Seat](schema.Transient)))(t)
	s = must(s.WithTemplates(schema.Template{Name: "ship", Parts: []schema.Part{{Component: "hull"}, {Component: "route"}, {Component: "focus"}, {Component: "seat"}}}))(t)
	w := open(t, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		for i := range 3 {
			e := tx.Entity(tx.SpawnFrom("ship"))
			e.Set("hull", schema.Values{"none": 9, "plates": i})
			e.Set("route", schema.Values{"stops": []schema.Vec2{{X: 1}}})
			e.Set("seat", schema.Values{"number": i + 1})
			e.Remove("focus")
		}
		tx.Entity(2).Remove("route")
		tx.Entity(2).Remove("hull")
		return nil
	}})
	built := build(t, roundTrip(t, w).fs())
	wantRows(t, built, "SELECT handle FROM route ORDER BY handle", "1", "3")
	wantRows(t, built, "SELECT handle FROM focus", "1")
}

func TestTemplatesStayWithTheWorld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	check(t, build(t, harbour.fs()).Backup(path))
	later := mustLoad(t, harbour.with(files{"barge.template": "", "harbour.gameobjects": ""}))
	w := must(store.Open(path, store.Options{Schema: later.Schema}))(t)
	defer w.Close()
	edited := mustLoad(t, harbour.with(files{"ship.template": "components: [hull, flag: {label: new}]"}))
	check(t, w.Update(func(tx *store.Tx) error {
		tx.SetTemplates(edited.Schema.Templates()[1])
		tx.SpawnFrom("barge")
		return nil
	}))
	wantRows(t, build(t, roundTrip(t, w).fs()), "SELECT template || ' ' || label FROM entity JOIN flag USING (handle) ORDER BY handle",
		"barge 港の旗", "ship free port", "barge new")
}

// withMigrations returns harbour with a baseline and a migration of the given SQL.
func withMigrations(t testing.TB, sql string) files {
	dir := t.TempDir()
	must(migrations.New(filepath.Join(dir, "migrations"), "baseline", migrations.Options{Schema: mustLoad(t, harbour).Schema}))(t)
	return harbour.with(readFolder(t, dir)).with(files{"migrations/00002_more.sql": "-- +goose Up\n" + sql})
}

func TestExportNamesWhatItLeavesOut(t *testing.T) {
	game := withMigrations(t, "CREATE VIEW worn AS SELECT * FROM hull; CREATE TABLE prices (a); INSERT INTO prices VALUES (3);")
	w, dir := build(t, game.fs()), t.TempDir()
	wantFaults(t, must(exportTo(w, dir, store.Condition{}))(t).Warnings,
		`.: warning: *lookup table "prices"`, `.: warning: *view "worn"`, ".: warning: *migration 00001_baseline.sql and 1 more; copy")
	exported := readFolder(t, dir)
	wantFaults(t, must(Check(exported.fs(), CheckOptions{}))(t), "ecsql.yaml:5:1: the exported world had had 00001_baseline.sql and 1 more")
	wantFaults(t, must(Check(exported.with(files{
		"migrations/00001_baseline.sql": game["migrations/00001_baseline.sql"], "migrations/00002_renamed.sql": game["migrations/00002_more.sql"],
		"migrations/00003_double.sql": "-- +goose Up\nUPDATE hull SET maxPlates = maxPlates * 2;",
	}).fs(), CheckOptions{}))(t), "ecsql.yaml:5:1: a build would not run 00003_double.sql")
	built := build(t, exported.with(files{
		"migrations/00001_baseline.sql": game["migrations/00001_baseline.sql"], "migrations/00002_more.sql": game["migrations/00002_more.sql"],
	}).fs())
	wantRows(t, built, "SELECT a * plates FROM prices, worn ORDER BY handle", "180", "60")

	wantFaults(t, must(exportTo(build(t, harbour.fs()), dir, store.Only(7)))(t).Warnings, "objects: warning: flag.owner leads out*7 to 9")
}

func TestExportRefusesWhatWouldNotLoad(t *testing.T) {
	w, dir := build(t, harbour.fs()), t.TempDir()
	check(t, w.Update(func(tx *store.Tx) error {
		tx.Entity(9).Set("flag", schema.Values{"label": strings.Repeat("\x01", yamltext.MaxPieceBytes/4)})
		return nil
	}))
	if _, err := exportTo(w, dir, store.Condition{}); err == nil || !strings.Contains(err.Error(), "entity 9") || len(readFolder(t, dir)) > 0 {
		t.Errorf("got %v", err)
	}
}
