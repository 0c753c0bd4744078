package sqlrun

import (
	"math"
	"math/bits"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

const size = kernel.Size

// A mask has a bit for each row of a batch. Those after its last row mean nothing.
type mask = pages.Mask

var (
	kernels = &kernel.Best
	zeros   kernel.Vector
	nan     = int64(math.Float64bits(math.NaN()))
	// firstRows has the mask of the first n rows at n.
	firstRows = func() (masks [size + 1]mask) {
		for n := range size {
			masks[n+1] = masks[n]
			masks[n+1].Add(uint8(n))
		}
		return masks
	}()
)

// A batch is rows of a join. Each lane holds what tells the rows of one source apart.
type batch struct {
	n      int
	lanes  []*kernel.Vector
	width  int  // the lanes that have been filled
	wanted mask // the rows whose values will be used; a subquery skips the others

	paged int // a lane whose slots ascend within one page, or -1

	stamp  uint64 // changes with all the above, so that an expression knows when its last result is still good
	stamps *uint64
}

func (p *Program) newBatch(lanes int) *batch {
	b := &batch{stamps: &p.stamps, paged: -1}
	for range lanes {
		b.lanes = append(b.lanes, new(kernel.Vector))
	}
	return b
}

// reset says that the batch now has n new rows.
func (b *batch) reset(n int) {
	b.n = n
	b.want(firstRows[n])
}

func (b *batch) want(rows mask) {
	*b.stamps++
	b.wanted, b.stamp = rows, *b.stamps
}

// keep drops the other rows, and reports whether any are left.
func (b *batch) keep(rows mask) bool {
	rows = rows.And(firstRows[b.n])
	if rows == firstRows[b.n] || rows.Empty() {
		return !rows.Empty()
	}
	for _, lane := range b.lanes[:b.width] {
		n := 0
		for w, word := range rows {
			for ; word != 0; word &= word - 1 {
				lane[uint8(n)] = lane[uint8(w<<6+bits.TrailingZeros64(word))]
				n++
			}
		}
	}
	b.reset(rows.Count())
	return true
}

// isRun reports whether the slots of the paged lane are neighbours.
func (b *batch) isRun() bool {
	slots := b.lanes[b.paged]
	return slots[b.n-1]-slots[0] == int64(b.n-1)
}

// A vector is the values of an expression for the rows of a batch. NaN is the NULL of floats, since the two spread
// through arithmetic alike and SQLite turns the one into the other. A Number is floats, of which some stand for integers.
type vector struct {
	kind  sqlvalue.Kind
	words *kernel.Vector
	texts *[size]string
	null  mask // but for floats
	whole mask // of a Number
}

func isReal(kind sqlvalue.Kind) bool { return kind == sqlvalue.Float || kind == sqlvalue.Number }

func isText(kind sqlvalue.Kind) bool { return kind == sqlvalue.Text || kind == sqlvalue.Blob }

func (p *Program) newVector(kind sqlvalue.Kind) *vector {
	v := &vector{kind: kind}
	if isText(kind) {
		v.texts = new([size]string)
		p.releases = append(p.releases, func() { clear(v.texts[:]) })
	} else {
		v.words = new(kernel.Vector)
	}
	return v
}

func (v *vector) floats() *[size]float64 { return v.words.Floats() }

func (v *vector) nulls(n int) mask {
	if isReal(v.kind) {
		return kernels.Unordered(v.words, v.words, n)
	}
	return v.null
}

func (v *vector) value(i int) sqlvalue.Value {
	switch {
	case isReal(v.kind):
		f := v.floats()[i]
		if v.whole.Has(uint8(i)) && !math.IsNaN(f) {
			return sqlvalue.OfInt(int64(f))
		}
		return sqlvalue.OfFloat(f)
	case v.null.Has(uint8(i)):
		return sqlvalue.Value{}
	case v.texts != nil:
		return sqlvalue.Value{Kind: v.kind, Cell: cell.Cell{Text: v.texts[i]}}
	}
	return sqlvalue.OfInt(v.words[i])
}

func setBit(m *mask, i int, on bool) { m[i>>6] = m[i>>6]&^kernel.Bit(i, true) | kernel.Bit(i, on) }

func (v *vector) set(i int, value sqlvalue.Value) {
	switch {
	case v.texts != nil:
		v.texts[i] = value.Text
	case !isReal(v.kind):
		v.words[i] = value.Int()
	case value.Kind == sqlvalue.Null:
		v.words[i] = nan
	case value.Kind == sqlvalue.Int:
		v.floats()[i] = exactly(value.Int())
	default:
		v.words[i] = value.Int()
	}
	if isReal(v.kind) {
		setBit(&v.whole, i, value.Kind == sqlvalue.Int)
	} else {
		setBit(&v.null, i, value.Kind == sqlvalue.Null)
	}
}

// exactly returns an integer as a float, and gives up if that might round it.
func exactly(n int64) float64 {
	if n <= -sqlvalue.MaxExact || n >= sqlvalue.MaxExact {
		giveUp()
	}
	return float64(n)
}

// take copies some rows of a vector of the same representation.
func (v *vector) take(from *vector, rows mask) {
	v.null = v.null.Minus(rows).Or(from.null.And(rows))
	v.whole = v.whole.Minus(rows).Or(from.whole.And(rows))
	for i := range rows.All() {
		if v.texts != nil {
			v.texts[i] = from.texts[i]
		} else {
			v.words[i] = from.words[i]
		}
	}
}

// setNull makes some rows NULL.
func (v *vector) setNull(rows mask) {
	if !isReal(v.kind) {
		v.null = v.null.Or(rows)
		return
	}
	for i := range rows.All() {
		v.words[i] = nan
	}
}
