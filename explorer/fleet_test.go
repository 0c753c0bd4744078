package explorer

import (
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// openFleet returns the loop of a small game, whose world the SQL fills. It has no subsystems.
func openFleet(t *testing.T, setup string) *subsystems.Loop {
	t.Helper()
	options := fleetOptions(t, setup)
	options.KeepTicks = 10
	w, err := store.Open(store.Memory, options)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return subsystems.NewLoop(w, subsystems.Options{})
}

func fleetOptions(t *testing.T, setup string) store.Options {
	t.Helper()
	s, err := schema.New(
		schema.Component{Name: "ship", Fields: []schema.Field{
			{Name: "engine", Type: schema.TypeEnum, Values: []string{"stop", "ahead", "astern"}},
			{Name: "side", Type: schema.TypeEnum, Values: []string{"neutral", "red", "blue", "green", "pink"}},
			{Name: "name", Type: schema.TypeString},
			{Name: "escorts", Type: schema.TypeRef},
			{Name: "launched", Type: schema.TypeInt},
		}},
		schema.Component{Name: "gun", Required: []string{"crew"}, Fields: []schema.Field{{Name: "shells", Type: schema.TypeInt, Min: "0"}}},
		schema.Component{Name: "crew", Fields: []schema.Field{{Name: "hands", Type: schema.TypeInt, Default: 12}}},
		schema.Component{Name: "voyage", Fields: []schema.Field{
			{Name: "marks", Type: schema.TypeList, Of: schema.TypeVec2},
			{Name: "drops", Type: schema.TypeTemplate},
		}},
		schema.Component{Name: "cargo", Multiple: true, Fields: []schema.Field{{Name: "crates", Type: schema.TypeInt}}},
	)
	must(t, err)
	s, err = s.WithTemplates(
		schema.Template{Name: "sloop", Parts: []schema.Part{{Component: "ship"}}},
		schema.Template{Name: "rock"},
	)
	must(t, err)
	return store.Options{Schema: s, Init: func(tx *store.Tx) error {
		_, err := tx.Exec(setup)
		return err
	}}
}

// threeSloops are at (1, 0), (2, 0) and (3, 0).
const threeSloops = "INSERT INTO entity(template, x) VALUES ('sloop', 1), ('sloop', 2), ('sloop', 3);"

// upTo starts a statement in which the table n counts from 1.
func upTo(last string) string {
	return "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " + last + ") "
}

func write(t *testing.T, w *store.World, sql string) {
	t.Helper()
	must(t, w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec(sql)
		return err
	}))
}

// expect fails the test unless a query gives that value.
func expect[T comparable](t *testing.T, w *store.World, sql string, want T) {
	t.Helper()
	if got := get[T](t, w, sql); got != want {
		t.Errorf("%s gives %#v, want %#v", sql, got, want)
	}
}
