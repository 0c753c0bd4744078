package loader

import (
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/store"
)

var worlds = flag.Int("worlds", 20, "how many random worlds to export and build")

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, o store.Options) *store.World {
	t.Helper()
	w := must(store.Open(store.Memory, o))(t)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

func build(t testing.TB, fsys fs.FS) *store.World {
	t.Helper()
	g := must(Load(fsys))(t)
	return open(t, store.Options{Schema: g.Schema, Migrations: g.Migrations, Init: g.Populate})
}

func exec(t testing.TB, w *store.World, sql string) {
	t.Helper()
	check(t, w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec(sql)
		return err
	}))
}

// wantRows checks a query of one column.
func wantRows(t testing.TB, w *store.World, query string, want ...string) {
	t.Helper()
	var got []string
	check(t, w.View(func(tx *store.Tx) error { return tx.Select(&got, query) }))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", query, diff)
	}
}

// A summary is all that an export must carry.
type summary struct {
	Digest, Declarations string
	Counters             store.Counters
	Unloaded             map[store.Handle]residence.Kind
}

func summarize(t testing.TB, w *store.World) (s summary) {
	t.Helper()
	check(t, w.View(func(tx *store.Tx) error {
		s = summary{tx.Digest(), string(must(tx.Schema().MarshalJSON())(t)), tx.Counters(), map[store.Handle]residence.Kind{}}
		for e := range tx.UnloadedEntities() {
			s.Unloaded[e.Handle()] = door.Open(e).Residence()
		}
		return nil
	}))
	s.Counters.Version = 0
	return s
}

func exportTo(w *store.World, dir string, where store.Condition) (done Exported, err error) {
	err = w.View(func(tx *store.Tx) (err error) {
		done, err = Export(tx, dir, ExportOptions{Where: where})
		return err
	})
	return done, err
}

func readFolder(t testing.TB, dir string) files {
	t.Helper()
	found, fsys := files{}, os.DirFS(dir)
	check(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = string(must(fs.ReadFile(fsys, name))(t))
		}
		return err
	}))
	return found
}

func export(t testing.TB, w *store.World) files {
	t.Helper()
	dir := t.TempDir()
	wantFaults(t, must(exportTo(w, dir, store.Condition{}))(t).Warnings)
	return readFolder(t, dir)
}

// roundTrip checks that an export builds into the same world, which exports as the same bytes.
func roundTrip(t testing.TB, w *store.World) files {
	t.Helper()
	first := export(t, w)
	wantFaults(t, slices.DeleteFunc(faultsOf(first), func(f Fault) bool { return strings.Contains(f.Message, "differs only in case") }))
	built := build(t, first.fs())
	if diff := cmp.Diff(summarize(t, w), summarize(t, built)) + cmp.Diff(first, export(t, built)); diff != "" {
		t.Error(diff)
	}
	return first
}
