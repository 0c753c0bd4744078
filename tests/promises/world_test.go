package promises_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// Each folder of testdata/worlds is a world as some release saved it, once closed and once killed. Neither they nor the
// game in testdata/game may ever change. A release that writes files in a new way adds a set with
//
//	go test ./tests/promises -run TestWriteWorlds -worlds NAME
var newWorlds = flag.String("worlds", "", "write a new set of worlds to this folder of testdata/worlds")

const (
	barge = 5000000001
	buoy  = barge // plus 1 to 300
)

// The ticks of the saved game. The second gives the journal images, and the later ones deltas.
var voyage = []string{
	`UPDATE sample SET flag = 1, big = -9223372036854775808, small = 2147483647, fine = 5e-324, coarse = 16777216,
		text = 'é' || char(0) || '; --', data = x'', mood = 'isn''t', flat_y = -2.5, deep_z = 1e300 WHERE handle = 2;
	UPDATE licence SET number = iif(handle = 2, 'B-2', 'A-1');
	UPDATE cargo SET owner = 2;
	INSERT INTO cargo (handle, owner, goods) VALUES (2, 3, 'lost'), (2, 1, 'tea');
	UPDATE input SET rudder = 9`,

	`UPDATE position SET x = x + 0.25; UPDATE motor SET turns = handle % 1000, running = 1`,

	`UPDATE position SET z = -0.5 WHERE handle IN (2, 3);
	UPDATE motor SET running = 0, turns = 9223372036854775807, cylinders = -2147483648, fuel = 0.1, heat = 0.1, gear = 'astern',
		x = 1, y = 2, axis_x = 3, axis_y = 4, axis_z = 5 WHERE handle = 2`,

	// The journal still has values for their slots, one of which the next tick gives to another entity.
	`DELETE FROM entity WHERE handle IN (3, 5000000301)`,

	`INSERT INTO entity (template, x, y) VALUES ('ship', 8, 9); UPDATE hull SET plates = 7 WHERE handle = 2;
	INSERT INTO entity DEFAULT VALUES; DELETE FROM entity WHERE handle = 5000000303`,
}

type components = map[string][]schema.Values

type entity struct {
	Template   string
	Components components
}

// savedEntities is every value of the world after the voyage.
func savedEntities() map[store.Handle]entity {
	at := func(x, y, z float64) []schema.Values {
		return []schema.Values{{"position": schema.Vec3{X: x, Y: y, Z: z}}}
	}
	motor := func(running bool, turns int64) []schema.Values {
		return []schema.Values{{
			"running": running, "turns": turns, "cylinders": int32(4), "fuel": 1.5, "heat": float32(0), "gear": "idle",
			"motor": schema.Vec2{}, "axis": schema.Vec3{Z: 1},
		}}
	}
	all := map[store.Handle]entity{
		1: {"", components{"weather": {{"wind": 3.5}}}},
		2: {"ship", components{
			"position": at(7.25, 2, -0.5), "flammable": {{}}, "moored": {{}}, "input": {{"rudder": 0.5}},
			"hull":    {{"maxPlates": int64(20), "plates": int64(7)}},
			"licence": {{"number": "B-2", "issuer": store.Handle(1)}},
			"cargo":   {{"owner": store.Handle(1), "pocket": int32(0), "goods": "tea"}},
			"motor": {{
				"running": false, "turns": int64(math.MaxInt64), "cylinders": int32(math.MinInt32), "fuel": 0.1, "heat": float32(0.1),
				"gear": "astern", "motor": schema.Vec2{X: 1, Y: 2}, "axis": schema.Vec3{X: 3, Y: 4, Z: 5},
			}},
			"sample": {{
				"flag": true, "big": int64(math.MinInt64), "small": int32(math.MaxInt32), "fine": 5e-324, "coarse": float32(16777216),
				"text": "é\x00; --", "data": schema.Bytes(""), "mood": "isn't", "flat": schema.Vec2{X: 1, Y: -2.5},
				"deep": schema.Vec3{X: 1, Y: 2, Z: 1e300}, "friend": store.Handle(barge),
			}},
		}},
		barge: {"barge", components{
			"position": at(0.25, 0, 0), "motor": motor(true, 1), "input": {{"rudder": 0.5}}, "towed": {{"tug": store.Handle(2)}},
			"hull":    {{"maxPlates": int64(60), "plates": int64(60)}},
			"licence": {{"number": "A-1", "issuer": store.Handle(1)}},
			"cargo": {
				{"owner": store.Handle(2), "pocket": int32(1), "goods": "salt"}, {"owner": store.Handle(2), "pocket": int32(2), "goods": "tea"},
			},
			"sample": {{
				"flag": false, "big": int64(9007199254740993), "small": int32(-3), "fine": 1e-300, "coarse": float32(0.3),
				"text": "a\n\"b\"", "data": schema.Bytes("\x01\x02\x03"), "mood": "wild", "flat": schema.Vec2{X: 4, Y: 5},
				"deep": schema.Vec3{X: 6, Y: 7, Z: 8}, "friend": store.Handle(0),
			}},
		}},
		5000000302: {"ship", components{
			"position": at(8, 9, 0), "motor": motor(false, 0), "flammable": {{}}, "input": {{"rudder": 0.5}},
			"hull": {{"maxPlates": int64(20), "plates": int64(20)}},
		}},
	}
	for i := int64(1); i < 300; i++ {
		all[store.Handle(buoy+i)] = entity{"buoy", components{"position": at(float64(i)+0.25, -1, 0), "motor": motor(true, i+1)}}
	}
	return all
}

