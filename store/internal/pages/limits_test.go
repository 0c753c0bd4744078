package pages

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
)

func finiteFloats(l *Layout) (ranges []Range) {
	for i := range l.Fields {
		switch f := &l.Fields[i]; f.kind {
		case reflect.Float64:
			ranges = append(ranges, Range{f, cell.OfFloat(-math.MaxFloat64), cell.OfFloat(math.MaxFloat64)})
		case reflect.Float32:
			ranges = append(ranges, Range{f, cell.OfFloat(-math.MaxFloat32), cell.OfFloat(math.MaxFloat32)})
		}
	}
	return ranges
}

// edges returns values of a field in order, and then those that are within no range.
func edges(f *Field) (sound, odd []cell.Cell) {
	ints := map[reflect.Kind][]int64{
		reflect.Bool: {0, 1, 2, 255}, reflect.Uint16: {0, 1, 2, 300, math.MaxUint16},
		reflect.Int32: {math.MinInt32, -5, -1, 0, 1, 7, math.MaxInt32}, reflect.Int64: {math.MinInt64, -5, -1, 0, 1, 7, math.MaxInt64},
	}
	for _, n := range ints[f.kind] {
		sound = append(sound, cell.OfInt(n))
	}
	if !f.isFloat() {
		return sound, nil
	}
	huge, tiny := math.MaxFloat64, math.SmallestNonzeroFloat64
	if f.kind == reflect.Float32 {
		huge, tiny = math.MaxFloat32, math.SmallestNonzeroFloat32
	}
	for _, v := range []float64{-huge, -2.5, -tiny, 0, tiny, 1, 1.5, huge} {
		sound = append(sound, cell.OfFloat(v))
	}
	for _, v := range []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)} {
		odd = append(odd, cell.OfFloat(v))
	}
	return sound, odd
}

func TestLimitsFindExactlyTheRowsOutside(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []any{true, uint16(0), int32(0), int64(0), float32(0), 0.0}
	for range 2000 {
		var fields []any
		for range 1 + random.IntN(5) {
			fields = append(fields, kinds[random.IntN(len(kinds))])
		}
		l := layoutLike(fields...)
		p := fullPage(l)
		var ranges []Range
		var want Mask
		for n := range l.Fields {
			f := &l.Fields[n]
			sound, odd := edges(f)
			low := random.IntN(len(sound))
			high := low + random.IntN(len(sound)-low)
			ranges = append(ranges, Range{f, sound[low], sound[high]})
			for i := range p.Mask.All() {
				l.Row(p, i).SetCell(f, sound[low+random.IntN(high-low+1)])
			}
			odd = append(append(odd, sound[:low]...), sound[high+1:]...)
			if len(odd) > 0 && random.IntN(len(fields)+1) == 0 {
				i := uint8(random.IntN(Size))
				l.Row(p, i).SetCell(f, odd[random.IntN(len(odd))])
				want.Add(i)
			}
		}
		limits := NewLimits(l, ranges, nil)
		if hasVectors && !limits.vectors.onlyFloat && limits.vectors.allInside(p) != want.Empty() {
			t.Fatalf("%v within %v: the vectors disagree on the rows %x", l.Type, ranges, want)
		}
		if got := limits.Outside(nil, p); got != want {
			t.Fatalf("%v within %v: found %x, want %x", l.Type, ranges, got, want)
		}
	}
}

func TestAFieldAboveItsSiblingIsFound(t *testing.T) {
	numbers := []any{int32(0), int64(0), float32(0), 0.0}
	for _, low := range numbers {
		for _, high := range numbers {
			l := layoutLike(low, high)
			limits := NewLimits(l, nil, [][2]*Field{{&l.Fields[0], &l.Fields[1]}})
			one := cell.OfInt(1)
			if l.Fields[0].isFloat() {
				one = cell.OfFloat(0.5)
			}
			p := fullPage(l)
			for i := range p.Mask.All() {
				var want Mask
				want.Add(i)
				l.Row(p, i).SetCell(&l.Fields[0], one)
				if got := limits.Outside(nil, p); got != want {
					t.Fatalf("%v: found %x, want %x", l.Type, got, want)
				}
				l.Row(p, i).SetCell(&l.Fields[0], cell.Cell{})
			}
		}
	}
}
