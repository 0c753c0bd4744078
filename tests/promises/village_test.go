package promises_test

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// The village uses all that the second release began to store. testdata/village has its game and two mods, and in
// saved.zip what that release wrote when it played them. None of it may ever change.
const (
	villageFolder  = "testdata/village"
	villageArchive = villageFolder + "/saved.zip"
	villageDigest  = "v1-31a3b014623c1270022cc95ae4ee2928"
)

var villageFacts = map[string]string{
	`SELECT group_concat(concat_ws(':', handle, template), ' ' ORDER BY handle) FROM entity`:          "1:peasant 3:anvil 5 6 7:bag",
	`SELECT group_concat(concat_ws(':', handle, template), ' ' ORDER BY handle) FROM unloaded.entity`: "2:peasant 4 8:bag",

	`SELECT group_concat(concat_ws(':', handle, name, league, points), ' ' ORDER BY points) FROM villager`:          "6:Dee:guild:0 1:Ann:white:7",
	`SELECT group_concat(concat_ws(':', handle, name, league, points), ' ' ORDER BY points) FROM unloaded.villager`: "2:Bob:blue:3 4:Cy:red:9",
	`SELECT handle FROM villager WHERE league = 'white' ORDER BY points DESC LIMIT 1`:                               "1",

	`SELECT concat_ws(' ', handle, level, points, degrees, x, y) FROM vigour JOIN mana USING (handle) JOIN chill USING (handle) JOIN position USING (handle)`: "1 0.0 8 7 1.0 2.0",
	`SELECT concat_ws(' ', handle, level, points, degrees) FROM unloaded.vigour JOIN unloaded.mana USING (handle) JOIN unloaded.chill USING (handle)`:         "2 40.0 8 7",

	`SELECT concat_ws(' ', flags, bigs, smalls, fines, coarses) FROM memory`: `[true,false] [9007199254740993,-1] [-2147483648] [0.1] [0.5]`,
	`SELECT concat_ws(' ', words, moods, wishes, heir) FROM memory`:          `["é","a, \"b\""] ["wild","calm"] ["anvil","bag"] peasant`,
	`SELECT concat_ws(' ', steps, peaks) FROM memory`:                        `[[5.0,5.0]] [[1.0,2.0,3.0]]`,

	`SELECT group_concat(concat_ws(':', handle, weight, label, "by"), ' ' ORDER BY handle) FROM ware LEFT JOIN carried USING (handle)`: "3:1250.5:Anvil; heavy:1 6:1.0: 7:0.25:own:1",
	`SELECT concat_ws(' ', handle, keeper, (SELECT name FROM realm)) FROM stall`:                                                       "6 1 Hope",
}

var villageRules = map[string]error{
	`UPDATE villager SET name = 'Cy' WHERE handle = 1`: store.ErrUnique,
	`UPDATE memory SET heir = 'nobody'`:                store.ErrValue,
	`DELETE FROM vigour`:                               store.ErrRequired,
}

type Mana struct {
	Points int `ecs:"default=5"`
}

type award struct{ Points int }

func villageGame(t *testing.T, mods ...string) (*loader.Game, store.Options) {
	o := loader.LoadOptions{Components: []schema.Component{schema.Of[Mana]()}}
	for _, name := range mods {
		o.Mods = append(o.Mods, loader.Mod{Name: name, FS: os.DirFS(filepath.Join(villageFolder, name))})
	}
	game, err := loader.LoadWith(os.DirFS(filepath.Join(villageFolder, "game")), o)
	succeed(t, err)
	return game, store.Options{Schema: game.Schema, Migrations: game.Migrations}
}

func villageLoop(t *testing.T, w *store.World, game *loader.Game) *subsystems.Loop {
	command := subsystems.NewCommand("award", func(t *subsystems.Tick, by store.Handle, a award) (struct{}, error) {
		t.Entity(by).Set("villager", schema.Values{"points": a.Points, "league": "white"})
		return struct{}{}, nil
	})
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 2})
	succeed(t, loop.Add(command.Durable(), subsystems.SQL("tire", game.Subsystems[0].Text)))
	return loop
}

// open returns a world that is closed at the test's end, if not before.
func open(t *testing.T, path string, o store.Options) *store.World {
	t.Helper()
	w, err := store.Open(path, o)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, w.Close()) })
	return w
}

func answers(t *testing.T, w *store.World, facts map[string]string) {
	t.Helper()
	succeed(t, w.View(func(tx *store.Tx) error {
		for query, want := range facts {
			var got string
			succeed(t, tx.Get(&got, query))
			equal(t, query, want, got)
		}
		return nil
	}))
}

func isTheVillage(t *testing.T, w *store.World) {
	t.Helper()
	answers(t, w, villageFacts)
	equal(t, "mods", []schema.Mod{{Name: "fair", Absent: true}, {Name: "frost"}}, w.Schema().Mods())
	succeed(t, w.View(func(tx *store.Tx) error {
		equal(t, "digest", villageDigest, tx.Digest())
		equal(t, "Bob", residence.UnloadedAlone, door.Open(tx.Entity(2)).Residence())
		equal(t, "Bob's bag", residence.UnloadedAlong, door.Open(tx.Entity(8)).Residence())
		return nil
	}))
}

