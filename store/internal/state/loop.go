package state

import (
	"slices"
	"sync"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// MaxTerms is the most components that one join takes.
const MaxTerms = 6

// A Loop walks the entities that matched a join when it began. Its body may change anything, so whenever the draft has
// changed shape it looks again at the rest of its page.
type Loop struct {
	Cursor

	snapshot *Snapshot
	draft    *Draft // nil when nothing can be written
	terms    []Term
	cond     *Condition
	chunks   []Chunk
	batches  []Cursor
	next     int        // the chunk after the current one
	page     int        // the current page, or -1
	rest     pages.Mask // its rows that have not had their turn
	runs     bool
	valued   bool

	watched    *uint64 // the editor's counter that moves when an entity may have stopped matching
	seen       uint64
	stale      bool // it has moved since the loop began
	still      uint64
	gone       int  // the length of the draft's list when the loop began
	holdsSpace bool // this is the outermost loop that writes positions

	writes    bool
	maps      [MaxTerms]*pages.Map // by term
	turn      pages.Mask           // rows that were taken from rest
	termStore [MaxTerms]Term
	handles   [pages.Size]schema.Handle
}

// A Cursor is what a loop's body gets of one page.
type Cursor struct {
	Handles *[pages.Size]schema.Handle
	Lanes   [MaxTerms]pages.Lane
	Rows    *pages.Mask
}

// NewLoop starts a loop over a snapshot, or over the draft that it belongs to if that is not nil. The caller must call
// End. A loop with runs forbids adding and removing.
func NewLoop(s *Snapshot, d *Draft, terms []Term, c *Condition, runs bool) (*Loop, error) {
	l := s.Catalog.loops.Get().(*Loop)
	l.snapshot, l.draft, l.cond, l.runs, l.valued = s, d, c, runs, c.valued()
	l.terms, l.next, l.page, l.rest = append(l.termStore[:0], terms...), 0, -1, pages.Mask{}
	l.watched, l.stale, l.holdsSpace = &l.still, false, false
	l.mapTerms()
	var err error
	if l.chunks, err = s.Match(l.chunks[:0], terms, c); err == nil && d != nil {
		err = d.enter(l)
	}
	if err != nil {
		return nil, err
	}
	l.seen = *l.watched
	return l, nil
}

func (l *Loop) mapTerms() {
	l.writes = false
	for i, term := range l.terms {
		l.maps[i], l.Lanes[i], l.writes = l.snapshot.Map(term.Table), term.Table.stored.Lane(term.Write), l.writes || term.Write
	}
}

func newLoopPool() *sync.Pool { return &sync.Pool{New: func() any { return new(Loop) }} }

func (d *Draft) enter(l *Loop) error {
	for _, term := range l.terms {
		if err := d.permitAll(term, l.chunks); err != nil {
			return err
		}
	}
	for _, term := range l.terms {
		if term.Write && term.Table == d.Catalog.Position && d.located.Layout == nil {
			d.located, l.holdsSpace = d.editor.Fork(d.Map(term.Table)), true
		}
	}
	if l.watched = &d.editor.Shape; l.valued {
		l.watched = &d.editor.Clock
	}
	l.gone, d.loops = len(d.gone), append(d.loops, l)
	return nil
}

func (d *Draft) permitAll(term Term, chunks []Chunk) error {
	for _, chunk := range chunks {
		if !term.Write || d.guard.ask == nil || d.guard.allowed[term.Table.ID] {
			return nil
		}
		for i := range chunk.Rows.All() {
			if err := d.permit(term.Table, pages.SlotAt(chunk.Page, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Disturbed reports whether the body has done something after which the loop must look again.
func (l *Loop) Disturbed() bool { return *l.watched != l.seen }

// Next points the cursor at the next rows, all of one page, or reports that there are none. After each of them, the
// caller asks Disturbed.
func (l *Loop) Next() bool {
	if l.stale || l.Disturbed() {
		return l.nextAfterDisturbance()
	} else if l.writes {
		l.leavePage()
	}
	if l.next == len(l.chunks) {
		return false
	}
	chunk := &l.chunks[l.next]
	l.page, l.Rows, l.next = chunk.Page, &chunk.Rows, l.next+1
	if l.writes {
		l.own(chunk.Page)
		l.seen = *l.watched
	}
	l.aim(&l.Cursor, chunk.Page)
	return true
}

func (l *Loop) nextAfterDisturbance() bool {
	if !l.ready() {
		return false
	}
	if l.turn, l.Rows = l.rest, &l.turn; l.valued { // Only the first was tested again.
		l.turn = pages.Mask{}
		l.turn.Add(uint8(l.rest.Next(0)))
	}
	l.rest = l.rest.Minus(l.turn)
	return true
}

// Return gives back the cursor's rows that come after row i, since they have not had their turn.
func (l *Loop) Return(i int) {
	after := *l.Rows
	clear(after[:i>>6])
	after[i>>6] &= ^uint64(1) << (i & 63)
	l.rest = l.rest.Or(after)
}

// Run returns the next neighbouring rows, and a copy of their handles, which is nil at the end.
func (l *Loop) Run() (from, to int, handles []schema.Handle) {
	if !l.ready() {
		return 0, 0, nil
	}
	if l.stale && l.valued {
		l.rest = l.snapshot.narrow(l.cond, l.page, l.rest)
	}
	from = l.rest.Next(0)
	to = l.rest.NextGap(from)
	for w := from >> 6; w < len(l.rest) && w<<6 < to; w++ {
		l.rest[w] &^= 1<<min(to-w<<6, 64) - 1
	}
	return from, to, append(l.handles[:0:to-from], l.Handles[from:to]...)
}

// ready moves on until the first row of l.rest is one that still matches, and points the cursor at its page.
func (l *Loop) ready() bool {
	aim := l.Disturbed()
	l.stale = l.stale || aim
	for {
		if l.stale && l.page >= 0 {
			l.dropUnmatched()
		}
		if !l.rest.Empty() {
			break
		}
		l.leavePage()
		if l.next == len(l.chunks) {
			return false
		}
		l.page, l.rest, aim = l.chunks[l.next].Page, l.chunks[l.next].Rows, true
		l.next++
	}
	if aim {
		l.own(l.page)
		l.aim(&l.Cursor, l.page)
		l.seen = *l.watched
	}
	return true
}

func (l *Loop) dropUnmatched() {
	s := l.snapshot
	l.rest = s.having(l.terms, l.page, l.rest.And(s.Handles.Page(l.page).Present()))
	if !l.valued {
		l.rest = s.narrow(l.cond, l.page, l.rest)
		return
	}
	for i := l.rest.Next(0); i < pages.Size && !s.Matches(l.cond, pages.SlotAt(l.page, uint8(i))); i = l.rest.Next(i) {
		l.rest.Drop(uint8(i))
	}
}

// own comes before aim, in case a component is both written and read.
func (l *Loop) own(index int) {
	for i, term := range l.terms {
		if term.Write {
			l.draft.editor.Own(l.maps[i], index)
		}
	}
}

func (l *Loop) aim(c *Cursor, index int) {
	for i, m := range l.maps[:len(l.terms)] {
		c.Lanes[i].Aim(m.Page(index))
	}
	c.Handles = pages.Array[schema.Handle](l.snapshot.Handles.Page(index))
}

func (l *Loop) leavePage() {
	for _, term := range l.terms {
		// A page that the loop skipped whole may still be shared, and must not be written to.
		if m := l.snapshot.Map(term.Table); term.Write && l.page >= 0 && l.draft.editor.Owns(m, l.page) {
			term.Table.stored.CheckFloats(m.Page(l.page))
		}
	}
	l.page = -1
}

// Batches hands out all of the loop's work at once, a cursor for each page. The draft must not change until it is done.
func (l *Loop) Batches() []Cursor {
	l.batches = l.batches[:0]
	for i := range l.chunks {
		l.own(l.chunks[i].Page)
		l.aim(&l.Cursor, l.chunks[i].Page)
		l.Rows = &l.chunks[i].Rows
		l.batches = append(l.batches, l.Cursor)
	}
	l.next = len(l.chunks)
	return l.batches
}

// End finishes the loop: what its body wrote through pointers reaches the indexes and the tree.
func (l *Loop) End() {
	if d := l.draft; d != nil {
		l.leavePage()
		d.loops = slices.DeleteFunc(d.loops, func(other *Loop) bool { return other == l })
		if l.holdsSpace {
			d.located = pages.Map{}
		}
		if l.fileWrites() {
			d.cascade(l.gone)
		}
	}
	pool := l.snapshot.Catalog.loops
	l.Cursor, l.snapshot, l.draft, l.cond, l.watched, l.termStore = Cursor{}, nil, nil, nil, nil, [MaxTerms]Term{}
	clear(l.maps[:])
	clear(l.batches)
	l.batches = l.batches[:0]
	pool.Put(l)
}

func (l *Loop) fileWrites() (indexed bool) {
	for _, term := range l.terms {
		for _, ix := range term.Table.Indexes {
			if !term.Write {
				break
			}
			indexed = true
			for _, chunk := range l.chunks[:l.next] {
				for i := range chunk.Rows.All() {
					l.draft.file(ix, pages.SlotAt(chunk.Page, i))
				}
			}
		}
	}
	return indexed
}

// Lending reports whether a loop has handed out pointers, through which rows may change while no revision does.
func (d *Draft) Lending() bool {
	return slices.ContainsFunc(d.loops, func(l *Loop) bool {
		return slices.ContainsFunc(l.terms, func(t Term) bool { return t.Write })
	})
}
