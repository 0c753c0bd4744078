package sqlrun

import (
	"math/bits"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
)

// A join is a step at work.
type join struct {
	*sqlplan.Step
	query *query
	on    []test
	next  stage
	maps  []*pages.Map // in which a slot must have rows
}

func (q *query) step(step *sqlplan.Step, next stage) stage {
	j := join{Step: step, query: q, on: q.allTrue(step.On), next: next}
	if step.Single() {
		return (&singleJoin{join: j, handles: q.newHandles(step.Ways[0].Handle)}).take
	}
	return newFanOut(j).take
}

// aim finds the maps in the version that is being read.
func (j *join) aim() {
	view := j.query.World.View
	j.maps = j.maps[:0]
	if t := j.Source.Table; t != nil {
		j.maps = append(j.maps, view.Map(t))
	}
	for _, other := range j.With {
		if other.Table != nil {
			j.maps = append(j.maps, view.Map(other.Table))
		}
	}
}

func (j *join) has(slot pages.Slot) bool {
	for _, m := range j.maps {
		if !m.Has(slot) {
			return false
		}
	}
	return true
}

// handles finds the slots of the entities that an expression names.
type handles struct {
	*Program
	lane   int   // if the expression is the handle of a source, whose slots are then known
	node   *node // otherwise
	values *vector
}

func (c *compiler) newHandles(e *sqlplan.Expr) *handles {
	if e.Op == sqlplan.Handle {
		return &handles{Program: c.Program, lane: e.Source.Lane}
	}
	return &handles{Program: c.Program, node: c.node(e)}
}

func (h *handles) prepare(b *batch) {
	if h.node != nil {
		h.values = h.node.eval(b)
	}
}

func (h *handles) slot(b *batch, row int) (pages.Slot, bool) {
	if h.node == nil {
		slot := b.lanes[h.lane][row]
		return pages.Slot(slot), slot != sqlplan.Absent
	}
	handle, whole := h.values.words[row], !h.values.null.Has(uint8(row))
	if isReal(h.values.kind) {
		handle, whole = h.values.value(row).Whole()
	}
	if !whole {
		return 0, false
	}
	return h.World.View.Slot(schema.Handle(handle))
}

// A singleJoin finds at most one row for each that it is given, so it works in place.
type singleJoin struct {
	join
	handles *handles
}

func (j *singleJoin) take(b *batch) bool {
	j.aim()
	j.handles.prepare(b)
	var found mask
	slots := b.lanes[j.Source.Lane]
	for i := range b.n {
		slots[i] = sqlplan.Absent
		if slot, alive := j.handles.slot(b, i); alive && j.has(slot) {
			slots[i] = int64(slot)
			found.Add(uint8(i))
		}
	}
	b.width = j.Lanes
	if !j.Source.Left {
		return !b.keep(found) || j.next(b)
	}
	for i := range found.Minus(passing(j.on, b, found)).All() {
		slots[i] = sqlplan.Absent
	}
	b.reset(b.n)
	return j.next(b)
}

// A fanOut finds any number of rows for each that it is given, and passes them on in batches of its own.
type fanOut struct {
	join
	finders []finder
	in      *batch
	row     int // of in, whose matches are being found
	way     int
	found   rowBuffer
	flushAt int

	padded  rowBuffer // of a left join: the rows that pass its ON, and one for each row of in that has none
	matched int       // the rows of in before this one have had theirs
}

// A rowBuffer is a batch that is being filled. The lanes of earlier steps are copied into it when it is full.
type rowBuffer struct {
	*batch
	parents [size]uint8
	filled  int
}

func newFanOut(j join) *fanOut {
	f := &fanOut{join: j}
	f.found.batch = j.query.newBatch(j.query.Lanes)
	if j.Source.Left {
		f.padded.batch = j.query.newBatch(j.query.Lanes)
	}
	keys := j.query.newCompiler() // Its vectors must last while later steps run.
	for _, way := range j.Ways {
		f.finders = append(f.finders, keys.newFinder(f, way))
	}
	return f
}

func (f *fanOut) take(in *batch) bool {
	f.aim()
	f.in, f.flushAt = in, f.query.firstBatch
	f.found.filled, f.padded.filled = 0, 0
	f.matched = 0
	for _, finder := range f.finders {
		finder.prepare(in)
	}
	for f.row = 0; f.row < in.n; f.row++ {
		f.query.poll()
		for f.way = 0; f.way < len(f.finders); f.way++ {
			if !f.finders[f.way].find(f.row) {
				return false
			}
		}
	}
	return f.flush() && (!f.Source.Left || f.padUpTo(in.n) && f.pass(&f.padded))
}

