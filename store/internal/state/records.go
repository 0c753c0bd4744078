package state

import (
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// This file reads a snapshot's unloaded entities, through the layers that shelf.go describes.

// Record returns an entity if it is unloaded, and otherwise nil.
func (s *Snapshot) Record(h schema.Handle) (*Record, error) { return s.record(h, s.Catalog.saved) }

// IsUnloaded reports whether an entity is.
func (s *Snapshot) IsUnloaded(h schema.Handle) (bool, error) {
	r, err := s.record(h, nil)
	return r != nil, err
}

func (s *Snapshot) record(h schema.Handle, tables []*Table) (*Record, error) {
	if !s.HasUnloaded() {
		return nil, nil
	}
	records, err := s.recordsAt([]schema.Handle{h}, tables)
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// Records returns those of some ascending handles that are unloaded, with their rows of at least the given tables.
func (s *Snapshot) Records(handles []schema.Handle, tables []*Table) ([]*Record, error) {
	records, err := s.recordsAt(handles, tables)
	return slices.DeleteFunc(records, func(r *Record) bool { return r == nil }), err
}

// recordsAt is Records with a nil for each of the others.
func (s *Snapshot) recordsAt(handles []schema.Handle, tables []*Table) ([]*Record, error) {
	records := make([]*Record, len(handles))
	if !s.HasUnloaded() {
		return records, nil
	}
	unknown := s.fromMemory(handles, records)
	archive := s.unloaded.archive()
	if len(unknown) == 0 || archive == nil {
		return records, nil
	}
	filed, err := archive.Records(unknown, tables)
	if err != nil {
		return nil, err
	}
	for _, r := range filed {
		i, _ := slices.BinarySearch(handles, r.Handle)
		records[i] = r
	}
	if s.unloaded.since != nil {
		s.fromMemory(handles, records)
	}
	return records, nil
}

// fromMemory fills in the records that the first two layers know, and returns the handles that the file must be asked for.
func (s *Snapshot) fromMemory(handles []schema.Handle, records []*Record) (unknown []schema.Handle) {
	s.unloaded.withLater(func(later *overlay) {
		for i, h := range handles {
			r, known := s.unloaded.overlay.get(h)
			if !known {
				r, known = later.get(h)
			}
			if known {
				records[i] = r
			} else if h > 0 && !s.Alive(h) {
				unknown = append(unknown, h)
			}
		}
	})
	return unknown
}

// find returns all the unloaded entities that a query finds above one handle and up to another, which is lower than
// MaxHandle only if that keeps them to about limit.
func (s *Snapshot) find(q Query, after schema.Handle, limit int) (handles []schema.Handle, upTo schema.Handle, err error) {
	u := &s.unloaded
	upTo = schema.MaxHandle
	if !u.used || q.Table != nil && q.Table.Storage == schema.Transient {
		return nil, upTo, nil
	}
	var filed []schema.Handle
	if archive := u.archive(); archive != nil {
		filed, err = archive.Find(q, after, limit)
		if err != nil {
			return nil, 0, err
		}
	}
	noteEnd := func(found []schema.Handle) []schema.Handle {
		if limit > 0 && len(found) == limit {
			upTo = min(upTo, found[limit-1])
		}
		return found
	}
	u.withLater(func(later *overlay) {
		// Only beside another process's writer can the file call an entity unloaded that no layer knows to be loaded.
		hidden := func(h schema.Handle) bool { return u.overlay.has(h) || later.has(h) || s.Alive(h) }
		handles = slices.DeleteFunc(noteEnd(filed), hidden)
		handles = append(handles, noteEnd(u.overlay.find(q, after, limit))...)
		handles = append(handles, noteEnd(later.find(q, after, limit))...)
	})
	slices.Sort(handles)
	end, _ := slices.BinarySearch(handles, upTo+1)
	return handles[:end], upTo, nil
}

func (s *Snapshot) findAll(q Query) ([]schema.Handle, error) {
	handles, _, err := s.find(q, 0, 0)
	return handles, err
}

// unloadedReferrers returns the unloaded entities that have a ref to any of some targets.
func (s *Snapshot) unloadedReferrers(ref *Column, targets []schema.Handle) ([]*Record, error) {
	handles, err := s.findReferrers(ref, targets)
	if err != nil || len(handles) == 0 {
		return nil, err
	}
	return s.Records(handles, s.Catalog.saved)
}

func (s *Snapshot) findReferrers(ref *Column, targets []schema.Handle) ([]schema.Handle, error) {
	if len(targets) == 0 {
		return nil, nil
	}
	values := make([]cell.Cell, len(targets))
	for i, h := range targets {
		values[i] = cell.OfInt(int64(h))
	}
	return s.findAll(Query{ref.Table, []Test{{ref, "=", values}}})
}

// target reads a ref.
func (c *Column) target(row pages.Row) schema.Handle { return schema.Handle(row.Cell(c.Field).Int()) }

// A RecordCursor gives the unloaded entities that a query finds, by handle, and holds only a few at a time.
type RecordCursor struct {
	snapshot *Snapshot
	query    Query
	tables   []*Table
	after    schema.Handle   // all up to this one have been found
	found    []schema.Handle // and these not yet read
	batch    []*Record
	size     int // of the next batch
}

// Search returns a cursor over the unloaded entities above a handle that a query finds, with their rows of some tables.
func (s *Snapshot) Search(q Query, after schema.Handle, tables []*Table) RecordCursor {
	return RecordCursor{snapshot: s, query: q, tables: tables, after: after, size: 32}
}

// Fetch returns a cursor over one entity, if that is unloaded.
func (s *Snapshot) Fetch(h schema.Handle, tables []*Table) RecordCursor {
	return RecordCursor{snapshot: s, tables: tables, after: schema.MaxHandle, found: []schema.Handle{h}, size: 1}
}

// Next returns nil at the end.
func (c *RecordCursor) Next() (*Record, error) {
	for len(c.batch) == 0 {
		if len(c.found) == 0 && c.after >= schema.MaxHandle {
			return nil, nil
		}
		if err := c.refill(); err != nil {
			return nil, err
		}
	}
	r := c.batch[0]
	c.batch = c.batch[1:]
	return r, nil
}

func (c *RecordCursor) refill() (err error) {
	const maxBatch = 2048
	if len(c.found) == 0 {
		limit := c.size
		if slices.ContainsFunc(c.query.Tests, func(t Test) bool { return t.Op != "=" }) {
			limit = 0 // A range of an index is not in the order of handles, and would be sorted again for each batch.
		}
		c.found, c.after, err = c.snapshot.find(c.query, c.after, limit)
		if err != nil {
			return err
		}
	}
	n := min(c.size, len(c.found))
	c.batch, err = c.snapshot.Records(c.found[:n], c.tables)
	c.found = c.found[n:]
	c.size = min(4*c.size, maxBatch)
	return err
}

// EachRecord passes every unloaded entity to fn, by handle and exactly as the snapshot has it, until fn fails.
func (s *Snapshot) EachRecord(fn func(*Record) error) error {
	if !s.HasUnloaded() {
		return nil
	}
	cursor := s.Search(Query{}, 0, s.Catalog.saved)
	if err := s.exact(); err != nil {
		return err
	}
	for {
		r, err := cursor.Next()
		if err != nil {
			return err
		}
		if r == nil {
			return s.exact()
		}
		if err := fn(r); err != nil {
			return err
		}
	}
}

func (s *Snapshot) exact() error {
	if archive := s.unloaded.archive(); archive != nil {
		return archive.Exact(s.Version)
	}
	return nil
}
