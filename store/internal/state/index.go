package state

import (
	"hash/maphash"

	"github.com/tidwall/btree"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// An Index finds the entities that have given values in some columns.
//
// It holds a key and a slot for each, where the key may be a hash, and a draft only adds entries until it is sealed.
// So it may name too many slots, and every lookup checks them against the rows. In return a write need not know the
// old value, and undoing one need not touch the index.
type Index struct {
	Columns []*Column
	id      int
	table   *Table
	Unique  bool
}

type posting struct {
	key  uint64
	slot pages.Slot
}

type filing struct {
	index *Index
	posting
}

type tree = btree.BTreeG[posting]

func newTree() *tree {
	less := func(a, b posting) bool { return a.key < b.key || a.key == b.key && a.slot < b.slot }
	return btree.NewBTreeGOptions(less, btree.Options{Degree: 16, NoLocks: true})
}

// Comparable returns a cell in the form in which equal values are equal.
func (c *Column) Comparable(v cell.Cell) cell.Cell {
	if v.Bits == 1<<63 && c.Codec.Class == cell.Real {
		return cell.Cell{}
	}
	return v
}

func (ix *Index) cells(buf []cell.Cell, row pages.Row) []cell.Cell {
	for _, c := range ix.Columns {
		buf = append(buf, row.Cell(c.Field))
	}
	return buf
}

// key is false if a ref among the values is none. Such rows are not indexed and, as in SQL, never clash.
func (ix *Index) key(values []cell.Cell) (key uint64, ok bool) {
	for i, c := range ix.Columns {
		v := c.Comparable(values[i])
		if v.Bits == 0 && c.Codec.Class == cell.Ref {
			return 0, false
		} else if v.Text != "" {
			v.Bits = maphash.String(ix.table.Catalog.seed, v.Text)
		}
		if i > 0 {
			key = maphash.Comparable(ix.table.Catalog.seed, key)
		}
		key ^= v.Bits
	}
	return key, true
}

func (ix *Index) rowKey(row pages.Row) (uint64, bool) {
	var buf [4]cell.Cell
	return ix.key(ix.cells(buf[:0], row))
}

// holds reports whether an entity belongs under a key.
func (s *Snapshot) holds(ix *Index, p posting) bool {
	rows := s.Rows(ix.table, p.slot)
	for i := range rows.Len {
		if key, ok := ix.rowKey(rows.At(i)); ok && key == p.key {
			return true
		}
	}
	return false
}

// count returns how many of an entity's rows have the values in the columns, all of one table.
func (s *Snapshot) count(slot pages.Slot, columns []*Column, values []cell.Cell) (n int) {
	rows := s.Rows(columns[0].Table, slot)
instances:
	for i := range rows.Len {
		for j, c := range columns {
			if c.Comparable(rows.At(i).Cell(c.Field)) != c.Comparable(values[j]) {
				continue instances
			}
		}
		n++
	}
	return n
}

// Lookup appends, in order, the slots of the entities that have the values. It finds no ref that is none.
func (s *Snapshot) Lookup(slots []pages.Slot, ix *Index, values []cell.Cell) []pages.Slot {
	if key, ok := ix.key(values); ok {
		s.indexes[ix.id].Ascend(posting{key: key}, func(p posting) bool {
			if p.key == key && s.count(p.slot, ix.Columns, values) > 0 {
				slots = append(slots, p.slot)
			}
			return p.key == key
		})
	}
	return slots
}

func (d *Draft) ownIndex(ix *Index) *tree {
	if d.indexes[ix.id] == d.Base.indexes[ix.id] {
		d.indexes[ix.id] = d.indexes[ix.id].Copy()
	}
	return d.indexes[ix.id]
}

// file adds the entries that an entity's rows need and the base lacks.
func (d *Draft) file(ix *Index, slot pages.Slot) {
	rows := d.Rows(ix.table, slot)
	for i := range rows.Len {
		key, ok := ix.rowKey(rows.At(i))
		if p := (posting{key, slot}); ok && !d.Base.holds(ix, p) {
			if _, known := d.ownIndex(ix).Set(p); !known {
				d.filed = append(d.filed, filing{ix, p})
			}
		}
	}
}

// purgeIndexes removes the entries that the draft has made stale.
func (d *Draft) purgeIndexes() {
	purge := func(ix *Index, p posting) {
		if !d.holds(ix, p) {
			d.ownIndex(ix).Delete(p)
		}
	}
	for _, f := range d.filed {
		purge(f.index, f.posting)
	}
	for _, ix := range d.Catalog.indexes {
		for change := range Changes(d.Base, &d.Snapshot, ix.table) {
			for row := range change.Removed.Or(change.Changed).All() {
				slot := pages.SlotAt(change.Page, row)
				old := d.Base.Rows(ix.table, slot)
				for i := range old.Len {
					if key, ok := ix.rowKey(old.At(i)); ok {
						purge(ix, posting{key, slot})
					}
				}
			}
		}
	}
}
