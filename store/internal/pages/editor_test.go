package pages

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func numbers() Map { return Map{Layout: NewLayout([]reflect.Type{reflect.TypeFor[int64]()}, nil)} }

func contents(m *Map) map[Slot]int64 {
	rows := map[Slot]int64{}
	for s, ok := m.Next(0); ok; s, ok = m.Next(s + 1) {
		row, _ := m.Row(s)
		rows[s] = *As[int64](row)
	}
	return rows
}

// A version is a map with what it must hold.
type version struct {
	Map
	want map[Slot]int64
	pin  *Pin
}

func (v version) check(t *testing.T) {
	t.Helper()
	if got := contents(&v.Map); !maps.Equal(got, v.want) || v.Len != len(v.want) {
		t.Fatalf("a map of length %d holds %v, want %v", v.Len, got, v.want)
	}
}

// scribble makes random writes, over two blocks, some in nested drafts.
func (v *version) scribble(e *Editor, random *rand.Rand, depth int) {
	v.want = maps.Clone(v.want)
	for range random.IntN(8) {
		switch s, n := SlotAt(random.IntN(4)*30, uint8(random.IntN(3))), random.IntN(6); {
		case n < 3:
			v.want[s] = random.Int64()
			*As[int64](e.Put(&v.Map, s)) = v.want[s]
		case n < 5 || depth == 3:
			delete(v.want, s)
			e.Delete(&v.Map, s)
			e.Prune(&v.Map, s.Page())
		default:
			before, mark := *v, e.Mark()
			if v.scribble(e, random, depth+1); random.IntN(2) == 0 {
				e.Keep(mark, nil)
			} else {
				e.Undo(mark)
				*v = before
			}
		}
	}
}

func TestNoPageIsReusedWhileAVersionHasIt(t *testing.T) {
	var e Editor
	random := rand.New(rand.NewPCG(1, 2))
	newest := version{numbers(), map[Slot]int64{}, e.Publish()}
	var held []version
	for range 3000 {
		e.Begin()
		draft := newest
		draft.scribble(&e, random, 0)
		if draft.check(t); random.IntN(4) > 0 {
			draft.pin = e.Publish()
			newest.pin.Release()
			newest = draft
		}
		if n := random.IntN(12); n < len(held) {
			held[n].pin.Release()
			held = slices.Delete(held, n, n+1)
		} else if len(held) < 5 && newest.pin.Hold() {
			held = append(held, newest)
		}
		for _, v := range append(held, newest) {
			v.check(t)
		}
	}
}

func TestAStalledReaderCostsOneVersion(t *testing.T) {
	const size = 10 // pages
	var e Editor
	m, newest, made := numbers(), e.Publish(), map[*Page]bool{}
	tick := func() {
		e.Begin()
		for index := range size {
			made[e.Own(&m, index)] = true
		}
		old := newest
		newest = e.Publish()
		old.Release()
	}
	run := func(versions int) {
		t.Helper()
		for range 100 {
			tick()
		}
		if len(made) != versions*size || len(e.pins.live) > versions {
			t.Errorf("%d pages were made and %d pins are kept, want those of %d versions", len(made), len(e.pins.live), versions)
		}
	}
	run(2)
	stalled := newest
	stalled.Hold()
	run(3)
	stalled.Release()
	if run(3); stalled.Hold() {
		t.Error("a version was held again after its pages had been reused")
	}
}

func TestALentPointerOutlivesAMark(t *testing.T) {
	for _, keep := range []bool{true, false} {
		var e Editor
		m := numbers()
		e.Begin()
		p := As[int64](e.Put(&m, 3))
		*p = 1
		before, mark := m, e.Mark()
		e.Lent(&mark, &m, 0)
		*p = 2
		version{Map: before, want: map[Slot]int64{3: 1}}.check(t)
		want := int64(12)
		if keep {
			e.Keep(mark, nil)
		} else {
			e.Undo(mark)
			m, want = before, 11
		}
		*p += 10
		version{Map: m, want: map[Slot]int64{3: want}}.check(t)
	}
}

func TestAForkAndItsMapAreWrittenApart(t *testing.T) {
	var e Editor
	m := numbers()
	e.Begin()
	*As[int64](e.Put(&m, 1)) = 1
	fork := e.Fork(&m)
	*As[int64](e.Put(&m, 2)) = 2
	*As[int64](e.Put(&fork, 3)) = 3
	version{Map: m, want: map[Slot]int64{1: 1, 2: 2}}.check(t)
	version{Map: fork, want: map[Slot]int64{1: 1, 3: 3}}.check(t)
}
