package state

import (
	"sync/atomic"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Draft is the next version while it is being written. A world has one at a time, and dropping it rolls it back.
type Draft struct {
	Snapshot
	Base *Snapshot // what it started from

	world  *World
	editor *pages.Editor
	loops  []*Loop         // those that are running, outermost first
	gone   []schema.Handle // the entities that were despawned, in order
	filed  []filing        // index entries that were added, and may have gone stale since
	guard  guard
}

// Begin starts a draft of the newest version.
func (w *World) Begin() *Draft { return w.begin(&w.current.Load().Snapshot) }

// BeginEmpty starts a draft that will replace all that the world holds.
func (w *World) BeginEmpty() *Draft {
	empty := w.empty()
	return w.begin(&empty)
}

func (w *World) begin(base *Snapshot) *Draft {
	w.editor.Begin()
	d := &Draft{Snapshot: base.clone(), Base: base, world: w, editor: &w.editor}
	d.space, d.tree = &w.writerSpace, nil
	return d
}

// Seal ends the writing: it brings the indexes up to date, and passes each broken rule to report until that says stop.
func (d *Draft) Seal(report func(error) bool) {
	d.purgeIndexes()
	c := checker{Draft: d, report: report, final: true}
	c.changes(d.Base, d.gone)
	for _, t := range d.Catalog.Tables {
		d.prune(d.Base.Map(t), d.Map(t))
	}
	for index := range pages.Diff(&d.Base.Handles, &d.Handles) {
		d.lowFree = min(d.lowFree, pages.SlotAt(index, 0))
		d.editor.Prune(&d.Handles, index)
	}
}

func (d *Draft) prune(before, after *pages.Map) {
	for index := range pages.Diff(before, after) {
		d.editor.Prune(after, index)
	}
}

// Publish makes a sealed draft the newest version, and returns the one that was, which the caller must Release.
func (d *Draft) Publish() *Version {
	v := &Version{d.Snapshot, d.editor.Publish()}
	v.space, v.tree = &d.world.readerSpace, new(atomic.Pointer[spatial.Tree])
	if d.space.tree != nil && d.space.rev == d.Map(d.Catalog.Position).Rev {
		v.tree.Store(d.space.tree)
	}
	return d.world.current.Swap(v)
}

// A Mark is a point to which a draft can go back.
type Mark struct {
	Snapshot // the draft as it was; good until Undo or Keep
	pages    pages.Mark
	gone     int
}

// Mark starts a nested draft.
func (d *Draft) Mark() *Mark {
	m := &Mark{d.clone(), d.editor.Mark(), len(d.gone)}
	d.eachLent(func(rows *pages.Map, index int) { d.editor.Lent(&m.pages, rows, index) })
	return m
}

// eachLent calls fn for each page into which a running loop has handed out pointers.
func (d *Draft) eachLent(fn func(m *pages.Map, index int)) {
	for _, l := range d.loops {
		for _, term := range l.terms {
			if term.Write && l.page >= 0 {
				fn(d.Map(term.Table), l.page)
			}
		}
	}
}

// Check returns the first rule that the writes since a mark break.
func (d *Draft) Check(m *Mark) (fault error) {
	// A write through a pointer moves no revision, so what is known of these pages' floats may be out of date.
	d.eachLent(func(rows *pages.Map, index int) { d.editor.Own(rows, index) })
	c := checker{Draft: d, report: func(err error) bool { fault = err; return false }}
	c.changes(&m.Snapshot, d.gone[m.gone:])
	return fault
}

// Undo drops the writes since a mark.
func (d *Draft) Undo(m *Mark) {
	d.editor.Undo(m.pages)
	maps := d.maps // Running loops point into this.
	copy(maps, m.maps)
	d.Snapshot, d.gone = m.Snapshot, d.gone[:m.gone]
	d.maps = maps
}

// Keep accepts the writes since a mark.
func (d *Draft) Keep(m *Mark) { d.editor.Keep(m.pages, len(d.loops) == 0) }

// A guard is asked before the first write to each component.
type guard struct {
	ask     func(component string) error
	allowed []bool        // by table
	spawned schema.Handle // entities from this one on are being spawned, which needs no leave
}

// Guard sets the function that may refuse writes from now on; nil refuses none. It is not asked about despawning, about
// what on_delete does, or about the entities that are spawned while it is set.
func (d *Draft) Guard(ask func(component string) error) {
	if d.guard.allowed == nil && ask != nil {
		d.guard.allowed = make([]bool, len(d.Catalog.Tables))
	}
	clear(d.guard.allowed)
	d.guard.ask, d.guard.spawned = ask, d.NextHandle
}

func (d *Draft) permit(t *Table, slot pages.Slot) error {
	g := &d.guard
	if g.ask == nil || g.allowed[t.ID] || d.Handle(slot) >= g.spawned {
		return nil
	}
	err := g.ask(t.Name)
	g.allowed[t.ID] = err == nil
	return err
}
