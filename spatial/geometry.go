package spatial

import "math"

// Point is an entry of a tree.
type Point struct {
	X, Y float64
	ID   int64  // unique in the tree; breaks ties
	Tag  uint32 // the caller's own; carried along and never read
}

// Box is a rectangle, whose edges may be infinite. As a query it includes all four edges.
type Box struct{ MinX, MinY, MaxX, MaxY float64 }

// Contains reports whether (x, y) is inside b or on any of its edges.
func (b Box) Contains(x, y float64) bool {
	return b.MinX <= x && x <= b.MaxX && b.MinY <= y && y <= b.MaxY
}

func (b Box) union(o Box) Box {
	return Box{min(b.MinX, o.MinX), min(b.MinY, o.MinY), max(b.MaxX, o.MaxX), max(b.MaxY, o.MaxY)}
}

func (b Box) isSpot() bool { return b.MinX == b.MaxX && b.MinY == b.MaxY }

func (b Box) touchesAxis() bool { return b.MinX <= 0 && b.MaxX >= 0 || b.MinY <= 0 && b.MaxY >= 0 }

// gap returns how far (x, y) is from b along each axis.
func (b *Box) gap(x, y float64) (dx, dy float64) {
	return positivePart(b.MinX-x) + positivePart(x-b.MaxX), positivePart(b.MinY-y) + positivePart(y-b.MaxY)
}

// positivePart is max(v, 0), without the cost of its care for NaN.
func positivePart(v float64) float64 {
	bits := int64(math.Float64bits(v))
	return math.Float64frombits(uint64(bits &^ (bits >> 63)))
}

// boundsOf returns the smallest box around points, of which there must be
// some. If a coordinate is not finite, neither is some edge.
func boundsOf(points []Point) Box {
	// Integers have a minimum and maximum that are quick and need no branch.
	var minX, minY, maxX, maxY int64 = math.MaxInt64, math.MaxInt64, math.MinInt64, math.MinInt64
	for i := range points {
		x, y := ordered(int64(math.Float64bits(points[i].X))), ordered(int64(math.Float64bits(points[i].Y)))
		minX, minY, maxX, maxY = min(minX, x), min(minY, y), max(maxX, x), max(maxY, y)
	}
	edge := func(v int64) float64 { return unsignedZero(math.Float64frombits(uint64(ordered(v)))) }
	return Box{edge(minX), edge(minY), edge(maxX), edge(maxY)}
}

// ordered maps a float's bits to an integer that sorts as the float does. It is its own inverse.
func ordered(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

// unsignedZero turns -0 into 0 and leaves every other value alone.
func unsignedZero(v float64) float64 { return v + 0 }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Between these, a sum of two squares has lost nothing to underflow or overflow.
const (
	minSquare = 0x1p-900
	maxSquare = 0x1p+900
)

// Distance returns the Euclidean distance between two points, exactly as every
// query measures it. It is accurate for huge and tiny coordinates alike, gives
// the same bits on every architecture, and is +Inf only beyond [math.MaxFloat64].
func Distance(x1, y1, x2, y2 float64) float64 { return length(x1-x2, y1-y2) }

// length never shrinks as either side grows and is never less than a side,
// rounding included. Queries rely on both to skip nodes.
func length(dx, dy float64) float64 {
	switch s := squared(dx, dy); {
	case s < minSquare:
		return math.Sqrt(squared(dx*0x1p+600, dy*0x1p+600)) * 0x1p-600
	case s > maxSquare:
		return math.Sqrt(squared(dx*0x1p-600, dy*0x1p-600)) * 0x1p+600
	default:
		return math.Sqrt(s)
	}
}

// The conversions forbid a fused multiply-add, which would round differently.
func squared(dx, dy float64) float64 { return float64(dx*dx) + float64(dy*dy) }

// reach decides length(dx, dy) <= radius, taking the root only in close cases.
type reach struct {
	radius          float64
	inside, outside float64 // squares below and above which there is no doubt
}

func newReach(radius float64) reach {
	const margin = 0x1p-40
	switch s := radius * radius; {
	case s < minSquare:
		return reach{radius, 0, 2 * minSquare}
	case s > maxSquare:
		return reach{radius, maxSquare / 2, math.Inf(1)}
	default:
		return reach{radius, s * (1 - margin), s * (1 + margin)}
	}
}

// misses is the quick half of covers: it is true only where covers is false.
func (r *reach) misses(dx, dy float64) bool { return squared(dx, dy) > r.outside }

func (r *reach) covers(dx, dy float64) bool {
	s := squared(dx, dy)
	return s < r.inside || s <= r.outside && length(dx, dy) <= r.radius
}
