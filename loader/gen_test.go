package loader_test

import (
	"flag"
	"go/format"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var update = flag.Bool("update", false, "write awkward_gen_test.go again")

func awkward(t *testing.T) *schema.Schema {
	game, err := loader.Load(os.DirFS("../testdata/loader/awkward"))
	if err != nil {
		t.Fatal(err)
	}
	return game.Schema
}

// The generated file is part of this test package, so that it is compiled and vetted with it.
func TestGeneratedCodeIsCurrent(t *testing.T) {
	const path = "awkward_gen_test.go"
	code, err := loader.Generate(awkward(t), "loader_test")
	if err == nil && *update {
		err = os.WriteFile(path, code, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	formatted, _ := format.Source(saved) // also makes CRLF plain
	if diff := cmp.Diff(string(formatted), string(code)); diff != "" {
		t.Errorf("run the test with -update if this is meant:\n%s", diff)
	}
}

func TestGeneratedCodeBinds(t *testing.T) {
	w, err := store.Open(store.Memory, store.Options{Schema: awkward(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	tables, err := BindTables(w)
	if err != nil {
		t.Fatal(err)
	}
	var got []any
	err = w.Update(func(tx *store.Tx) error {
		h := tx.Spawn()
		_, err := tx.Exec("INSERT INTO every_type(handle, owner) VALUES (1, 1); INSERT INTO tables(handle) VALUES (1); INSERT INTO 港(handle) VALUES (1)")
		every, _ := tables.EveryType.Get(tx, h)
		harbour, _ := tables.X港.Get(tx, h)
		got = []any{every, tables.Tables.Get(tx, h), harbour, every.Mood.String(), EveryTypeMoodPanic.String()}
		return err
	})
	want := []any{
		EveryType{true, -1, 2, 0.5, 0.25, "'); DROP TABLE entity; --", "\x00\xff", EveryTypeMoodAB_2, schema.Vec2{X: 1, Y: 2}, schema.Vec3{X: 3, Y: 4, Z: 5}, 1},
		[]Tables_2{{Type: 7}}, EveryType_2{8, 9}, "a_b", `"); panic("`,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestGenerateRefusesWhatWouldNotBind(t *testing.T) {
	type Route struct{ Stops []int }
	s, err := schema.New(schema.Of[Route](schema.Transient))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := loader.Generate(s, "main"); err == nil || !strings.Contains(err.Error(), "route") {
		t.Errorf("got %v", err)
	}
}

func TestGeneratedListsBind(t *testing.T) {
	w, err := store.Open(store.Memory, store.Options{Schema: awkward(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	var got EveryList
	err = w.Update(func(tx *store.Tx) error {
		h := tx.Spawn()
		tx.Entity(h).Set("every_list", nil)
		got, _ = store.MustBind[EveryList](w).Get(tx, h)
		return nil
	})
	want := EveryList{Moods: schema.ListOf(EveryListMoodsWild, EveryListMoodsCalm), Path: schema.ListOf(schema.Vec2{X: 1, Y: 2})}
	if err != nil || got != want {
		t.Errorf("got %v, %v", got, err)
	}
}
