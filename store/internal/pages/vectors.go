package pages

import (
	"math"
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
)

const vectorSize = 32 // bytes

// vectorLimits are ranges laid out for a processor that tests four words at once. They only ever say that a whole page
// is sound; which rows are not is found in plain Go, so the results are the same everywhere.
type vectorLimits struct {
	usable    bool
	onlyFloat bool // the rows are all float64s, with no limit but to be finite
	zeroFits  bool // so absent rows raise no alarm
	size      uintptr
	period    uintptr // bytes after which the fields fall on the same places in a vector again
	tests     []vectorTest
}

// A vectorTest checks one field in each word of the vector at some offset of every period. A word w passes if
// (w - low) & mask <= width, as signed numbers, for either span. The kernels know this layout.
type vectorTest struct {
	mask, low, width, otherLow, otherWidth [4]uint64

	offset uintptr
	spans  uintptr // how many need testing: 1 or 2
}

func newVectorLimits(l *Layout, ranges []valueRange) vectorLimits {
	v := vectorLimits{usable: hasVectors && l.size > 0 && l.element == nil, zeroFits: true, size: l.size, period: l.size}
	if !v.usable {
		return v
	}
	for v.period%vectorSize != 0 {
		v.period += l.size
	}
	v.onlyFloat = uintptr(len(ranges))*8 == l.size
	testsAt := map[uintptr][]int{} // by offset
	for _, r := range ranges {
		v.onlyFloat = v.onlyFloat && r.isAnyFinite()
		v.zeroFits = v.zeroFits && r.hasZero()
		for at := r.field.Offset; at < v.period; at += l.size {
			offset, word := at/vectorSize*vectorSize, at%vectorSize/8
			free := v.freeTest(testsAt[offset], word)
			if free < 0 {
				free = len(v.tests)
				testsAt[offset] = append(testsAt[offset], free)
				v.tests = append(v.tests, vectorTest{offset: offset, spans: 1})
			}
			v.tests[free].set(word, 8*(at%8), r)
		}
	}
	return v
}

// freeTest returns one of some tests that does not use a word yet, or -1.
func (v *vectorLimits) freeTest(tests []int, word uintptr) int {
	for _, i := range tests {
		if v.tests[i].mask[word] == 0 {
			return i
		}
	}
	return -1
}

func (t *vectorTest) set(word, shift uintptr, r valueRange) {
	t.mask[word] = r.field.bitMask() << shift
	sign := t.mask[word] & (1 << 63) // Flipping it makes a signed comparison of an unsigned one.
	t.low[word] = r.spans[0].low<<shift ^ sign
	t.width[word] = r.spans[0].width<<shift ^ sign
	t.otherLow[word] = r.spans[1].low<<shift ^ sign
	t.otherWidth[word] = r.spans[1].width<<shift ^ sign
	if r.spans[0] != r.spans[1] {
		t.spans = 2
	}
}

func (r valueRange) hasZero() bool {
	return -r.spans[0].low&r.field.bitMask() <= r.spans[0].width
}

func (r valueRange) isAnyFinite() bool {
	finite := Range{r.field, cell.OfFloat(-math.MaxFloat64), cell.OfFloat(math.MaxFloat64)}
	return r.field.kind == reflect.Float64 && r.spans == spansOf(finite)
}

// allInside reports whether every row of a page is known to be within the ranges. It may be wrongly false.
func (v *vectorLimits) allInside(p *Page) bool {
	switch {
	case !v.usable || !v.zeroFits && !p.Mask.Full():
		return false
	case v.onlyFloat:
		return plainFloats(p.data, Size*v.size)
	}
	return len(v.tests) == 0 || passesTests(p.data, Size*v.size, v.period, v.tests)
}
