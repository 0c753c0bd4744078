package store_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type stance uint16

func (stance) Values() []string { return []string{"calm", "wary"} }

type sentry struct {
	Speed  int64 `ecs:"default=1"`
	Path   schema.List[schema.Vec2]
	Moods  schema.List[stance]
	Calls  schema.TemplateName
	Allies schema.List[schema.TemplateName]
	Post   schema.Vec2
}

type borne struct {
	By store.Handle `ecs:"on_delete=despawn"`
}

type pouch struct{ Coins int64 }

func says(component string, values ...schema.Values) []schema.Part {
	if len(values) == 1 {
		return []schema.Part{{Component: component, Values: values[0]}}
	}
	return []schema.Part{{Component: component, Instances: values}}
}

func garrison(t *testing.T) *saveSlot {
	t.Helper()
	declared, err := schema.New(schema.Of[sentry](), schema.Of[borne](), schema.Of[pouch](schema.Multiple()))
	succeed(t, err)
	s := newSaveSlot(t)
	s.game.Schema, err = declared.WithTemplates(
		schema.Template{Name: "unit", Abstract: true, Parts: says("sentry", schema.Values{"speed": 2, "post": schema.Vec2{X: 1, Y: 1}})},
		schema.Template{Name: "coin"},
		schema.Template{Name: "bag", Parts: says("pouch", schema.Values{"coins": 1}, schema.Values{"coins": 2}), Children: []schema.Child{{Template: "coin", Ref: "borne.by"}}},
		schema.Template{Name: "guard", Parent: "unit", Children: []schema.Child{
			{Template: "bag", Ref: "borne.by", Parts: says("pouch", schema.Values{"coins": 9})}, {Ref: "borne.by"},
		}})
	succeed(t, err)
	return s
}

func (s *saveSlot) change(w *store.World, fn func(*store.Tx)) {
	s.Helper()
	succeed(s.T, w.Update(body(fn)))
}

func (s *saveSlot) rejects(w *store.World, sentinel error, words string, fn func(*store.Tx)) {
	s.Helper()
	err := w.Update(body(fn))
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) {
		s.Errorf("got %v, want %v with %q", err, sentinel, words)
	}
}

func TestListsAreTheSameInGoSQLAndTheFile(t *testing.T) {
	s := garrison(t)
	want := sentry{Path: schema.ListOf(schema.Vec2{X: 3, Y: 4.5}), Moods: schema.ListOf[stance](1, 0), Calls: "bag", Allies: schema.ListOf[schema.TemplateName]("coin")}
	s.use(func(w *store.World) {
		sentries := store.MustBind[sentry](w)
		s.change(w, func(tx *store.Tx) {
			sentries.Set(tx, tx.Spawn(), sentry{Path: schema.ListOf(schema.Vec2{X: 1}, schema.Vec2{X: 3, Y: 4.5})})
			sentries.Set(tx, tx.Spawn(), sentry{})
			tx.Entity(1).Set("sentry", schema.Values{"moods": []string{"wary", "calm"}, "calls": "bag"})
		})
		s.exec(w, "UPDATE sentry SET path = json_remove(path, '$[0]'), allies = ? WHERE path <> '[]'", want.Allies)
		s.exec(w, "UPDATE sentry SET calls = NULL WHERE path = '[]'")
	})
	s.use(func(w *store.World) {
		s.want(w, "SELECT handle, step.value ->> 1, moods FROM sentry, json_each(sentry.path) step", `1 4.5 ["wary","calm"]`)
		s.want(w, "SELECT handle FROM sentry WHERE path = '[]' AND calls = ''", "2")
		s.want(w, "SELECT handle FROM sentry WHERE moods = json_array('wary', 'calm')", "1")
		s.change(w, func(tx *store.Tx) {
			var scanned schema.List[stance]
			_ = tx.Get(&scanned, "SELECT moods FROM sentry WHERE handle = 1")
			got, _ := store.MustBind[sentry](w).Get(tx, 1)
			values, _ := tx.Entity(1).Get("sentry")
			if got != want || scanned != want.Moods || values["moods"] != schema.ListOf("wary", "calm") {
				t.Errorf("got %v, %v and %v", got, scanned, values)
			}
		})
	})
}

func TestBadItemsAndNamesAreRefused(t *testing.T) {
	s := garrison(t)
	s.use(func(w *store.World) {
		for words, value := range map[string]sentry{
			"sentry.path is a list whose item 1 is NaN": {Path: schema.ListOf(schema.Vec2{}, schema.Vec2{Y: math.NaN()})},
			"item 0 is 2, but its enum has only 2":      {Moods: schema.ListOf[stance](2)},
			`no template "gaurd"; did you mean "guard"`: {Calls: "gaurd"},
			`sentry.allies names a template, but`:       {Allies: schema.ListOf[schema.TemplateName]("", "coin", "ghost")},
		} {
			s.rejects(w, store.ErrValue, words, func(tx *store.Tx) { store.MustBind[sentry](w).Set(tx, tx.Spawn(), value) })
		}
		s.rejects(w, store.ErrValue, "not a JSON array", func(tx *store.Tx) {
			_, _ = tx.Exec("INSERT INTO sentry (handle, path) VALUES (?, '1, 2')", tx.Spawn())
		})
		s.rejects(w, schema.ErrUnknown, `axis of its vec3 field "position"`, func(tx *store.Tx) {
			tx.Entity(tx.Spawn()).Set("position", schema.Values{"x": 1})
		})
	})
}