var (
	savedCounters = store.Counters{Version: 6, Tick: 5, Seed: -42, NextHandle: 5000000304}
	savedQueries  = map[string]string{
		"SELECT group_concat(handle || ':' || coins, ' ' ORDER BY handle) FROM worth":              "2:40 5000000001:43",
		"SELECT group_concat(goods || quote(seal) || quote(since), ' ' ORDER BY coins) FROM price": "saltX'''2024-01-02' teaNULLNULL",
		"SELECT handle FROM nearest(8, 8, 1)":                                                      "5000000302",
		"SELECT handle FROM hull WHERE plates = 7":                                                 "2",
	}
	savedRules = map[string]error{
		"UPDATE hull SET plates = 21 WHERE handle = 2":     store.ErrBounds,
		"UPDATE motor SET fuel = -1":                       store.ErrBounds,
		"UPDATE licence SET number = 'A-1'":                store.ErrUnique,
		"UPDATE cargo SET pocket = 1":                      store.ErrUnique,
		"DELETE FROM position WHERE handle = 2":            store.ErrRequired,
		"INSERT INTO weather (handle, wind) VALUES (2, 0)": store.ErrSingleton,
		"DELETE FROM entity WHERE handle = 1":              store.ErrRef,
	}
)

const savedDigest = "v1-ede5c966b4c2f5380b0e894076e34baa"

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Errorf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

func savedGame(t *testing.T) (*loader.Game, store.Options) {
	game, err := loader.Load(os.DirFS("testdata/game"))
	succeed(t, err)
	inGo := migrations.Func{Version: 4, Name: "nothing", Up: func(context.Context, *sql.Tx) error { return nil }}
	return game, store.Options{Schema: game.Schema, Migrations: game.Migrations, GoMigrations: []migrations.Func{inGo}}
}

func play(t *testing.T, w *store.World, text string) error {
	return w.Tick(t.Context(), 0.5, func(tx *store.Tx) error { _, err := tx.Exec(text); return err })
}

func checkSaved(t *testing.T, w *store.World, declared *schema.Schema) {
	t.Helper()
	want, wantErr := declared.MarshalJSON()
	got, err := w.Schema().MarshalJSON()
	succeed(t, errors.Join(wantErr, err))
	equal(t, "declarations", string(want), string(got))
	equal(t, "migrations", []string{"00001_baseline.sql", "00002_rename_planks.sql", "00003_prices.sql", "00004_nothing.go"}, w.Upgrade().Had)
	succeed(t, w.View(func(tx *store.Tx) error {
		entities := map[store.Handle]entity{}
		for h := range tx.Entities(store.Condition{}) {
			e := tx.Entity(h)
			entities[h] = entity{e.Template(), components{}}
			for _, name := range e.Components() {
				entities[h].Components[name] = e.List(name)
			}
		}
		equal(t, "entities", savedEntities(), entities)
		equal(t, "counters", savedCounters, tx.Counters())
		equal(t, "digest", savedDigest, tx.Digest())
		for query, want := range savedQueries {
			var got string
			succeed(t, tx.Get(&got, query))
			equal(t, query, want, got)
		}
		return nil
	}))
}

