package pages

// A Journal lets an index follow a draft. It knows which rows the editor has handed out for writing since they were
// last drained, and keeps the rows as they were drained, so that a drain gives the old values with the new.
// A nil one notes nothing.
type Journal struct {
	pages   []entry // by index
	pending []int   // the indexes of the entries that have rows
	copied  []int   // and of those that have a copy
}

type entry struct {
	rows Mask
	copy *Page // the page as it was drained; nil while that is the draft's base's
}

// Note adds some rows of a page.
func (j *Journal) Note(index int, rows *Mask) {
	if j != nil && !rows.Empty() {
		j.pendingEntry(index).rows.include(rows)
	}
}

func (j *Journal) noteRow(s Slot) {
	if j != nil {
		j.add(s)
	}
}

func (j *Journal) add(s Slot) { j.pendingEntry(s.Page()).rows.Add(uint8(s)) }

func (j *Journal) pendingEntry(index int) *entry {
	if missing := index + 1 - len(j.pages); missing > 0 {
		j.pages = append(j.pages, make([]entry, missing)...)
	}
	e := &j.pages[index]
	if e.rows.Empty() {
		j.pending = append(j.pending, index)
	}
	return e
}

// Pending reports whether there is anything to drain.
func (j *Journal) Pending() bool { return j != nil && len(j.pending) > 0 }

// A Follower is told that some rows of a page may differ between two versions of it, either of which may be nil.
type Follower func(index int, old, current *Page, rows Mask)

// Drain passes the noted rows of a draft's map to follow.
func (j *Journal) Drain(base, draft *Map, follow Follower) {
	l := draft.Layout
	for _, index := range j.pending {
		e, current := &j.pages[index], draft.Page(index)
		if e.copy == nil {
			e.copy = l.copyOf(base.Page(index), index)
			j.copied = append(j.copied, index)
		}
		follow(index, e.copy, current, e.rows)
		present := e.rows.And(current.Present())
		l.copyRows(e.copy, current, &present)
		e.copy.Mask = e.copy.Mask.Minus(e.rows).Or(present)
		e.copy.source = 0
		e.rows = Mask{}
	}
	j.pending = j.pending[:0]
}

// Settle is the last drain of a draft. It compares the maps themselves, so what is committed never rests on the notes.
func (j *Journal) Settle(base, draft *Map, follow Follower) {
	for _, index := range j.copied {
		follow(index, j.pages[index].copy, draft.Page(index), everything)
	}
	for index := range Diff(base, draft) {
		if index >= len(j.pages) || j.pages[index].copy == nil {
			follow(index, base.Page(index), draft.Page(index), everything)
		}
	}
	j.Reset(draft.Layout)
}

// Reset forgets a draft.
func (j *Journal) Reset(l *Layout) {
	for _, index := range j.pending {
		j.pages[index].rows = Mask{}
	}
	for _, index := range j.copied {
		l.release(j.pages[index].copy)
		j.pages[index].copy = nil
	}
	j.pending = j.pending[:0]
	j.copied = j.copied[:0]
}
