package state

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// The rules span loaded and unloaded entities. This file has the checker's part for the unloaded ones.

func (c *checker) notePriors(touched []priorRecord) {
	if len(touched) > 0 {
		c.priors = make(map[schema.Handle]*Record, len(touched))
	}
	for _, prior := range slices.Backward(touched) {
		c.priors[prior.handle] = prior.record
	}
}

// records checks the records that were written, in what they differ from the entities before.
func (c *checker) records(before *Snapshot, touched []priorRecord) {
	for _, h := range handlesOf(touched) {
		r, _ := c.unloaded.overlay.get(h)
		if r == nil || c.stopped {
			continue
		}
		c.recordRequirements(r)
		slot, wasLoaded := before.Slot(h)
		for _, part := range r.Parts {
			sound := c.priors[h].Rows(part.Table)
			if wasLoaded {
				sound = before.Rows(part.Table, slot)
			}
			c.part(r, part, sound)
		}
	}
}

func (c *checker) part(r *Record, part Part, sound pages.Rows) {
	t := part.Table
	if t.Layout.EqualRows(sound, part.Rows) && !t.Singleton {
		return
	}
	c.entity(t, r.Handle, sound, part.Rows)
	c.repeats(r, part)
	if t.Singleton {
		c.singleton(t)
	}
}

func (c *checker) recordRequirements(r *Record) {
	for _, part := range r.Parts {
		for _, required := range part.Table.required {
			if required.Storage != schema.Transient && r.Rows(required).Len == 0 {
				c.fail(part.Table.lacks(r.Handle, required))
			}
		}
	}
}

// repeats checks that a record's own instances differ in their unique fields.
func (c *checker) repeats(r *Record, part Part) {
	for _, ix := range part.Table.Indexes {
		if !ix.Unique || part.Rows.Len < 2 {
			continue
		}
		seen := make(map[key]bool, part.Rows.Len)
		for i := range part.Rows.Len {
			row := part.Rows.At(i)
			if seen[ix.rowKey(row)] && !ix.hasNone(ix.cells(nil, row)) {
				c.fail(ix.clash(r.Handle, r.Handle, row))
			}
			seen[ix.rowKey(row)] = true
		}
	}
}

// CheckRecord reports the rules that a record breaks by itself: those of its values, their bounds and its components'
// requirements. Its refs and its unique values are left to the caller. It returns false if report said stop.
func (s *Snapshot) CheckRecord(r *Record, report func(error) bool) bool {
	c := checker{Draft: &Draft{Snapshot: *s}, report: report}
	c.unloaded.used = true // So the refs are put aside.
	c.recordRequirements(r)
	for _, part := range r.Parts {
		for i := range part.Rows.Len {
			c.values(part.Table, r.Handle, part.Rows.At(i))
		}
	}
	return !c.stopped
}

// unloadedWith returns the unloaded entities that a query finds, or none if it fails the check by failing itself.
func (c *checker) unloadedWith(q Query) []schema.Handle {
	handles, err := c.findAll(q)
	if err != nil {
		c.fail(err)
	}
	return handles
}

// unloadedTwin returns an unloaded entity other than h that has a row's values in a unique index, or 0.
func (c *checker) unloadedTwin(ix *Index, h schema.Handle, row pages.Row) schema.Handle {
	values := ix.cells(nil, row)
	// A file's own index has kept its rows apart, and it holds no transient ones.
	if c.loading || ix.table.Storage == schema.Transient || ix.hasNone(values) {
		return 0
	}
	q := Query{Table: ix.table}
	for i, column := range ix.Columns {
		q.Tests = append(q.Tests, Test{column, "=", values[i : i+1]})
	}
	for _, other := range c.unloadedWith(q) {
		if other != h {
			return other
		}
	}
	return 0
}

func (c *checker) outwardRefs() {
	if len(c.outward) == 0 || c.stopped {
		return
	}
	targets := make([]schema.Handle, len(c.outward))
	for i, ref := range c.outward {
		targets[i] = ref.target
	}
	found, err := c.Records(sortedSet(targets), nil)
	if err != nil {
		c.fail(err)
		return
	}
	for _, ref := range c.outward {
		if _, unloaded := slices.BinarySearchFunc(found, ref.target, (*Record).compare); !unloaded {
			c.fail(ref.column.dangles(ref.holder, ref.target))
		}
	}
}

// unreferencedByRecords looks again for the refs that on_delete has acted on only if records have been written.
func (c *checker) unreferencedByRecords(gone []schema.Handle) {
	if !c.HasUnloaded() {
		return
	}
	gone = sortedSet(gone)
	for _, ref := range c.Catalog.refs {
		if ref.Declared.OnDelete != schema.Restrict && len(c.priors) == 0 {
			continue
		}
		holders, err := c.unloadedReferrers(ref, gone)
		if err != nil {
			c.fail(err)
			return
		}
		for _, r := range holders {
			rows := r.Rows(ref.Table)
			for i := range rows.Len {
				if target := ref.target(rows.At(i)); contains(gone, target) {
					c.fail(ref.stillRefers(r.Handle, target))
				}
			}
		}
	}
}