// checkSet opens copies of a set's worlds in every way, and plays on.
func checkSet(t *testing.T, set string) {
	game, asGame := savedGame(t)
	for _, name := range []string{"closed.db", "killed.db"} {
		for way, o := range map[string]store.Options{"as it describes itself": {}, "with its game": asGame} {
			t.Run(name+" "+way, func(t *testing.T) {
				dir := t.TempDir()
				succeed(t, os.CopyFS(dir, os.DirFS(set)))
				path := filepath.Join(dir, name)
				succeed(t, errors.Join(store.Check(path)...))
				var w *store.World
				for _, o.ReadOnly = range []bool{true, false, false} { // the last after recovery
					if w != nil {
						succeed(t, w.Close())
					}
					var err error
					w, err = store.Open(path, o)
					succeed(t, err)
					checkSaved(t, w, game.Schema)
				}
				playOn(t, w, game)
				succeed(t, w.Close())
			})
		}
	}
}

func playOn(t *testing.T, w *store.World, game *loader.Game) {
	for text, rule := range savedRules {
		if err := play(t, w, text); !errors.Is(err, rule) {
			t.Errorf("%s gave %v, not %v", text, err, rule)
		}
	}
	succeed(t, play(t, w, game.Subsystems[0].Text+"DELETE FROM entity WHERE handle = 2; INSERT INTO entity (template) VALUES ('barge')"))
	var got string
	succeed(t, w.View(func(tx *store.Tx) error {
		return tx.Get(&got, "SELECT group_concat(handle || ':' || big) || ' ' || (SELECT max(x) FROM position) FROM sample")
	}))
	equal(t, "after another tick", "5000000304:9007199254740993 299.75", got)
}

func TestSavedWorldsStillOpen(t *testing.T) {
	sets, err := os.ReadDir("testdata/worlds")
	if succeed(t, err); len(sets) == 0 {
		t.Fatal("there are no worlds")
	}
	for _, set := range sets {
		t.Run(set.Name(), func(t *testing.T) { checkSet(t, filepath.Join("testdata/worlds", set.Name())) })
	}
}

// Without the flag, the set is only checked, which shows that the game still builds and plays as it did.
func TestWriteWorlds(t *testing.T) {
	set := t.TempDir()
	writeSet(t, set)
	if checkSet(t, set); *newWorlds != "" && !t.Failed() {
		dir := filepath.Join("testdata/worlds", *newWorlds)
		succeed(t, os.Mkdir(dir, 0o755)) // which fails for a set that exists
		succeed(t, os.CopyFS(dir, os.DirFS(set)))
	}
}

func writeSet(t *testing.T, set string) {
	game, o := savedGame(t)
	o.Init = game.Populate
	path := filepath.Join(t.TempDir(), "world.db")
	w, err := store.Open(path, o)
	succeed(t, err)
	defer w.Close()
	for _, text := range voyage {
		succeed(t, play(t, w, text))
	}
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		succeed(t, err)
		return data
	}
	write := func(path string, data []byte) { succeed(t, os.WriteFile(path, data, 0o644)) }

	// The kill comes in the middle of the next save, so the WAL ends with part of a tick that must not count.
	saved := len(read(path + "-wal"))
	succeed(t, play(t, w, "DELETE FROM entity WHERE template = 'buoy'"))
	db, wal := read(path), read(path+"-wal")
	for _, to := range []string{filepath.Join(set, "killed.db"), path + "2"} {
		write(to, db)
		write(to+"-wal", wal[:(saved+len(wal))/2])
	}
	succeed(t, errors.Join(w.Close(), needsItsJournal(path+"2")))

	w, err = store.Open(filepath.Join(set, "closed.db"), o)
	succeed(t, err)
	for _, text := range voyage {
		succeed(t, play(t, w, text))
	}
	succeed(t, w.Close())
}

// needsItsJournal makes sure that a killed world puts recovery to the test.
func needsItsJournal(path string) error {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	defer conn.Close()
	var blobs []int
	if err := conn.Select(&blobs, "SELECT count(*) FROM ecs_journal GROUP BY component HAVING count(*) > 1"); err != nil || len(blobs) == 2 {
		return err
	}
	return fmt.Errorf("%d hot components have an image and deltas, and 2 should", len(blobs))
}
