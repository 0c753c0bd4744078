//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestComponentsFromGoAreNotTakenForDropped(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "game")
	check(t, os.CopyFS(dir, fstest.MapFS{
		"game.components":      {Data: []byte("- name: customer")},
		"ann.template":         {Data: []byte("components: [customer, purse: {coins: 5}]")},
		"game.gameobjects":     {Data: []byte("- template: ann")},
		"subsystems/wages.sql": {Data: []byte("UPDATE purse SET coins = coins + 1")},
	}))
	game, err := loader.LoadWith(os.DirFS(dir), loader.LoadOptions{Components: []schema.Component{schema.Of[Purse]()}})
	check(t, err)
	save := filepath.Join(t.TempDir(), "world.db")
	w, err := store.Open(save, store.Options{Schema: game.Schema, Init: game.Populate})
	check(t, err)
	check(t, w.Close())

	// Without a migration, only the save knows of them.
	expectFailure(t, "purse", "", "check", dir)
	ecsql(t, "check", dir, "--strict", "--db", save)
	ecsql(t, "run", dir, "--db", save, "--ticks=2")
	ecsql(t, "migrate", "status", dir, "--db", save)
	ecsql(t, "migrate", "new", dir, "baseline", "--db", save)

	// From then on the migration does.
	ecsql(t, "check", dir, "--strict")
	check(t, os.WriteFile(filepath.Join(dir, "more.components"), []byte("- name: thief"), 0o666))
	if out, code := attempt(t, "", "migrate", "new", dir, "thieves"); code != 0 || strings.Contains(out, "purse") {
		t.Errorf("exit code %d\n%s", code, out)
	}
	ecsql(t, "run", dir, "--db", save, "--ticks=2")
	if got := ecsql(t, save, "SELECT coins FROM purse", "--format=csv"); got != "coins\n9\n" {
		t.Errorf("got %q", got)
	}
}
