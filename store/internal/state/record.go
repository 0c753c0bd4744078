package state

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Record is an unloaded entity. It never changes.
type Record struct {
	Handle   schema.Handle
	Template string
	Alone    bool   // it was unloaded by itself, and not along with one that it would despawn with
	Parts    []Part // its saved components, in the order of the tables
}

// A Part is what a record has of one component.
type Part struct {
	Table *Table
	Rows  pages.Rows
}

// Rows returns what the record, which may be nil, has of a component.
func (r *Record) Rows(t *Table) pages.Rows {
	if r != nil {
		if i, found := r.find(t); found {
			return r.Parts[i].Rows
		}
	}
	return pages.Rows{}
}

func (r *Record) find(t *Table) (int, bool) {
	return slices.BinarySearchFunc(r.Parts, t, func(p Part, t *Table) int { return cmp.Compare(p.Table.ID, t.ID) })
}

// with returns a copy that has other rows of a component that the record has.
func (r *Record) with(t *Table, rows pages.Rows) *Record {
	changed := *r
	changed.Parts = slices.Clone(r.Parts)
	i, _ := r.find(t)
	changed.Parts[i].Rows = rows
	if rows.Len == 0 {
		changed.Parts = slices.Delete(changed.Parts, i, i+1)
	}
	return &changed
}

func (r *Record) compare(h schema.Handle) int { return cmp.Compare(r.Handle, h) }

func (r *Record) equal(o *Record) bool {
	if r == nil || o == nil {
		return r == o
	}
	return r.Template == o.Template && r.Alone == o.Alone && slices.EqualFunc(r.Parts, o.Parts, func(a, b Part) bool {
		return a.Table == b.Table && a.Table.Layout.EqualRows(a.Rows, b.Rows)
	})
}

// RecordOf returns the entity at a slot as it would be unloaded, which is as a commit would leave it.
func (s *Snapshot) RecordOf(slot pages.Slot, alone bool) *Record {
	r := &Record{Handle: s.Handle(slot), Template: s.Template(slot), Alone: alone}
	for _, t := range s.Catalog.Tables {
		if t.Storage != schema.Transient && s.Has(t, slot) {
			rows, _ := t.clamped(s.Rows(t, slot))
			r.Parts = append(r.Parts, Part{t, t.withPositiveZeros(rows)})
		}
	}
	return r
}

// An Archive reads the unloaded entities in a world's file, as of its last save or a later one. Any goroutine may call it.
type Archive interface {
	// Records returns those of some ascending handles that are unloaded, in order, with their rows of the given tables.
	Records(handles []schema.Handle, tables []*Table) ([]*Record, error)
	// Find returns the unloaded entities above a handle that a query finds, in order: at most limit, unless that is 0.
	Find(q Query, after schema.Handle, limit int) ([]schema.Handle, error)
	// Exact returns an error if another process has taken the file past a version, and its rows are no longer to be had.
	Exact(version int64) error
}

// A Query finds the unloaded entities that have a row of a table that passes every test. Without a table, it finds all.
type Query struct {
	Table *Table
	Tests []Test
}

// A Test compares a column as SQL does, so a ref that is none passes no test.
type Test struct {
	Column *Column
	Op     string      // =, <, <=, > or >=
	Values []cell.Cell // only = may have several, and then any of them will do
}

func (q Query) finds(r *Record) bool {
	if r == nil || q.Table == nil {
		return r != nil
	}
	rows := r.Rows(q.Table)
	for i := range rows.Len {
		if !slices.ContainsFunc(q.Tests, func(t Test) bool { return !t.passes(rows.At(i)) }) {
			return true
		}
	}
	return false
}

func (t Test) passes(row pages.Row) bool {
	v := row.Cell(t.Column.Field)
	return !t.Column.isNone(v) && slices.ContainsFunc(t.Values, func(given cell.Cell) bool {
		switch order := t.Column.compare(v, given); t.Op {
		case "<":
			return order < 0
		case "<=":
			return order <= 0
		case ">":
			return order > 0
		case ">=":
			return order >= 0
		default:
			return order == 0
		}
	})
}

// keys returns an index that has all that the query finds under some keys, or nil. With exact, it has nothing else there.
func (q Query) keys() (_ *Index, keys []key, exact bool) {
	if q.Table == nil {
		return nil, nil, false
	}
	for _, ix := range q.Table.Indexes {
		if keys := q.keysIn(ix); keys != nil {
			return ix, keys, len(q.Tests) == len(ix.Columns)
		}
	}
	return nil, nil, false
}

func (q Query) keysIn(ix *Index) (keys []key) {
	var values []cell.Cell
	for _, c := range ix.Columns {
		i := slices.IndexFunc(q.Tests, func(t Test) bool { return t.Column == c && t.Op == "=" })
		if i < 0 || len(ix.Columns) > 1 && len(q.Tests[i].Values) > 1 {
			return nil
		}
		values = append(values, q.Tests[i].Values...)
	}
	for some := range slices.Chunk(values, len(ix.Columns)) {
		if !ix.hasNone(some) {
			keys = append(keys, ix.key(some))
		}
	}
	return keys
}

func sortedSet(handles []schema.Handle) []schema.Handle {
	return slices.Compact(slices.Sorted(slices.Values(handles)))
}

func contains(set []schema.Handle, h schema.Handle) bool {
	_, found := slices.BinarySearch(set, h)
	return found
}
