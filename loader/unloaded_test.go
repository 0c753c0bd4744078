package loader

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func wantBuilt(t *testing.T, game files, want summary) {
	t.Helper()
	scratch := t.TempDir()
	check(t, mustLoad(t, game).Build(scratch, func(w *store.World) error {
		if diff := cmp.Diff(want, summarize(t, w)); diff != "" {
			t.Error(diff)
		}
		return nil
	}))
	if left := must(os.ReadDir(scratch))(t); len(left) > 0 {
		t.Errorf("the build left %v", left)
	}
}

var post = files{
	"a.components": `- {name: account, fields: [{name: name, type: string, unique: true}, {name: friend, type: ref}]}
- {name: carried, fields: [{name: by, type: ref, on_delete: despawn}]}
- {name: letter, multiple: true, fields: [{name: sender, type: ref}]}
- {name: session, storage: transient, singleton: true, required: letter, fields: []}`,
	"bag.template":    "components: [position: none]",
	"player.template": "components: [account: !unset , letter, session]\nchildren: [{template: bag, ref: carried.by}]",
}

func TestUnloadedEntitiesAreUnloadedAfterABuild(t *testing.T) {
	const players = batchSize/2 + 100 // With their bags, they take two batches.
	w := open(t, store.Options{Schema: mustLoad(t, post).Schema, Init: func(tx *store.Tx) error {
		var all []store.Handle
		for range players {
			all = append(all, tx.SpawnFrom("player"))
		}
		for i, h := range all {
			e := tx.Entity(h)
			e.Set("account", schema.Values{"name": fmt.Sprint("p", i), "friend": all[players-1-i]})
			e.SetList("letter", []schema.Values{{"sender": all[0]}, {"sender": all[players-1]}}[:2-i%3])
		}
		tx.Unload(all[1:]...)
		tx.Load(all[1] + 1)
		return nil
	}})
	exported := export(t, w)
	if want := "- handle: 5\n  template: player\n  unloaded: true\n"; !strings.Contains(exported["objects/unloaded-00001.gameobjects"], want) {
		t.Errorf("the export has no %q", want)
	}
	if kept := len(mustLoad(t, exported).objects.objects); kept != 3 {
		t.Errorf("%d objects are in memory", kept)
	}
	wantBuilt(t, exported, summarize(t, w))
	wantFaults(t, must(exportTo(w, t.TempDir(), store.Only(2)))(t).Warnings, "objects: warning: *unloaded entities", "objects: warning: carried.by leads out")
}

func TestObjectsMaySayThatTheyAreUnloaded(t *testing.T) {
	game := post.with(files{"a.gameobjects": `- {name: ann, template: player, unloaded: yes, components: [account: {name: ann}]}
- {handle: 9, unloaded: true, components: [account: {name: bob, friend: ann}]}
- components: [letter: 9]`})
	w := build(t, game.fs())
	want := summarize(t, w)
	if diff := cmp.Diff(map[store.Handle]residence.Kind{9: residence.UnloadedAlone, 10: residence.UnloadedAlone, 12: residence.UnloadedAlong}, want.Unloaded); diff != "" {
		t.Error(diff)
	}
	wantBuilt(t, game, want)

	other := build(t, post.fs())
	must(importInto(t, other, export(t, w).fs(), ImportOptions{}))(t)
	if diff := cmp.Diff(want, summarize(t, other)); diff != "" {
		t.Error(diff)
	}

	for object, fault := range map[string]string{
		"{handle: 9}": "1:4: handle 9 is used twice",
		"{handle: 1, unloaded: true, components: [letter: 8]}":            "1:4: letter.sender is 8, but nothing has that handle",
		"{handle: 1, unloaded: true, components: [account: {name: ann}]}": "1:4: *account.name",
		"{unloaded: maybe}": "1:14: unloaded:",
	} {
		wantFaults(t, must(Check(game.with(files{"b.gameobjects": "- " + object}).fs(), CheckOptions{}))(t), "b.gameobjects:"+fault)
	}
}

// A reader sees one version of the unloaded entities only for a few seconds, unless it is reading them.
func TestASlowExportBesideARunningGameHasItsUnloadedEntities(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "world.db")
		game := must(store.Open(path, store.Options{Schema: mustLoad(t, post).Schema, Init: func(tx *store.Tx) error {
			tx.Spawn()
			tx.Unload(tx.Spawn())
			return nil
		}}))(t)
		defer game.Close()
		reader := must(store.Open(path, store.Options{ReadOnly: true}))(t)
		defer reader.Close()

		play := func(string, int64, int64) {
			time.Sleep(time.Minute)
			if err := game.Update(func(tx *store.Tx) error { tx.Despawn(2); return nil }); err != nil {
				t.Error(err)
			}
		}
		var done Exported
		err := reader.View(func(tx *store.Tx) (err error) {
			done, err = Export(tx, t.TempDir(), ExportOptions{Progress: play})
			return err
		})
		if err != nil || done.Entities != 2 {
			t.Errorf("got %d entities and %v, want 2", done.Entities, err)
		}
	})
}
