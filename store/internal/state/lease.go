package state

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A lease is a loop's hold on a draft, whose pages it borrows to hand out pointers into them.
type lease struct {
	draft      *Draft // nil when nothing can be written
	writes     bool   // some term does
	forked     bool   // this is the outermost loop that writes positions, so the draft's fork of them ends with it
	goneBefore int    // the entities that the draft had despawned when the loop began
}

// enter adds a loop to the running ones, unless the guard refuses what it would write.
func (d *Draft) enter(l *Loop) error {
	if err := d.permitLoop(l); err != nil {
		return err
	}
	l.lease = lease{draft: d, goneBefore: len(d.gone)}
	for _, term := range l.terms {
		l.writes = l.writes || term.Write
		if term.Write && !slices.Contains(d.lent, term.Table) {
			d.lent = append(d.lent, term.Table)
		}
		if term.Write && term.Table == d.Catalog.Position && d.located.Layout == nil {
			d.located = d.editor.Fork(d.Map(term.Table))
			l.forked = true
		}
	}
	l.watch.counter = &d.editor.Shape
	if l.valued {
		l.watch.counter = &d.editor.Clock
	}
	l.watch.reset()
	d.loops = append(d.loops, l)
	return nil
}

func (d *Draft) permitLoop(l *Loop) error {
	for i, term := range l.terms {
		for n := 0; term.Write && n < len(l.chunks) && d.guard.guards(term.Table); n++ {
			chunk := &l.chunks[n]
			rows := chunk.Rows.And(l.maps[i].Page(chunk.Page).Present())
			if err := d.permitRows(term.Table, chunk.Page, &rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// borrow makes the current page of each written term the draft's own.
func (l *Loop) borrow() {
	rows := &l.chunks[l.next-1].Rows
	for i, term := range l.terms {
		if term.Write && (!term.Optional || l.maps[i].Page(l.page).HasAny(rows)) {
			l.draft.editor.Lend(l.maps[i], l.page, rows)
		}
	}
}

// leave takes a loop from the running ones, and lets its writes take effect.
func (d *Draft) leave(l *Loop) error {
	l.page = noPage
	d.loops = slices.DeleteFunc(d.loops, func(other *Loop) bool { return other == l })
	if l.forked {
		d.located = pages.Map{}
		d.moved = d.moved[:0]
	}
	indexed := false
	for _, term := range l.terms {
		if journal := term.Table.stored.Journal; term.Write && journal != nil {
			indexed = true
			for i := range l.chunks[:l.next] {
				journal.Note(l.chunks[i].Page, &l.chunks[i].Rows)
			}
		}
	}
	if indexed { // A ref may now lead to an entity that the body despawned.
		return d.cascade(l.goneBefore)
	}
	return nil
}

// Lending reports whether a loop has handed out pointers, through which rows may change while no revision does.
func (d *Draft) Lending() bool {
	return slices.ContainsFunc(d.loops, func(l *Loop) bool { return l.writes })
}

// eachLent calls fn for each page into which a running loop has handed out pointers.
func (d *Draft) eachLent(fn func(m *pages.Map, index int)) {
	for _, l := range d.loops {
		for i, term := range l.terms {
			if term.Write && l.page != noPage && l.maps[i].Page(l.page) != nil {
				fn(l.maps[i], l.page)
			}
		}
	}
}

// touchLent moves the revisions of the lent pages, so that nothing that is remembered of them is trusted.
func (d *Draft) touchLent() {
	d.eachLent(func(m *pages.Map, index int) { d.editor.Lend(m, index, &pages.Mask{}) })
}

// awaitsOnDelete reports whether a running loop will apply on_delete to a column's refs to an entity when it ends.
func (d *Draft) awaitsOnDelete(ref *Column, h schema.Handle) bool {
	writes := func(term Term) bool { return term.Write && term.Table == ref.Table }
	return ref.Declared.OnDelete != schema.Restrict && slices.ContainsFunc(d.loops, func(l *Loop) bool {
		return slices.ContainsFunc(l.terms, writes) && slices.Contains(d.gone[l.goneBefore:], h)
	})
}

type runningLoops []*Loop

// Reads implements [pages.Readers].
func (loops *runningLoops) Reads(p *pages.Page) bool {
	for _, l := range *loops {
		if l.Handles != nil && pages.Holds(p, l.Handles) {
			return true
		}
		for i := range l.terms {
			if l.Lanes[i].Reads(p) {
				return true
			}
		}
	}
	return false
}
