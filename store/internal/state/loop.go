package state

import (
	"sync"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// MaxTerms is the most components that one join takes.
const MaxTerms = 6

// A LoopKind says what a loop's body gets at a time.
type LoopKind uint8

// The kinds of loop.
const (
	ByEntity LoopKind = iota
	InRuns            // of neighbouring rows, so nothing may be added or removed meanwhile
)

// A Loop walks the entities that matched a join when it began. Its body may change anything.
//
// It starts as trusting, and hands out the chunks that it found as they are. The first time that its watch shows a write
// after which an entity may have stopped matching, it becomes rechecking, and stays so: it then tests the rest of each
// page again before it hands that out.
type Loop struct {
	Cursor
	join
	walk
	lease
	watch watch
	kind  LoopKind
	state loopState

	batches []Cursor
	handles [pages.Size]schema.Handle // a run's, copied so that the body cannot harm the world's
}

type loopState uint8

const (
	trusting loopState = iota
	rechecking
)

// A Cursor is what a loop's body gets of one page.
type Cursor struct {
	Handles *[pages.Size]schema.Handle
	Lanes   [MaxTerms]pages.Lane
	Rows    *pages.Mask
}

// A join is what a loop looks for.
type join struct {
	snapshot  *Snapshot
	terms     []Term
	maps      [MaxTerms]*pages.Map // by term
	cond      *Condition
	valued    bool // the condition looks at values, so any write may change who matches
	optional  bool // some term is
	termStore [MaxTerms]Term
}

// A walk is a loop's way through the chunks that matched.
type walk struct {
	chunks  []Chunk
	next    int        // the chunk after the current one
	page    int        // the current page, or noPage
	waiting pages.Mask // its rows that have not been handed out
	handed  pages.Mask // those that the cursor has, when rechecking
}

const noPage = -1

// A watch tells whether a counter of the editor has moved.
type watch struct {
	counter *uint64
	last    uint64
}

func (w *watch) reset() { w.last = *w.counter }

func newLoopPool() *sync.Pool { return &sync.Pool{New: func() any { return new(Loop) }} }

// NewLoop starts a loop over a snapshot, or over the draft that it belongs to if that is not nil. The caller must call
// End.
func NewLoop(s *Snapshot, d *Draft, terms []Term, c *Condition, kind LoopKind) (*Loop, error) {
	l := s.Catalog.loops.Get().(*Loop)
	chunks, err := s.Match(l.chunks[:0], terms, c)
	if err != nil {
		return nil, err
	}
	l.kind = kind
	l.state = trusting
	l.walk = walk{chunks: chunks, page: noPage}
	l.watch = watch{counter: &l.watch.last} // Without a draft, nothing moves.
	l.setJoin(s, terms, c)
	if d != nil {
		if err := d.enter(l); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *Loop) setJoin(s *Snapshot, terms []Term, c *Condition) {
	l.join = join{snapshot: s, cond: c, valued: c.valued()}
	l.terms = append(l.termStore[:0], terms...)
	for i, term := range terms {
		l.maps[i] = s.Map(term.Table)
		l.optional = l.optional || term.Optional
		l.Lanes[i] = term.Table.stored.Lane(term.Write || term.Optional)
	}
}

// Disturbed reports whether the body has done something after which the loop must look again.
func (l *Loop) Disturbed() bool { return *l.watch.counter != l.watch.last }

// Next points the cursor at the next rows, all of one page, or reports that there are none. After each of them, the
// caller asks Disturbed.
func (l *Loop) Next() bool {
	if l.state == trusting && !l.Disturbed() {
		if !l.nextChunk() {
			return false
		}
		l.Rows = &l.chunks[l.next-1].Rows
		l.waiting = pages.Mask{}
		l.aim()
		return true
	}
	if !l.findMatch() {
		return false
	}
	l.handed = l.waiting
	if l.valued { // Only the first was tested again.
		l.handed = pages.Mask{}
		l.handed.Add(uint8(l.waiting.Next(0)))
	}
	l.waiting = l.waiting.Minus(l.handed)
	l.Rows = &l.handed
	return true
}

// Complete reports whether the cursor has every row of its page, in every lane.
func (l *Loop) Complete() bool { return l.Rows.Full() && !l.optional }

// Return gives back the cursor's rows that come after row i, since they have not had their turn.
func (l *Loop) Return(i int) {
	after := *l.Rows
	after.DropBelow(i + 1)
	l.waiting = l.waiting.Or(after)
}

// Run returns the next neighbouring rows, and a copy of their handles, which is nil at the end.
func (l *Loop) Run() (from, to int, handles []schema.Handle) {
	if l.state == rechecking || l.Disturbed() || l.waiting.Empty() {
		if !l.findMatch() {
			return 0, 0, nil
		}
		if l.state == rechecking && l.valued {
			l.waiting = l.snapshot.narrow(l.cond, l.page, l.waiting)
		}
	}
	from, to = l.waiting.TakeRun()
	if to-from == 1 { // Most runs of a sparse join are, and a call of copy would double their cost.
		l.handles[0] = l.Handles[uint8(from)]
		return from, to, l.handles[:1:1]
	}
	return from, to, append(l.handles[:0:to-from], l.Handles[from:to]...)
}

// nextChunk leaves the current page for the next, if there is one.
func (l *Loop) nextChunk() bool {
	if l.next == len(l.chunks) {
		l.page = noPage
		return false
	}
	l.page = l.chunks[l.next].Page
	l.waiting = l.chunks[l.next].Rows
	l.next++
	return true
}

// findMatch moves on until the first waiting row is one that still matches, and points the cursor at its page.
func (l *Loop) findMatch() bool {
	astray := l.Disturbed()
	if astray {
		l.state = rechecking
	}
	for {
		if l.state == rechecking && l.page != noPage {
			l.dropUnmatched()
		}
		if !l.waiting.Empty() {
			break
		}
		if !l.nextChunk() {
			return false
		}
		astray = true
	}
	if astray {
		l.aim()
	}
	return true
}

func (l *Loop) dropUnmatched() {
	s := l.snapshot
	l.waiting = s.having(l.terms, l.page, l.waiting.And(s.Handles.Page(l.page).Present()))
	if !l.valued {
		l.waiting = s.narrow(l.cond, l.page, l.waiting)
		return
	}
	for i := range l.waiting.All() {
		if s.Matches(l.cond, pages.SlotAt(l.page, i)) {
			return
		}
		l.waiting.Drop(i)
	}
}

// aim points the cursor at the current page. It borrows first, in case a component is both written and read.
func (l *Loop) aim() {
	if l.writes {
		l.borrow()
	}
	for i, term := range l.terms {
		if p := l.maps[i].Page(l.page); term.Optional {
			l.Lanes[i].AimOptional(p)
		} else {
			l.Lanes[i].Aim(p)
		}
	}
	l.Handles = pages.Array[schema.Handle](l.snapshot.Handles.Page(l.page))
	l.watch.reset()
}

// Batches hands out all of the loop's work at once, a cursor for each page. The draft must not change until it is done.
func (l *Loop) Batches() []Cursor {
	for i := range l.chunks {
		l.page = l.chunks[i].Page
		l.next = i + 1
		l.aim()
		l.Rows = &l.chunks[i].Rows
		l.batches = append(l.batches, l.Cursor)
	}
	l.page = noPage
	return l.batches
}

// End finishes the loop: what its body wrote through pointers reaches the indexes and the tree.
func (l *Loop) End() error {
	var err error
	if l.draft != nil {
		err = l.draft.leave(l)
	}
	pool := l.snapshot.Catalog.loops
	l.Cursor = Cursor{}
	l.join = join{}
	l.lease = lease{}
	l.watch = watch{}
	clear(l.batches)
	l.batches = l.batches[:0]
	pool.Put(l)
	return err
}
