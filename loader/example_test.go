package loader_test

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"testing/fstest"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

var campGame = fstest.MapFS{
	"camp.components": {Data: []byte(`
- name: guard
  fields:
    - {name: post, type: ref}`)},
	"tent.template": {Data: []byte(`description: Sleeps two`)},
	"camp.gameobjects": {Data: []byte(`
- {handle: 1, template: tent}
- handle: 2
  components:
    - guard: {post: 1}`)},
	"subsystems/patrol.sql": {Data: []byte(`UPDATE position SET x = x + :dt WHERE handle IN (SELECT handle FROM guard)`)},
}

func openCamp() *store.World {
	game, err := loader.Load(campGame)
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: game.Schema, Migrations: game.Migrations, Init: game.Populate})
	if err != nil {
		log.Fatal(err)
	}
	return w
}

// A game's folder gives a world its declarations and its first entities, and a loop its subsystems.
func Example() {
	game, err := loader.Load(campGame)
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: game.Schema, Migrations: game.Migrations, Init: game.Populate})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 60})
	for _, script := range game.Subsystems {
		if err := loop.Add(subsystems.SQLFile(script.Name, script.Path, script.Text)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(loop.Step(), w.Stats().Tick)
	// Output: <nil> 1
}

func ExampleCheck() {
	faults, err := loader.Check(fstest.MapFS{
		"ship.components":     {Data: []byte("- {name: hull, fields: [{name: plates, type: int, default: 1.5}]}")},
		"subsystems/rust.sql": {Data: []byte("UPDATE hull SET plates = plats - 1")},
	}, loader.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, fault := range faults {
		fmt.Println(fault)
	}
	// Output:
	// ship.components:1:60: hull.plates: "1.5" is not an int
	// subsystems/rust.sql:1:26: no such column: plats; did you mean "plates"?
}

func ExampleGenerate() {
	game, err := loader.Load(campGame)
	if err != nil {
		log.Fatal(err)
	}
	code, err := loader.Generate(game.Schema, "camp")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", regexp.MustCompile(`type Guard [^}]*}`).Find(code))
	// Output:
	// type Guard struct {
	// 	Post schema.Handle
	// }
}

func ExampleLoad() {
	_, err := loader.Load(fstest.MapFS{
		"ship.components": {Data: []byte("- {name: hull, fields: [{name: plates, type: int, default: 20}]}")},
		"barge.template":  {Data: []byte("components:\n  - hull: {plate: 60}")},
	})
	fmt.Println(err)
	// Output: barge.template:2:12: hull has no field "plate"; did you mean "plates"?
}

// A prefab is a file of objects that is imported under new handles, as often as it is needed.
func ExampleImport() {
	w := openCamp()
	defer w.Close()
	err := w.Update(func(tx *store.Tx) error {
		camp, err := loader.Import(tx, campGame, loader.ImportOptions{Paths: []string{"camp.gameobjects"}, Numbering: loader.Renumber})
		if err != nil {
			return err
		}
		guard, _ := tx.Entity(camp.Handles[2]).Get("guard")
		fmt.Println(camp.Handles, guard)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: map[1:3 2:4] map[post:3]
}

// Entities are parked in a folder while nobody needs them, and come back under their own handles.
func ExampleExport() {
	w := openCamp()
	defer w.Close()
	dir, err := os.MkdirTemp("", "parked")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	err = w.Update(func(tx *store.Tx) error {
		parked := store.Only(2)
		if _, err := loader.Export(tx, dir, loader.ExportOptions{Where: parked}); err != nil {
			return err
		}
		for h := range tx.Entities(parked) {
			tx.Despawn(h)
		}
		back, err := loader.Import(tx, os.DirFS(dir), loader.ImportOptions{Numbering: loader.Restore})
		fmt.Println(back.Entities)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [2]
}

func ExampleLoadWith() {
	type Mana struct{ Points int64 }
	type Sprite struct{ Pixels []byte }
	folder := fstest.MapFS{
		"look.components": {Data: []byte(`- {name: sprite, storage: transient, fields: [{name: pixels, type: go}]}`)},
		"wizard.template": {Data: []byte(`components: [mana: {points: 9}, sprite]`)},
	}
	game, err := loader.LoadWith(folder, loader.LoadOptions{
		Components: []schema.Component{schema.Of[Mana](), schema.Of[Sprite](schema.Transient)},
	})
	if err != nil {
		log.Fatal(err)
	}
	wizard, _ := game.Schema.Resolve("wizard")
	fmt.Println(wizard.Parts[0].Component, wizard.Parts[0].Values)
	// Output: mana map[points:9]
}
