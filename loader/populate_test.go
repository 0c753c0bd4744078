package loader

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// harbour is fleet without its stand-in for a migration.
var harbour = fleet.without("migrations/001_a.sql")

func TestPopulate(t *testing.T) {
	w := build(t, harbour.with(files{
		"a.gameobjects": `- components: [position: none, sail]
- {handle: 30, template: barge, components: [turret, hull: {plates: 3}, flag: none]}
- {template: barge, components: [turret: {side: aft}, position: {x: 2, y: 1}]}
- {}`,
		"setup/2.sql": wide("\ufeffUPDATE hull\r\nSET plates =\u00a0plates * 2 WHERE handle = 30", false),
		"setup/1.SQL": "\ufeff-- first\r\nUPDATE hull SET plates = plates + 1 + 0 * random() WHERE handle = 30;\r\n",
		"setup/0.sql": "-- nothing yet",
	}).fs())
	wantRows(t, w, "SELECT handle || ' ' || coalesce(x || ',' || y, 'nowhere') FROM entity LEFT JOIN position USING (handle) ORDER BY handle",
		"7 7.0,2.0", "9 0.0,0.0", "30 0.0,0.0", "31 nowhere", "32 2.0,1.0", "33 0.0,0.0")
	wantRows(t, w, "SELECT handle || side FROM turret WHERE handle > 7 ORDER BY handle, instance", "30port", "30aft", "32aft")
	wantRows(t, w, "SELECT plates || '/' || maxPlates FROM hull WHERE handle = 30", "8/60")
	wantRows(t, w, "SELECT handle FROM flag ORDER BY handle", "7", "9", "32")
	if diff := cmp.Diff(store.Counters{Tick: 5, Seed: -3, NextHandle: 34}, summarize(t, w).Counters); diff != "" {
		t.Error(diff)
	}
}

func TestFailedSetupNamesItsLineAndMakesNoWorld(t *testing.T) {
	g, path := mustLoad(t, harbour.with(files{"setup/a.sql": "SELECT 1;\n\nUPDATE hul SET plates = 1"})), filepath.Join(t.TempDir(), "world.db")
	_, err := store.Open(path, store.Options{Schema: g.Schema, Init: g.Populate})
	fault, _ := errors.AsType[Fault](err)
	wantFaults(t, Faults{fault}, "setup/a.sql:3:*no such table: hul")
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was made")
	}
}

func TestOpenDesert(t *testing.T) {
	const dir = "../../shared/open-desert"
	if _, err := os.Stat(dir); err != nil && os.Getenv("CI") == "" {
		t.Skipf("the real game's files are absent: %v", err)
	}
	g, path := must(Load(os.DirFS(dir)))(t), filepath.Join(t.TempDir(), "world.db")
	for _, warning := range g.Warnings {
		if !strings.Contains(warning.Message, "is inferred") {
			t.Error(warning)
		}
	}
	if len(g.Warnings) != 8 {
		t.Errorf("templates set 8 fields, and the warnings are:\n%v", Faults(g.Warnings))
	}
	w := must(store.Open(path, store.Options{Schema: g.Schema, Init: g.Populate}))(t)
	exec(t, w, "INSERT INTO entity(template) VALUES ('numbers')")
	wantRows(t, w, "SELECT x || ' ' || y || ' ' || atlas FROM position JOIN sprite USING (handle)", "800.0 600.0 textures/atlas.png")

	type WASDMovementControl struct{ Speed float64 }
	position, control := store.MustBind[store.Position](w), store.MustBind[WASDMovementControl](w)
	var camera schema.Handle
	check(t, w.Update(func(tx *store.Tx) error {
		camera = tx.SpawnFrom("camera_focus")
		store.Join2(position.Mut(), control).Each(tx, func(_ store.Handle, p *store.Position, c WASDMovementControl) { p.X += c.Speed })
		return nil
	}))
	check(t, w.Close())

	w = must(store.Open(path, store.Options{}))(t)
	defer w.Close()
	check(t, w.View(func(tx *store.Tx) error {
		if at, _ := store.MustBind[store.Position](w).Get(tx, camera); at != (store.Position{X: 750}) {
			t.Errorf("the camera is at %v", at)
		}
		return nil
	}))
	roundTrip(t, w)
}

func TestCheck(t *testing.T) {
	viewed := withMigrations(t, "CREATE VIEW worn AS SELECT * FROM hull;").with(files{"subsystems/a.sql": "SELECT * FROM worn"})
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"sound": {viewed.with(files{"setup/a.sql": "SELECT random()"}), nil},
		"every statement, beside other faults": {harbour.with(files{
			"a.template":       "parent: shipp",
			"z.components":     "- {name: oar, fields: [{name: size, type: itn}]}",
			"setup/a.sql":      "SELECT random(); SELECT oops",
			"subsystems/a.sql": "SELECT size FROM oar;\nSELECT 1; SELECT\n  plats FROM hull;\nSELECT 2; SELEC 1;\nSELECT random()",
		}), []string{"a.template:1:1:", "setup/a.sql:1:25: *oops", "subsystems/a.sql:3:3: *plats", "subsystems/a.sql:4:11: *syntax", "subsystems/a.sql:5:*random", "z.components:1:"}},
		"a rule that setup breaks": {harbour.with(files{"setup/a.sql": "UPDATE hull SET plates = 99"}), []string{"setup: entity 7: hull.plates is 99"}},
		"an unmigrated change":     {viewed.with(files{"z.components": "- {name: oar, fields: []}"}), []string{"migrations: *oar"}},
		"bad migrations":           {viewed.with(files{"migrations/3-a.sql": "", "migrations/4_b.SQL": ""}), []string{"migrations: bad migration 3-a.sql", "migrations: *4_b.SQL"}},
		"a migration in Go":        {viewed.with(files{"migrations/00003_a.go": ""}), []string{"migrations/00003_a.go: warning:"}},
	} {
		t.Run(name, func(t *testing.T) { wantFaults(t, must(Check(c.files.fs(), CheckOptions{}))(t), c.want...) })
	}
}
