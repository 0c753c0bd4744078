package loader

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type (
	Mana struct {
		Points int64 `ecs:"default=5"`
	}
	Sprite struct {
		File  string
		Image *strings.Builder
	}
)

var mixed = files{
	"a.components":    "- {name: sprite, storage: transient, fields: [{name: file, type: string}, {name: image, type: go}]}",
	"wizard.template": "components: [mana: 9, sprite: hat.png]",
	"a.gameobjects":   "- template: wizard\n- components: [mana]",
}

func loadMixed(t *testing.T, game files) *Game {
	return must(LoadWith(game.fs(), LoadOptions{Components: []schema.Component{schema.Of[Mana](), schema.Of[Sprite](schema.Transient)}}))(t)
}

func TestFilesUseComponentsFromGo(t *testing.T) {
	g := loadMixed(t, mixed)
	w := open(t, store.Options{Schema: g.Schema, Init: g.Populate})
	wantRows(t, w, "SELECT points FROM mana ORDER BY handle", "9", "5")
	check(t, w.View(func(tx *store.Tx) error {
		if got, _ := store.MustBind[Sprite](w).Get(tx, 1); got != (Sprite{File: "hat.png"}) {
			t.Errorf("the sprite is %v", got)
		}
		return nil
	}))
	roundTrip(t, w)

	_, err := LoadWith(mixed.with(files{"b.components": "- {name: mana, fields: [{name: points, type: int, default: 1}]}"}).fs(), LoadOptions{Components: []schema.Component{schema.Of[Mana]()}})
	faults, _ := errors.AsType[Faults](err)
	wantFaults(t, faults, `b.components:1:4: component "mana" is declared twice, here and in Go`)
}

func TestAProgramWithoutTheGoTypesKeepsTheirComponents(t *testing.T) {
	full := loadMixed(t, mixed).Schema
	baseline := func(s *schema.Schema) files {
		dir := t.TempDir()
		must(migrations.New(filepath.Join(dir, "migrations"), "baseline", migrations.Options{Schema: s}))(t)
		return readFolder(t, dir)
	}
	wantFaults(t, must(Check(mixed.fs(), CheckOptions{stored: full}))(t))

	game := mixed.with(baseline(full))
	wantFaults(t, must(Check(game.fs(), CheckOptions{}))(t))
	wantRows(t, build(t, game.fs()), "SELECT points FROM mana ORDER BY handle", "9", "5")
	code := string(must(Generate(mustLoad(t, game).Schema, "game"))(t))
	if strings.Contains(code, "Mana") || !strings.Contains(code, "Image any") {
		t.Errorf("the generated code is\n%s", code)
	}
	wantFaults(t, must(Check(game.fs(), CheckOptions{Components: []schema.Component{}}))(t), `a.gameobjects:2:16: *no component "mana"`, "migrations: *mana is dropped", `wizard.template:1:14: *no component "mana"`)

	// A migration that does not say where its components were declared needs a line that does.
	unmarked := baseline(must(schema.New(schema.Of[Mana](), schema.Of[Sprite](schema.Transient)))(t))
	stub := mixed.with(files{"b.components": "- {name: mana, in_go: true}"})
	wantFaults(t, must(Check(stub.with(unmarked).fs(), CheckOptions{}))(t))
	wantFaults(t, faultsOf(stub), "b.components:1:4: mana is declared in Go, but")
	loadMixed(t, stub)
}
