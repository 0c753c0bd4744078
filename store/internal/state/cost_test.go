package state

import (
	"slices"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// These tests count work. Where there is nothing to count, they plant rows that would be noticed if they were looked at.

type (
	cargo struct {
		Tons  int64 `ecs:"min=0,index"`
		Owner schema.Handle
	}
	permit struct{}                  // requires a position
	berth  struct{ Dock, Bay int64 } // unique together
)

type fixture struct {
	*testing.T
	*World
	cargo, permit *Table
}

// newFixture commits a number of entities, whatever rules fill makes them break. The slot of each is its handle less 1.
func newFixture(t *testing.T, entities int, fill func(f fixture, d *Draft, slot pages.Slot)) fixture {
	s, err := schema.New(schema.Of[cargo](), schema.Of[permit](schema.Requires("position")),
		schema.Of[berth](schema.UniqueTogether("dock", "bay")))
	if err != nil {
		t.Fatal(err)
	}
	w := NewWorld(s, TreeOptions{})
	f := fixture{t, w, w.Catalog.byName["cargo"], w.Catalog.byName["permit"]}
	f.commit(func(d *Draft) {
		for range entities {
			slot, err := d.Spawn(d.NextHandle, "")
			f.must(err)
			fill(f, d, slot)
		}
	})
	return f
}

func (f fixture) must(err error) {
	if err != nil {
		f.Helper()
		f.Fatal(err)
	}
}

// commit returns the number of broken rules that were found.
func (f fixture) commit(write func(*Draft)) (faults int) {
	d := f.Begin()
	write(d)
	d.Seal(func(error) bool { faults++; return true })
	d.Publish().Release()
	return faults
}

func set[T any](f fixture, d *Draft, t *Table, slot pages.Slot, value T) {
	f.must(d.Put(t, slot, pages.RowsOf([]T{value})))
}

func TestOnlyWhatChangedIsChecked(t *testing.T) {
	for _, entities := range []int{600, 40_000} {
		// Every entity breaks three rules, so the faults count the rows that are checked.
		f := newFixture(t, entities, func(f fixture, d *Draft, slot pages.Slot) {
			set(f, d, f.cargo, slot, cargo{-1, schema.MaxHandle})
			set(f, d, f.permit, slot, permit{})
		})
		faults := f.commit(func(d *Draft) {
			mark := d.Mark()
			set(f, d, f.cargo, 0, cargo{-1, schema.MaxHandle})
			set(f, d, f.permit, 0, permit{})
			f.must(d.Despawn(2))
			f.must(d.Check(mark))
			d.Keep(mark)
			for _, slot := range []pages.Slot{5, 300, 599} {
				set(f, d, f.cargo, slot, cargo{-2, schema.MaxHandle})
			}
			if touched := slices.Collect(pages.Diff(d.Base.Map(f.cargo), d.Map(f.cargo))); len(touched) != 3 {
				t.Errorf("among %d entities, the pages %v are compared", entities, touched)
			}
		})
		if faults != 2*3 {
			t.Errorf("among %d entities, 3 changed rows gave %d faults, want 2 each", entities, faults)
		}
	}
}

func TestEqAndDespawningGoThroughAnIndex(t *testing.T) {
	f := newFixture(t, 3, func(f fixture, d *Draft, slot pages.Slot) { set(f, d, f.cargo, slot, cargo{}) })
	d := f.Begin()
	set(f, d, f.cargo, 1, cargo{7, 1})
	hidden := d.Rows(f.cargo, 2).At(0) // Written behind the editor's back, it is found only by a scan.
	*pages.As[cargo](hidden) = cargo{7, 1}

	seven := &Condition{Op: Eq, Table: f.cargo, Columns: f.cargo.FieldColumns("tons"), Values: []cell.Cell{cell.OfInt(7)}}
	for _, c := range []*Condition{seven, {Op: And, Parts: []*Condition{{Op: With, Table: f.cargo}, seven}}, {Op: Or, Parts: []*Condition{seven, seven}}} {
		if chunks, err := d.Match(nil, nil, c); err != nil || len(chunks) != 1 || chunks[0].Rows.Count() != 1 {
			t.Errorf("a condition of kind %d found %v, %v; want only the indexed row", c.Op, chunks, err)
		}
	}
	f.must(d.Despawn(1))
	owner := func(slot pages.Slot) schema.Handle { return pages.As[cargo](d.Rows(f.cargo, slot).At(0)).Owner }
	if owner(1) != 0 || owner(2) != 1 {
		t.Errorf("the owners are %d and %d; want only the indexed one cleared", owner(1), owner(2))
	}
}

func TestTwoEqsGoThroughTheIndexOfFieldsThatAreUniqueTogether(t *testing.T) {
	f := newFixture(t, 3, func(f fixture, d *Draft, slot pages.Slot) {
		set(f, d, f.Catalog.byName["berth"], slot, berth{7, int64(slot)})
	})
	d, berths := f.Begin(), f.Catalog.byName["berth"]
	hidden := d.Rows(berths, 2).At(0) // Only a scan, or a lookup by the dock alone, would find it.
	*pages.As[berth](hidden) = berth{7, 1}

	eq := func(field string, value int64) *Condition {
		return &Condition{Op: Eq, Table: berths, Columns: berths.FieldColumns(field), Values: []cell.Cell{cell.OfInt(value)}}
	}
	chunks, err := d.Match(nil, nil, &Condition{Op: And, Parts: []*Condition{eq("bay", 1), eq("dock", 7)}})
	f.must(err)
	if want := []Chunk{{Rows: pages.Stretch(1, 2)}}; !slices.Equal(chunks, want) {
		t.Errorf("it found %v; want only the indexed row, %v", chunks, want)
	}
}

func TestAnIndexKeepsNoStaleEntries(t *testing.T) {
	const entities = 50
	f := newFixture(t, entities, func(f fixture, d *Draft, slot pages.Slot) {
		set(f, d, f.cargo, slot, cargo{})
		set(f, d, f.Catalog.byName["berth"], slot, berth{7, int64(slot)})
	})
	for round := range int64(20) {
		f.commit(func(d *Draft) {
			for slot := range pages.Slot(entities) {
				set(f, d, f.cargo, slot, cargo{1000 + round, 1})
				mark := d.Mark()
				set(f, d, f.cargo, slot, cargo{2000 + round, 2})
				d.Undo(mark)
				set(f, d, f.cargo, slot, cargo{round, 3})
			}
		})
	}
	v := f.Latest()
	defer v.Release()
	for _, index := range v.indexes {
		if index.Len() != entities {
			t.Errorf("an index has %d entries for %d rows", index.Len(), entities)
		}
	}
}

func TestTheTreeCostsNothingUntilAskedAndThenFollowsTheMoves(t *testing.T) {
	const entities = 5000
	place := func(f fixture, d *Draft, slot pages.Slot, y float64) {
		set(f, d, f.Catalog.Position, slot, [3]float64{float64(slot), y})
	}
	f := newFixture(t, entities, func(f fixture, d *Draft, slot pages.Slot) { place(f, d, slot, 0) })
	if f.writerSpace.pages != nil || f.readerSpace.pages != nil {
		t.Error("positions were copied for a tree that nobody asked for")
	}
	moveAndAsk := func(moves pages.Slot, y float64) {
		f.commit(func(d *Draft) {
			for slot := range moves {
				place(f, d, slot*(entities/moves), y)
			}
			_, err := d.Tree()
			f.must(err)
		})
	}
	moveAndAsk(0, 0)
	moveAndAsk(3, 1)
	if sp := &f.writerSpace; sp.rebuild || len(sp.remove) != 3 || len(sp.insert) != 3 {
		t.Errorf("3 moves cost %d removals and %d insertions, and a rebuild: %v", len(sp.remove), len(sp.insert), sp.rebuild)
	}
	v := f.Latest()
	defer v.Release()
	if tree, err := v.Tree(); err != nil || tree != f.writerSpace.tree {
		t.Errorf("a reader did not get the tree that the writer had made: %v", err)
	}
	if moveAndAsk(entities, 2); !f.writerSpace.rebuild {
		t.Error("moving all was not a rebuild")
	}
}
