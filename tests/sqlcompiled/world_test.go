package sqlcompiled

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func components() []schema.Component {
	return []schema.Component{
		{Name: "velocity", Storage: schema.Hot, Fields: []schema.Field{{Name: "velocity", Type: schema.TypeVec2}}},
		{Name: "unit", Indexes: [][]string{{"side", "hp"}}, Fields: []schema.Field{
			{Name: "level", Type: schema.TypeInt, Index: true, Default: 3},
			{Name: "hp", Type: schema.TypeInt, Min: "-1000"},
			{Name: "speed", Type: schema.TypeFloat},
			{Name: "ratio", Type: schema.TypeFloat32},
			{Name: "small", Type: schema.TypeInt32},
			{Name: "ready", Type: schema.TypeBool},
			{Name: "side", Type: schema.TypeEnum, Values: []string{"red", "blue", "Green"}},
			{Name: "name", Type: schema.TypeString},
			{Name: "target", Type: schema.TypeRef},
		}},
		{Name: "group", Fields: []schema.Field{
			{Name: "big", Type: schema.TypeInt},
			{Name: "wild", Type: schema.TypeFloat},
			{Name: "score", Type: schema.TypeInt, Index: true},
			{Name: "mass", Type: schema.TypeFloat, Index: true},
			{Name: "title", Type: schema.TypeString, Index: true},
			{Name: "leader", Type: schema.TypeRef, OnDelete: schema.Remove},
		}},
		{Name: "cargo", Multiple: true, Fields: []schema.Field{
			{Name: "item", Type: schema.TypeString, Index: true},
			{Name: "amount", Type: schema.TypeInt, Default: 1},
			{Name: "weight", Type: schema.TypeFloat},
			{Name: "owner", Type: schema.TypeRef},
		}},
		{Name: "weather", Singleton: true, Fields: []schema.Field{{Name: "rain", Type: schema.TypeFloat}, {Name: "day", Type: schema.TypeInt}}},
		{Name: "frozen", Storage: schema.Transient},
	}
}

const extras = `-- +goose Up
CREATE TABLE price (level INTEGER PRIMARY KEY, gold REAL, tier TEXT);
CREATE INDEX price_tier ON price (tier);
INSERT INTO price VALUES (5, 0.1, 'red'), (0, 2.5, 'b'), (2, NULL, 'red'), (3, 1e10, NULL), (1, 0.7, 'a'), (7, 3, 'blue');
CREATE TABLE bonus (side TEXT, factor NUMERIC, rank INT);
INSERT INTO bonus VALUES ('red', 1.5, 2), ('blue', 2, 1), ('a', NULL, 2), ('Green', -0.25, 0), ('b', 3, 4);
CREATE TABLE ladder (rank INT, name TEXT, PRIMARY KEY (rank DESC, name)) WITHOUT ROWID;
INSERT INTO ladder VALUES (1, 'a'), (1, 'b'), (2, 'c');
CREATE TABLE road (start INT, finish INT, toll INT, PRIMARY KEY (start, finish)) WITHOUT ROWID;
CREATE INDEX road_toll ON road (toll);
INSERT INTO road VALUES (1, 1, 5), (1, 2, 4), (2, 1, 5), (2, 3, 1), (0, 7, 4);
CREATE TABLE vacant (level INTEGER, gold REAL);
CREATE VIEW mover AS SELECT handle, position.x AS px, velocity.x + velocity.y AS drift FROM position JOIN velocity USING (handle);
CREATE VIEW load(handle, total, pieces) AS SELECT handle, sum(weight), count(*) FROM cargo GROUP BY handle;
`

// gameOptions are those of a world with views, lookup tables and a template.
func gameOptions(t testing.TB) store.Options {
	s, err := schema.New(components()...)
	must(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "pawn", Parts: []schema.Part{{Component: "unit"}, {Component: "position"}}})
	must(t, err)
	dir := t.TempDir()
	_, err = migrations.New(dir, "first", migrations.Options{Schema: s})
	must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "00002_extras.sql"), []byte(extras), 0o666)))
	return store.Options{Schema: s, Migrations: os.DirFS(dir), TreeCapacity: 4, Seed: 7}
}

// open returns the world of a seed. It has several pages, with holes, and its newest entities are in the lowest slots.
func open(t testing.TB, o store.Options, seed uint64) *store.World {
	w, err := store.Open(store.Memory, o)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	dense := isDense(seed)
	must(t, w.Update(func(tx *store.Tx) error {
		tx.SpawnMany(700, "")
		_, err := tx.Exec("DELETE FROM entity WHERE noise(handle, ?) > 0.08 AND NOT (? AND handle BETWEEN 250 AND 520)", seed, dense)
		return err
	}))
	must(t, w.Update(func(tx *store.Tx) error {
		tx.SpawnMany(12, "pawn")
		var handles []int64
		must(t, tx.Select(&handles, "SELECT handle FROM entity"))
		must(t, tx.Select(&[]int{}, "DELETE FROM unit; DELETE FROM position"))
		for _, h := range handles {
			d.populate(t, tx, h, handles, dense)
		}
		_, err := tx.Exec("INSERT INTO weather VALUES (?, 0.3, 4)", handles[3])
		return err
	}))
	return w
}

// isDense reports whether a world has a full page too.
func isDense(seed uint64) bool { return seed%8 == 0 }

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

var words = []string{"a", "b", "red", "blue", "Green", "", "é", "it's", "10"}

// float is often a tie, and mostly needs all its bits.
func (d dice) float() float64 {
	if d.oneIn(3) {
		return float64(d.IntN(9)-3) / 2
	}
	return d.NormFloat64() * 10
}

func (d dice) populate(t testing.TB, tx *store.Tx, h int64, handles []int64, dense bool) {
	insert := func(table string, values ...any) {
		marks := "?"
		for range values {
			marks += ", ?"
		}
		_, err := tx.Exec(fmt.Sprintf("INSERT INTO %q VALUES (%s)", table, marks), append([]any{h}, values...)...)
		must(t, err)
	}
	ref := func() any { return pick[any](d, nil, pick(d, handles...), pick(d, handles[:5]...)) }
	if dense || !d.oneIn(8) {
		insert("position", d.float(), d.float(), d.IntN(2))
	}
	if dense || !d.oneIn(3) {
		insert("velocity", d.float(), pick(d, 0, d.float()))
	}
	if dense || !d.oneIn(4) {
		insert("unit", d.IntN(6), d.IntN(40)-5, d.float(), d.float(), d.IntN(7)-2, d.oneIn(2), pick(d, "red", "blue", "Green"), pick(d, words...), ref())
	}
	if d.oneIn(2) && (!dense || d.oneIn(4)) {
		big, wild := d.Int64N(1<<33), d.float()
		if d.oneIn(12) {
			big = pick[int64](d, math.MaxInt64, math.MinInt64, 1<<53+1, -1<<62)
		}
		if d.oneIn(4) {
			wild = pick(d, 1e308, -1e308, 5e-324, 1e-200, 1e17, 1<<53, 1<<63)
		}
		insert("group", big, wild, d.IntN(12), d.float(), pick(d, words...), ref())
	}
	for instance := range pick(d, 0, 0, 0, 1, 3) {
		insert("cargo", instance, pick(d, words...), d.IntN(5), d.float(), ref())
	}
	if d.oneIn(5) {
		insert("frozen")
	}
}
