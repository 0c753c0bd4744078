package loader

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// importInto commits its transaction even if the import fails.
func importInto(t testing.TB, w *store.World, fsys fs.FS, o ImportOptions) (done Imported, err error) {
	t.Helper()
	check(t, w.Update(func(tx *store.Tx) error {
		done, err = Import(tx, fsys, o)
		return nil
	}))
	return done, err
}

const owners = "SELECT handle || '>' || coalesce(owner, '') FROM flag ORDER BY handle"

func TestImportNumbering(t *testing.T) {
	pair := func(a, b string) files {
		return files{
			"a.gameobjects":   "- {handle: " + a + ", components: [flag: {owner: " + b + "}]}\n- components: [flag: {owner: 7}]",
			"z/b.GameObjects": "- {handle: " + b + ", components: [flag: {owner: " + a + "}]}",
		}
	}
	for name, c := range map[string]struct {
		files     files
		numbering Numbering
		want      Imported
		owners    []string
	}{
		"new":        {pair("30", "20"), Keep, Imported{Entities: []schema.Handle{30, 31, 20}, Handles: map[schema.Handle]schema.Handle{30: 30, 20: 20}}, []string{"20>30", "30>20", "31>7"}},
		"restored":   {pair("8", "1"), Restore, Imported{Entities: []schema.Handle{8, 20, 1}, Handles: map[schema.Handle]schema.Handle{8: 8, 1: 1}}, []string{"1>8", "8>1", "20>7"}},
		"renumbered": {pair("9", "20"), Renumber, Imported{Entities: []schema.Handle{20, 21, 22}, Handles: map[schema.Handle]schema.Handle{9: 20, 20: 22}}, []string{"20>22", "21>7", "22>20"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := build(t, harbour.fs())
			exec(t, w, "DELETE FROM flag")
			got := must(importInto(t, w, c.files.fs(), ImportOptions{Numbering: c.numbering}))(t)
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
			wantRows(t, w, owners, c.owners...)
		})
	}
}

func TestAFailedImportLeavesNoTrace(t *testing.T) {
	w := build(t, harbour.with(files{
		"z.components":  "- {name: sun, singleton: true, fields: []}\n- {name: id, fields: [{name: n, type: int, unique: true}]}",
		"z.gameobjects": "- {handle: 10, components: [sun, id: 1]}",
	}).fs())
	before := summarize(t, w)
	for _, c := range []struct {
		object  string
		options ImportOptions
		cause   error
		want    string
	}{
		{"handle: 7", ImportOptions{}, store.ErrExists, "a.gameobjects:2:3: entity 7 is alive"},
		{"handle: 7", ImportOptions{Numbering: Restore}, store.ErrExists, "a.gameobjects:2:3: entity 7 is alive"},
		{"handle: 19", ImportOptions{}, store.ErrExists, "a.gameobjects:2:3: *next one, 20*--restore"},
		{"components: [sun]", ImportOptions{}, store.ErrSingleton, "a.gameobjects:2:3: *sun"},
		{"components: [id: 1]", ImportOptions{}, store.ErrUnique, "a.gameobjects:2:3: *id.n"},
		{"components: [flag: {owner: 8}]", ImportOptions{Numbering: Restore}, nil, "a.gameobjects:2:23: flag.owner is 8*--apply-on-delete"},
		{"components: [flag: {owner: 20}]", ImportOptions{ApplyOnDelete: true}, nil, "a.gameobjects:2:23: flag.owner is 20, but nothing"},
		{"handle: 9007199254740992", ImportOptions{}, store.ErrValue, "a.gameobjects:1:3: *cannot be a handle"},
		{"template: raft", ImportOptions{}, nil, `a.gameobjects:2:3: there is no template "raft"`},
		{"{}", ImportOptions{Paths: []string{".", "gone"}}, fs.ErrNotExist, "gone: "},
		{"{}", ImportOptions{Paths: []string{".", "notes"}}, nil, "notes: the folder has no .gameobjects"},
		{"{}", ImportOptions{Paths: []string{".", "notes/a.template"}}, nil, "notes/a.template: only objects"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := importInto(t, w, files{"a.gameobjects": "- template: ship\n- " + c.object, "notes/a.template": ""}.fs(), c.options)
			faults, _ := errors.AsType[Faults](err)
			if wantFaults(t, faults, c.want); c.cause != nil && !errors.Is(err, c.cause) || faults == nil {
				t.Errorf("%v does not wrap %v", err, c.cause)
			}
			if diff := cmp.Diff(before, summarize(t, w)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestParkingALevel(t *testing.T) {
	w, dir := build(t, harbour.fs()), t.TempDir()
	before := summarize(t, w)
	park := func(where store.Condition) {
		check(t, w.Update(func(tx *store.Tx) error {
			_, err := Export(tx, dir, ExportOptions{Where: where})
			for h := range tx.Entities(where) {
				tx.Despawn(h)
			}
			return err
		}))
	}
	for _, where := range []store.Condition{store.With(must(w.Component("turret"))(t)), store.Only(99), {}} {
		park(where)
		must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Restore}))(t)
		if diff := cmp.Diff(before, summarize(t, w)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestImportWarnsOfMigrationsSinceTheExport(t *testing.T) {
	game, dir := withMigrations(t, "SELECT 1;"), t.TempDir()
	w := build(t, game.fs())
	must(exportTo(w, dir, store.Condition{}))(t)
	wantFaults(t, must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Renumber}))(t).Warnings)
	w = build(t, game.with(files{"migrations/00003_double.sql": "-- +goose Up\nUPDATE hull SET maxPlates = maxPlates * 2;"}).fs())
	wantFaults(t, must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Renumber}))(t).Warnings,
		"ecsql.yaml:5:1: warning: the world has had 00003_double.sql since")
}

func TestImportAppliesOnDelete(t *testing.T) {
	w := build(t, harbour.with(files{"z.components": "- {name: tow, fields: [{name: by, type: ref, on_delete: despawn}]}"}).fs())
	parked := files{"a.gameobjects": "- {handle: 1, components: [tow: 8]}\n- {handle: 2, components: [flag: {owner: 8}]}\n- {handle: 3, components: [flag: {owner: 9}]}"}
	got := must(importInto(t, w, parked.fs(), ImportOptions{Numbering: Restore, ApplyOnDelete: true}))(t)
	if diff := cmp.Diff(Imported{Entities: []schema.Handle{2, 3}, Handles: map[schema.Handle]schema.Handle{2: 2, 3: 3}}, got); diff != "" {
		t.Error(diff)
	}
	wantRows(t, w, owners, "2>", "3>9", "7>9", "9>")
	wantRows(t, w, "SELECT count(*) FROM entity", "4")
}
