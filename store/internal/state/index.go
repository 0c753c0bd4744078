package state

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/ecsql/ecsql/store/internal/pages"
)

// An Index keeps the entities of a table in the order of some columns. It follows from the difference between
// versions of the table's pages, and no write tells it anything.
type Index struct {
	Columns []*Column
	Unique  bool
	id      int
	table   *Table
}

// A posting says that an entity has so many rows with a key.
type posting struct {
	key
	slot  pages.Slot
	count int32
}

func comparePostings(a, b posting) int {
	return cmp.Or(a.compare(b.key), cmp.Compare(a.slot, b.slot))
}

// A tree is one version of an index.
type tree struct {
	*btree.BTreeG[posting]
	walked atomic.Bool // a cursor of the draft has it, so the next write goes to a copy
}

func newTree() *tree {
	less := func(a, b posting) bool {
		if a.head != b.head {
			return a.head < b.head
		}
		if a.tail != b.tail {
			return a.tail < b.tail
		}
		return a.slot < b.slot
	}
	return &tree{BTreeG: btree.NewBTreeGOptions(less, btree.Options{Degree: 16, NoLocks: true})}
}

// treeOf returns an index with all the writes so far, but for those that a running loop made through pointers.
func (s *Snapshot) treeOf(ix *Index) *tree {
	if s.draft != nil && ix.table.stored.Journal.Pending() {
		s.draft.updateIndexes(ix.table, (*pages.Journal).Drain)
	}
	return s.indexes[ix.id]
}

// CatchUp does now what the next reads would, so that several goroutines may read the draft.
func (d *Draft) CatchUp() {
	for _, t := range d.Catalog.indexed {
		d.treeOf(t.Indexes[0])
	}
	d.relocate()
}

// updateIndexes applies to a table's indexes the differences that its journal gives.
func (d *Draft) updateIndexes(t *Table, read func(j *pages.Journal, base, draft *pages.Map, follow pages.Follower)) {
	edits := d.world.indexEdits.sized(len(t.Indexes))
	read(t.stored.Journal, d.Base.Map(t), d.Map(t), func(index int, old, current *pages.Page, rows pages.Mask) {
		for i := range t.differing(old, current, rows).All() {
			before, after := t.Layout.Trim(t.stored.RowsAt(old, i), t.stored.RowsAt(current, i))
			for n, ix := range t.Indexes {
				edits[n] = ix.appendEdits(edits[n], pages.SlotAt(index, i), before, after)
			}
		}
	})
	for n, ix := range t.Indexes {
		if len(edits[n]) > 0 {
			d.ownTree(ix).apply(edits[n], t.Multiple)
		}
	}
	edits.clear()
}

// appendEdits appends postings whose counts are to be added to the index's.
func (ix *Index) appendEdits(edits []posting, slot pages.Slot, before, after pages.Rows) []posting {
	for i := range max(before.Len, after.Len) {
		if i < before.Len && i < after.Len && ix.sameIn(before.At(i), after.At(i)) {
			continue
		}
		if i < before.Len && ix.lists(before.At(i)) {
			edits = append(edits, posting{ix.rowKey(before.At(i)), slot, -1})
		}
		if i < after.Len && ix.lists(after.At(i)) {
			edits = append(edits, posting{ix.rowKey(after.At(i)), slot, 1})
		}
	}
	return edits
}

func (ix *Index) sameIn(a, b pages.Row) bool {
	for _, c := range ix.Columns {
		if va, vb := a.Cell(c.Field), b.Cell(c.Field); c.Comparable(va) != c.Comparable(vb) {
			return false
		}
	}
	return true
}

func (d *Draft) ownTree(ix *Index) *tree {
	t := d.indexes[ix.id]
	if t == d.Base.indexes[ix.id] || t.walked.Load() {
		t = &tree{BTreeG: t.Copy()}
		d.indexes[ix.id] = t
	}
	return t
}

// apply adds counts. Only with counted can one be other than 0 or 1, which spares the others a search.
func (t *tree) apply(edits []posting, counted bool) {
	slices.SortFunc(edits, comparePostings) // Neighbours share their path through the tree.
	if t.Len() == 0 && !counted {
		for _, p := range edits {
			t.Load(p)
		}
		return
	}
	var hint btree.PathHint
	for _, p := range edits {
		if counted {
			known, _ := t.GetHint(p, &hint)
			p.count += known.count
		}
		if p.count > 0 {
			t.SetHint(p, &hint)
		} else {
			t.DeleteHint(p, &hint)
		}
	}
}

// indexEdits is room for the edits of a table's indexes, by index.
type indexEdits [][]posting

func (e *indexEdits) sized(indexes int) indexEdits {
	for len(*e) < indexes {
		*e = append(*e, nil)
	}
	return (*e)[:indexes]
}

func (e indexEdits) clear() {
	const keep = 1 << 16 // A burst should not hold its memory for ever.
	for n := range e {
		if cap(e[n]) > keep {
			e[n] = nil
		}
		e[n] = slices.Delete(e[n], 0, len(e[n]))
	}
}
