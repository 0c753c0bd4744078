package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type sqlSide uint16

func (sqlSide) Values() []string { return []string{"red", "blue"} }

type sqlShip struct {
	Name    string  `ecs:"unique"`
	Side    sqlSide `ecs:"index"`
	MaxCrew int32   `ecs:"default=10"`
	Crew    int64   `ecs:"default=5,min=0,max=MaxCrew"`
	Draught float32
	Moored  bool
	Seal    schema.Bytes
	Home    schema.Vec2
	Target  schema.Handle
}

func (sqlShip) ComponentName() string { return "ship" }

// sqlFleet is three ships, at 0, 3 and 10 on the x axis. The first has two guns, and the others aim at it.
const sqlFleet = `
	INSERT INTO entity (x, y) VALUES (0, 0), (3, 0), (10, 0);
	INSERT INTO ship (handle, name, side, crew, target) VALUES (1, 'Ark', 'red', 1, NULL), (2, 'Bee', 'blue', 2, 1), (3, 'Cog', 'blue', 3, 1);
	INSERT INTO gun (handle, calibre) VALUES (1, 9), (1, 12)`

func sqlSchema(t testing.TB) *schema.Schema {
	t.Helper()
	ship := schema.Of[sqlShip]()
	ship.Name = "ship"
	s, err := schema.New(
		ship,
		schema.Component{Name: "gun", Multiple: true, Fields: []schema.Field{{Name: "calibre", Type: schema.TypeInt, Default: 6}}},
		schema.Component{Name: "wind", Storage: schema.Hot, Fields: []schema.Field{{Name: "wind", Type: schema.TypeVec2}}},
		schema.Component{Name: "order", Storage: schema.Transient, Fields: []schema.Field{{Name: "group", Type: schema.TypeString}}},
	)
	if err == nil {
		s, err = s.WithTemplates(schema.Template{Name: "raft", Parts: []schema.Part{
			{Component: "gun"}, {Component: "position", Values: schema.Values{"position": schema.Vec3{X: 7, Y: 8, Z: 9}}},
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// An sqlWorld is a world in which every failure ends the test.
type sqlWorld struct {
	*store.World
	t *testing.T
}

func openSQLWorld(t *testing.T, path string, o store.Options) sqlWorld {
	t.Helper()
	if o.Schema == nil {
		o.Schema = sqlSchema(t)
	}
	w, err := store.Open(path, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return sqlWorld{w, t}
}

func newSQLFleet(t *testing.T) sqlWorld {
	t.Helper()
	w := openSQLWorld(t, store.Memory, store.Options{})
	w.exec(sqlFleet)
	return w
}

func sqlExec(text string, args ...any) func(*store.Tx) error {
	return func(tx *store.Tx) error { _, err := tx.Exec(text, args...); return err }
}

func (w sqlWorld) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w sqlWorld) exec(text string, args ...any) {
	w.t.Helper()
	w.must(w.Update(sqlExec(text, args...)))
}

func (w sqlWorld) tick(fn func(*store.Tx) error) error { return w.Tick(context.Background(), 0.25, fn) }

// show prints the result of a text, with a space between values and a semicolon between rows.
func (w sqlWorld) show(tx *store.Tx, text string, args ...any) string {
	w.t.Helper()
	rows, err := tx.Query(text, args...)
	w.must(err)
	var lines []string
	for rows.Next() {
		values, err := rows.SliceScan()
		w.must(err)
		lines = append(lines, strings.TrimSuffix(fmt.Sprintln(values...), "\n"))
	}
	w.must(rows.Err())
	return strings.Join(lines, "; ")
}

func (w sqlWorld) expectIn(tx *store.Tx, want, text string, args ...any) {
	w.t.Helper()
	if got := w.show(tx, text, args...); got != want {
		w.t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
	}
}

// expect runs a text in an Update.
func (w sqlWorld) expect(want, text string, args ...any) {
	w.t.Helper()
	w.must(w.Update(func(tx *store.Tx) error { w.t.Helper(); w.expectIn(tx, want, text, args...); return nil }))
}

func (w sqlWorld) digest() (digest string) {
	w.must(w.View(func(tx *store.Tx) error { digest = tx.Digest(); return nil }))
	return digest
}

// refuses checks that a text fails with the words, and with the sentinel if there is one, and changes nothing.
func (w sqlWorld) refuses(sentinel error, words, text string, args ...any) {
	w.t.Helper()
	before := w.digest()
	err := w.Update(sqlExec(text, args...))
	if err == nil || !strings.Contains(err.Error(), words) || sentinel != nil && !errors.Is(err, sentinel) {
		w.t.Errorf("%s\n got: %v\nwant: %s (%v)", text, err, words, sentinel)
	} else if w.digest() != before {
		w.t.Errorf("%s failed, and changed the world", text)
	}
}