// add takes a match: a slot or a row's number, with its instance or its distance.
func (f *fanOut) add(id, extra int64) bool {
	out := &f.found
	i := uint8(out.filled)
	out.parents[i] = uint8(f.row)
	out.lanes[f.Source.Extra][i] = extra // Without a lane for it this is lane 0, which is written after it.
	out.lanes[f.Source.Lane][i] = id
	if len(f.finders) > 1 {
		out.lanes[f.WayLane][i] = int64(f.way)
	}
	out.filled++
	return out.filled < f.flushAt || f.flush()
}

// seal makes a buffer's rows a batch, and reports whether there are any.
func (f *fanOut) seal(out *rowBuffer) bool {
	n := out.filled
	for l, from := range f.in.lanes[:f.Source.Lane] {
		to := out.lanes[l]
		for i, parent := range out.parents[:n] {
			to[i] = from[parent]
		}
	}
	out.filled = 0
	out.width = f.Lanes
	out.paged = -1
	out.reset(n)
	f.query.poll()
	return n > 0
}

func (f *fanOut) pass(out *rowBuffer) bool { return !f.seal(out) || f.next(out.batch) }

func (f *fanOut) flush() bool {
	f.flushAt = min(2*f.flushAt, size)
	if !f.Source.Left {
		return f.pass(&f.found)
	}
	if !f.seal(&f.found) {
		return true
	}
	for i := range passing(f.on, f.found.batch, f.found.wanted).All() {
		parent := int(f.found.parents[i])
		if !f.padUpTo(parent) {
			return false
		}
		for l := f.Source.Lane; l < f.Lanes; l++ {
			f.padded.lanes[l][f.padded.filled] = f.found.lanes[l][i]
		}
		if !f.pad(parent) {
			return false
		}
	}
	return f.query.firstBatch == size || f.pass(&f.padded)
}

// padUpTo gives a row of NULLs to each row of in, before one, that has had no match.
func (f *fanOut) padUpTo(row int) bool {
	for f.matched < row {
		f.padded.lanes[f.Source.Lane][f.padded.filled] = sqlplan.Absent
		if !f.pad(f.matched) {
			return false
		}
	}
	return true
}

// pad completes a row whose own lanes have been written.
func (f *fanOut) pad(parent int) bool {
	f.padded.parents[f.padded.filled] = uint8(parent)
	f.padded.filled++
	f.matched = parent + 1
	return f.padded.filled < size || f.pass(&f.padded)
}

// scanPages passes on the rows that all the step's tables have, a page at a time. Narrow may drop some, or be nil.
func (f *fanOut) scanPages(narrow func(*pages.Page, mask) mask) bool {
	if !f.flush() {
		return false
	}
	lead := &f.query.World.View.Handles
	for _, m := range f.maps {
		if m.Len <= lead.Len {
			lead = m
		}
	}
	for index, p := range lead.All() {
		rows := p.Mask
		for _, m := range f.maps {
			rows = rows.And(m.Page(index).Present())
		}
		if narrow != nil && !rows.Empty() {
			rows = narrow(f.maps[0].Page(index), rows)
		}
		if !rows.Empty() && !f.passPage(index, &rows) {
			return false
		}
	}
	return true
}

func (f *fanOut) passPage(index int, rows *mask) bool {
	out := f.found.batch
	n := listSlots(out.lanes[f.Source.Lane], index, rows)
	for l, from := range f.in.lanes[:f.Source.Lane] {
		to, id := out.lanes[l], from[f.row]
		for i := range to[:n] {
			to[i] = id
		}
	}
	out.width, out.paged = f.Lanes, f.Source.Lane
	out.reset(n)
	f.query.poll()
	return f.next(out)
}

func listSlots(slots *kernel.Vector, page int, rows *mask) (n int) {
	first := int64(pages.SlotAt(page, 0))
	if rows.Full() {
		kernels.Count(slots, first, size)
		return size
	}
	for w, word := range rows {
		for ; word != 0; word &= word - 1 {
			slots[uint8(n)] = first + int64(w<<6+bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}
