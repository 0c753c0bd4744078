package state

import (
	"cmp"
	"slices"

	"github.com/tidwall/btree"

	"github.com/ecsql/ecsql/schema"
)

// An overlay holds the records of some entities in memory, with indexes, and hides what the file says of them. A nil one
// is empty.
type overlay struct {
	entries  *btree.BTreeG[overlayEntry]
	postings *btree.BTreeG[recordPosting]
	newest   int64 // of its entries' versions
}

type overlayEntry struct {
	handle  schema.Handle
	record  *Record // nil for an entity that is not unloaded
	version int64   // that wrote it
}

type recordPosting struct {
	index int
	key
	handle schema.Handle
}

// clone shares memory with o until either is written.
func (o *overlay) clone() *overlay {
	if o != nil {
		return &overlay{o.entries.Copy(), o.postings.Copy(), o.newest}
	}
	options := btree.Options{Degree: 16, NoLocks: true}
	return &overlay{
		entries: btree.NewBTreeGOptions(func(a, b overlayEntry) bool { return a.handle < b.handle }, options),
		postings: btree.NewBTreeGOptions(func(a, b recordPosting) bool {
			return cmp.Or(cmp.Compare(a.index, b.index), a.compare(b.key), cmp.Compare(a.handle, b.handle)) < 0
		}, options),
	}
}

func (o *overlay) get(h schema.Handle) (r *Record, known bool) {
	if o == nil {
		return nil, false
	}
	e, known := o.entries.Get(overlayEntry{handle: h})
	return e.record, known
}

func (o *overlay) has(h schema.Handle) bool {
	_, known := o.get(h)
	return known
}

func (o *overlay) set(e overlayEntry) {
	old, _ := o.entries.Set(e)
	old.record.eachPosting(o.postings.Delete)
	e.record.eachPosting(o.postings.Set)
	o.newest = max(o.newest, e.version)
}

func (r *Record) eachPosting(fn func(recordPosting) (recordPosting, bool)) {
	if r == nil {
		return
	}
	for _, part := range r.Parts {
		for _, ix := range part.Table.Indexes {
			for i := range part.Rows.Len {
				if row := part.Rows.At(i); ix.lists(row) {
					fn(recordPosting{ix.id, ix.rowKey(row), r.Handle})
				}
			}
		}
	}
}

// after returns the part of the overlay that was written after a version.
func (o *overlay) after(version int64) *overlay {
	if o == nil || o.newest <= version {
		return nil
	}
	rest := o.clone()
	o.entries.Scan(func(e overlayEntry) bool {
		if e.version <= version {
			rest.entries.Delete(e)
			e.record.eachPosting(rest.postings.Delete)
		}
		return true
	})
	return rest
}

// find is [Archive.Find].
func (o *overlay) find(q Query, after schema.Handle, limit int) (handles []schema.Handle) {
	if o == nil {
		return nil
	}
	ix, keys, exact := q.keys()
	if ix == nil {
		o.entries.Ascend(overlayEntry{handle: after + 1}, func(e overlayEntry) bool {
			if q.finds(e.record) {
				handles = append(handles, e.handle)
			}
			return limit == 0 || len(handles) < limit
		})
		return handles
	}
	for _, k := range keys {
		start := len(handles)
		o.postings.Ascend(recordPosting{ix.id, k, after + 1}, func(p recordPosting) bool {
			if p.index != ix.id || p.key != k {
				return false
			}
			if r, _ := o.get(p.handle); exact || q.finds(r) {
				handles = append(handles, p.handle)
			}
			return limit == 0 || len(handles)-start < limit
		})
	}
	slices.Sort(handles)
	handles = slices.Compact(handles)
	if limit > 0 && len(handles) > limit {
		return handles[:limit]
	}
	return handles
}
