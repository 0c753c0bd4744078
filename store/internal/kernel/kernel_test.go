package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func randomVector(r *rand.Rand) *Vector {
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, math.MaxFloat64, 0.1}
	var v Vector
	for i := range v {
		switch r.IntN(3) {
		case 0:
			v.Floats()[i] = special[r.IntN(len(special))]
		case 1:
			v.Floats()[i] = r.NormFloat64()
		default:
			v[i] = int64(r.Uint64())
		}
	}
	return &v
}

func TestTheBestKernelsGiveTheBitsOfThePortableOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range Size + 1 {
		a, b, c := randomVector(r), randomVector(r), randomVector(r)
		for name, run := range map[string]func(s *Set, dst *Vector){
			"Add":         func(s *Set, dst *Vector) { s.Add(dst, a, b, n) },
			"Subtract":    func(s *Set, dst *Vector) { s.Subtract(dst, a, b, n) },
			"Multiply":    func(s *Set, dst *Vector) { s.Multiply(dst, a, b, n) },
			"Divide":      func(s *Set, dst *Vector) { s.Divide(dst, a, b, n) },
			"MultiplyAdd": func(s *Set, dst *Vector) { s.MultiplyAdd(dst, a, b, c, n) },
			"Sqrt":        func(s *Set, dst *Vector) { s.Sqrt(dst, a, n) },
			"Count":       func(s *Set, dst *Vector) { s.Count(dst, 77, n) },
		} {
			var got, want Vector
			run(&Best, &got)
			run(&portable, &want)
			for i := range n {
				if got[i] != want[i] && !(math.IsNaN(got.Floats()[i]) && math.IsNaN(want.Floats()[i])) {
					t.Fatalf("%s of %d: value %d is %v, want %v", name, n, i, got.Floats()[i], want.Floats()[i])
				}
			}
		}
		comparisons := func(s *Set) []Mask {
			return []Mask{s.Less(a, b, n), s.LessOrEqual(a, b, n), s.Equal(a, b, n), s.NotEqual(a, b, n), s.Unordered(a, b, n),
				s.LessInt(a, b, n), s.EqualInt(a, b, n)}
		}
		got, want := comparisons(&Best), comparisons(&portable)
		for k := range got {
			for i := range n {
				if (got[k][i/64]^want[k][i/64])&Bit(i, true) != 0 {
					t.Fatalf("comparison %d of %d differs at %d", k, n, i)
				}
			}
		}
	}
}

func TestAProductIsRoundedBeforeItIsAdded(t *testing.T) {
	for _, s := range []Set{Best, portable} {
		var a, c, sum Vector
		a.Floats()[0], c.Floats()[0] = 1+0x1p-30, -(1 + 0x1p-29)
		s.MultiplyAdd(&sum, &a, &a, &c, 1)
		if got := sum.Floats()[0]; got != 0 {
			t.Errorf("got %v, which only a fused operation keeps", got)
		}
	}
}

func TestOverflowIsSeenInTheFirstValuesAlone(t *testing.T) {
	for _, s := range []Set{Best, portable} {
		for at := range 11 {
			var a, b, sum Vector
			s.Count(&a, 1, 12)
			b[at] = math.MaxInt64
			if !s.AddInt(&sum, &a, &b, at) || !slices.Equal(sum[:at], a[:at]) || s.AddInt(&sum, &a, &b, 11) {
				t.Errorf("an overflow at %d was misjudged", at)
			}
		}
	}
}

func TestLoadAndStoreTouchExactlyTheirWords(t *testing.T) {
	for _, s := range []Set{Best, portable} {
		for n := range 11 {
			var rows, want [12][3]int64
			var values, back Vector
			s.Count(&values, 1, 12)
			for i := range n {
				want[i][1] = values[i]
			}
			s.Store(unsafe.Pointer(&rows[0][1]), &values[0], 24, n)
			s.Load(&back, unsafe.Pointer(&rows[0][1]), 24, n)
			if rows != want || !slices.Equal(back[:n], values[:n]) || back[n] != 0 {
				t.Errorf("%d words: stored %v and loaded %v", n, rows, back[:12])
			}
		}
	}
}

func TestRemaindersAreExactOrRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 2000 {
		var a, b, got Vector
		n := 1 + r.IntN(Size)
		for i := range n {
			b[i] = 1 + r.Int64N(1<<r.IntN(52))
			a[i] = r.Int64N(1 << r.IntN(53))
			if r.IntN(2) == 0 {
				a[i] = max(a[i]/b[i]*b[i]-r.Int64N(2), 0) // where a rounded quotient would be wrong
			}
		}
		inRange := round%4 > 0
		if !inRange {
			spoiled := []*int64{&a[r.IntN(n)], &b[r.IntN(n)]}[r.IntN(2)]
			*spoiled = []int64{-1, 1 << 52, math.MinInt64}[r.IntN(3)]
		}
		for _, s := range []Set{Best, portable} {
			if s.RemainderInt(&got, &a, &b, n) != inRange || s.RemainderInt(&Vector{}, &a, &Vector{}, n) {
				t.Fatalf("round %d was misjudged", round)
			}
			for i := 0; i < n && inRange; i++ {
				if got[i] != a[i]%b[i] {
					t.Fatalf("%d %% %d gave %d", a[i], b[i], got[i])
				}
			}
		}
	}
}