func hasTheVillagesPast(t *testing.T, w *store.World) {
	t.Helper()
	answers(t, w, map[string]string{
		`SELECT concat_ws(' ', tick, cause, actor, before, after) FROM ecs_history WHERE handle = 1 AND field = 'points'`: "2 award 1 0 7",
		`SELECT concat_ws(' ', tick, cause, before, after) FROM ecs_history WHERE handle = 2 AND field = 'status'`:        "2 leave loaded unloaded",
		`SELECT group_concat(cause || ':' || after, ' ' ORDER BY version) FROM ecs_history WHERE component = 'realm'`:     "update:Folly rewind:Hope",
	})
	past, err := w.At(store.AtTick(1))
	succeed(t, err)
	defer past.Close()
	var got string
	succeed(t, past.View(func(tx *store.Tx) error {
		return tx.Get(&got, `SELECT group_concat(name || points, ' ' ORDER BY name) || (SELECT steps FROM memory) FROM villager`)
	}))
	equal(t, "tick 1", "Ann0 Bob3 Dee0[[0.0,5.0],[5.0,5.0]]", got)
}

func playOnInTheVillage(t *testing.T, w *store.World) {
	for text, rule := range villageRules {
		if err := play(t, w, text); !errors.Is(err, rule) {
			t.Errorf("%s gave %v, not %v", text, err, rule)
		}
	}
	succeed(t, play(t, w, `INSERT INTO ecs_load (handle) VALUES (2); UPDATE vigour SET level = level + 70;
		DELETE FROM entity WHERE handle = 1; INSERT INTO entity (template) VALUES ('peasant')`))
	answers(t, w, map[string]string{
		`SELECT group_concat(handle || ':' || level, ' ' ORDER BY handle) FROM vigour`: "2:100.0 9:100.0",
		`SELECT group_concat(handle || ':' || "by", ' ' ORDER BY handle) FROM carried`: "8:2 10:9",
		`SELECT quote(keeper) FROM stall`:                                              "NULL",
	})
}

func checkVillageSave(t *testing.T, path string, o store.Options) {
	succeed(t, errors.Join(store.Check(path)...))
	summary, err := store.Peek(path)
	succeed(t, err)
	equal(t, "singletons", map[string]schema.Values{"realm": {"name": "Hope"}}, summary.Singletons)
	for _, o.ReadOnly = range []bool{true, false, false} { // the last after recovery
		w := open(t, path, o)
		isTheVillage(t, w)
		hasTheVillagesPast(t, w)
		equal(t, "counters", store.Counters{Version: 8, Tick: 4, Seed: 11, NextHandle: 9}, w.Stats().Counters)
		succeed(t, w.Close())
	}
	playOnInTheVillage(t, open(t, path, o))
}

// checkVillage reads copies of all that is in an archive.
func checkVillage(t *testing.T, archive string) {
	game, asGame := villageGame(t, "frost")
	start := func(t *testing.T, dir string) *store.World {
		o := asGame
		o.From = filepath.Join(dir, "start.db")
		return open(t, store.Memory, o)
	}
	run := func(name string, check func(t *testing.T, dir string)) {
		t.Run(name, func(t *testing.T) { check(t, unzip(t, archive)) })
	}
	for _, name := range []string{"closed.db", "killed.db"} {
		run(name+" as it describes itself", func(t *testing.T, dir string) { checkVillageSave(t, filepath.Join(dir, name), store.Options{}) })
		run(name+" with its game", func(t *testing.T, dir string) { checkVillageSave(t, filepath.Join(dir, name), asGame) })
		run(name+" replayed", func(t *testing.T, dir string) {
			w := start(t, dir)
			_, err := subsystems.Replay(t.Context(), villageLoop(t, w, game), filepath.Join(dir, name))
			succeed(t, err)
			isTheVillage(t, w)
		})
	}
	run("patch", func(t *testing.T, dir string) {
		var p store.Patch
		succeed(t, p.UnmarshalBinary(readFile(t, filepath.Join(dir, "played.patch"))))
		w := start(t, dir)
		succeed(t, w.Update(func(tx *store.Tx) error { return tx.Apply(&p) }))
		isTheVillage(t, w)
	})
	run("export", func(t *testing.T, dir string) {
		export := filepath.Join(dir, "export")
		succeed(t, os.CopyFS(filepath.Join(export, "migrations"), game.Migrations))
		exported, err := loader.Load(os.DirFS(export))
		succeed(t, err)
		w := open(t, store.Memory, store.Options{Schema: exported.Schema, Migrations: exported.Migrations, Init: exported.Populate})
		isTheVillage(t, w)
		playOnInTheVillage(t, w)
	})
}

func unzip(t *testing.T, archive string) (dir string) {
	r, err := zip.OpenReader(archive)
	succeed(t, err)
	dir = t.TempDir()
	succeed(t, errors.Join(os.CopyFS(dir, r), r.Close()))
	return dir
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	succeed(t, err)
	return data
}

func TestTheSavedVillageStillOpens(t *testing.T) { checkVillage(t, villageArchive) }
