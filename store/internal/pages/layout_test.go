package pages

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
)

// layoutLike returns the layout of a struct whose fields have the types of some values.
func layoutLike(values ...any) *Layout {
	var types []reflect.Type
	for _, v := range values {
		types = append(types, reflect.TypeOf(v))
	}
	return NewLayout(types, nil)
}

func fullPage(l *Layout) *Page {
	var e Editor
	m := Map{Layout: l}
	for s := range Slot(Size) {
		e.Put(&m, s)
	}
	return m.Page(0)
}

func TestAnOddFloatIsFoundAnywhereInAPage(t *testing.T) {
	for _, l := range []*Layout{layoutLike(0.0), layoutLike(0.0, 0.0, 0.0), layoutLike(true, float32(0), 0.0, "")} {
		p := fullPage(l)
		floats := finiteFloats(l)
		limits := NewLimits(l, floats, nil)
		for i := range p.Mask.All() {
			for _, r := range floats {
				for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), -1.5} {
					l.Row(p, i).SetCell(r.Field, cell.OfFloat(v))
					if plain := limits.Outside(nil, p) == (Mask{}); plain != (v == -1.5) {
						t.Fatalf("%v in row %d of %v: plain is %v", v, i, l.Type, plain)
					}
				}
			}
		}
	}
}

func TestDifferFindsExactlyTheChangedRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, l := range []*Layout{layoutLike(0.0, int64(0)), layoutLike(true, int32(0)), layoutLike("", uint16(0))} {
		for _, rarity := range []int{1, 2, 20, 200} {
			a, b := fullPage(l), fullPage(l)
			var changed, among Mask
			for i := range a.Mask.All() {
				if random.IntN(rarity) == 0 {
					changed.Add(i)
					l.Row(b, i).SetCell(&l.Fields[random.IntN(2)], cell.Cell{Bits: 1, Text: "a"})
				}
				if random.IntN(rarity) == 0 {
					among.Add(i)
				}
			}
			for _, rows := range []Mask{a.Mask, among} {
				if got := l.Differ(a, b, rows); got != changed.And(rows) {
					t.Errorf("%v: got %x, want %x", l.Type, got, changed.And(rows))
				}
			}
		}
	}
}

func TestUnpackRestoresWhatWasPackedAndRefusesLess(t *testing.T) {
	l, random := layoutLike(true, int32(0), 0.0, uint16(0), int64(0)), rand.New(rand.NewPCG(1, 2))
	from := fullPage(l)
	for i := range from.Mask.All() {
		for f := range 4 { // The last field is the same in all.
			l.Row(from, i).SetCell(&l.Fields[f], cell.Cell{Bits: 1 | random.Uint64()&^0xff})
		}
	}
	for _, rows := range []Mask{from.Mask, {0, 0, 0, 1 << 63}, {0xf0f, 0, 5, 1}} {
		packed, keep, to := l.Pack(nil, from, rows), Mask{0xff, 1, 1, 1 << 63}, fullPage(l)
		if rest, err := l.Unpack(append(packed, 9), to, rows, keep); err != nil || len(rest) != 1 {
			t.Fatalf("%d bytes are left: %v", len(rest), err)
		} else if restored := from.Mask.Minus(l.Differ(from, to, from.Mask)); restored != rows.And(keep) {
			t.Errorf("the rows %x were restored, want %x", restored, rows.And(keep))
		}
		for length := range packed {
			if _, err := l.Unpack(packed[:length], to, rows, keep); err == nil {
				t.Fatalf("%d of %d bytes were accepted", length, len(packed))
			}
		}
	}
}