func TestPoppingTheFirstStepOf200PathsSaves200Rows(t *testing.T) {
	s := garrison(t)
	s.use(func(w *store.World) {
		sentries := store.MustBind[sentry](w)
		steps := make([]schema.Vec2, 200)
		for i := range steps {
			steps[i].X = float64(i)
		}
		s.change(w, func(tx *store.Tx) {
			for range 200 {
				sentries.Set(tx, tx.Spawn(), sentry{Path: schema.ListOf(steps...)})
			}
		})
		before := w.Stats().RowsWritten
		s.change(w, func(tx *store.Tx) {
			for h := range store.Handle(200) {
				walker, _ := sentries.Get(tx, h+1)
				walker.Path = walker.Path.Slice(1, walker.Path.Len())
				sentries.Set(tx, h+1, walker)
			}
		})
		if rows := w.Stats().RowsWritten - before; rows != 200 {
			t.Errorf("it saved %d rows", rows)
		}
	})
	s.use(func(w *store.World) {
		s.want(w, "SELECT count(*), json_array_length(path), path ->> 0 FROM sentry GROUP BY path", "200 199 [1.0,0.0]")
	})
}

func TestChildrenAreSpawnedWithTheirEntity(t *testing.T) {
	const family = "SELECT handle, template, by FROM entity LEFT JOIN borne USING (handle)"
	s := garrison(t)
	s.use(func(w *store.World) {
		s.change(w, func(tx *store.Tx) { tx.SpawnFrom("guard") })
		s.want(w, family, "1 guard <nil>", "2 bag 1", "3 coin 2", "4 <nil> 1")
		s.want(w, "SELECT * FROM pouch", "2 0 9")
		s.exec(w, "DELETE FROM entity WHERE handle = 1; INSERT INTO entity (template) VALUES ('bag'), ('bag')")
		s.want(w, family, "5 bag <nil>", "6 bag <nil>", "7 coin 5", "8 coin 6")
		s.exec(w, "DELETE FROM entity")

		s.rejects(w, store.ErrValue, `"unit" is abstract`, func(tx *store.Tx) { tx.SpawnFrom("unit") })
		s.rejects(w, store.ErrValue, `"unit" is abstract`, func(tx *store.Tx) { _, _ = tx.Exec("INSERT INTO entity (template) VALUES ('unit')") })
		s.change(w, func(tx *store.Tx) {
			tx.SpawnAt(20, "bag")
			tx.SpawnAt(21, "bag")
			tx.SpawnAt(22, "unit")
			door.Open(tx).SpawnChildren(21)
			tx.SpawnMany(2, "bag")
		})
	})
	s.use(func(w *store.World) {
		s.want(w, "SELECT handle, by FROM borne ORDER BY handle", "23 21", "26 24", "27 25")
	})
}

func TestRebalanceReachesWhatWasUntouched(t *testing.T) {
	s := garrison(t)
	s.use(func(w *store.World) {
		s.change(w, func(tx *store.Tx) {
			for h, template := range []string{"guard", "guard", "guard", "bag", "bag"} {
				tx.SpawnAt(store.Handle(h+1), template)
			}
		})
		s.exec(w, `UPDATE sentry SET speed = 7 WHERE handle = 2; UPDATE sentry SET speed = 7, post_x = 5 WHERE handle = 3;
			UPDATE pouch SET coins = 50 WHERE handle = 5 AND instance = 0`)
		rebalance := func(want int, edited schema.Template) {
			s.change(w, func(tx *store.Tx) {
				old := tx.Schema()
				tx.SetTemplates(edited)
				if changed := tx.Rebalance(old); changed != want {
					t.Errorf("%s changed %d entities, want %d", edited.Name, changed, want)
				}
			})
		}
		rebalance(2, schema.Template{Name: "unit", Parts: says("sentry", schema.Values{"post": schema.Vec2{X: 2, Y: 2}})})
		s.want(w, "SELECT speed, post_x, post_y FROM sentry", "1 2 2", "7 2 2", "7 5 1")
		rebalance(2, schema.Template{Name: "bag", Parts: says("pouch", schema.Values{"coins": 3}, schema.Values{"coins": 4})})
		s.want(w, "SELECT handle, coins FROM pouch", "4 3", "4 4", "5 50", "5 4")
		rebalance(1, schema.Template{Name: "bag", Parts: says("pouch", schema.Values{"coins": 6})})
		s.want(w, "SELECT handle, coins FROM pouch", "4 6", "5 50", "5 4")
	})
}

func TestListsAndChildrenTravelInAPatch(t *testing.T) {
	from, to := garrison(t), garrison(t)
	var data []byte
	from.use(func(w *store.World) {
		before := w.Snapshot()
		defer before.Close()
		from.change(w, func(tx *store.Tx) { tx.SpawnFrom("guard") })
		from.exec(w, `UPDATE sentry SET path = '[[1,2]]', moods = '["wary"]', calls = 'bag', allies = '["coin",""]'`)
		after := w.Snapshot()
		defer after.Close()
		var err error
		data, err = store.Diff(before, after).MarshalBinary()
		succeed(t, err)
	})
	to.use(func(w *store.World) {
		var p store.Patch
		succeed(t, p.UnmarshalBinary(data))
		succeed(t, w.Update(func(tx *store.Tx) error { return tx.Apply(&p) }))
		to.want(w, "SELECT path, moods, allies FROM sentry", `[[1.0,2.0]] ["wary"] ["coin",""]`)
	})
	if got, want := to.digest(to.path, to.game), from.digest(from.path, from.game); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
