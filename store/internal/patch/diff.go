package patch

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Depth says which changes to a component a patch has.
type Depth uint8

// The depths.
const (
	Nothing    Depth = 0
	Presence   Depth = 1 // the rows that came and went
	Values     Depth = 2 // the rows that stayed, and changed
	Everything       = Presence | Values
)

// A Scope gives the depth of each component. Nil is Everything for all.
type Scope func(*state.Table) Depth

func (s Scope) depth(t *state.Table) Depth {
	if s == nil {
		return Everything
	}
	return s(t)
}

// A place is where one version has an entity, if it does.
type place struct {
	record *state.Record // of an unloaded one
	slot   pages.Slot
	loaded bool
}

func loadedPlace(s *state.Snapshot, h schema.Handle) place {
	if s == nil {
		return place{}
	}
	slot, loaded := s.Slot(h)
	return place{slot: slot, loaded: loaded}
}

func (p place) life(s *state.Snapshot) Life {
	switch {
	case p.loaded:
		return Life{Status: Loaded, Slot: p.slot, Template: s.Template(p.slot)}
	case p.record == nil:
		return Life{}
	case p.record.Alone:
		return Life{Status: Unloaded, Template: p.record.Template}
	}
	return Life{Status: UnloadedAlong, Template: p.record.Template}
}

func (p place) rows(s *state.Snapshot, t *state.Table) pages.Rows {
	switch {
	case p.loaded:
		return s.Rows(t, p.slot)
	case p.record != nil:
		return p.record.Rows(t)
	}
	return pages.Rows{}
}

// A visitor is an entity that is compared whole, since it is not at one slot in both versions.
type visitor struct {
	handle        schema.Handle
	before, after place
}

// A comparison finds the patch between two snapshots. Before may be nil, for nothing.
type comparison struct {
	before, after *state.Snapshot
	shared        bool      // they are of one world, so pages tell what may differ
	visitors      []visitor // by handle
	members       []state.Member
	patch         *Patch
}

// Diff returns the patch between two snapshots, of one world or of two with the same components. Before may be nil,
// for nothing. Within one world its cost follows the pages that were written.
func Diff(before, after *state.Snapshot, scope Scope) (*Patch, error) {
	c := newComparison(before, after, Placed)
	var err error
	if c.shared {
		c.patch.Ledger = state.LedgerChanges(before, after)
		err = c.findVisitors()
	} else {
		err = c.visitAll()
	}
	if err != nil {
		return nil, err
	}
	if err := c.templates(); err != nil {
		return nil, err
	}
	c.entities()
	return c.patch, c.tables(scope)
}

// Pack returns the patch from nothing to some loaded entities.
func Pack(s *state.Snapshot, members []state.Member) (*Patch, error) {
	c := newComparison(nil, s, 0)
	for _, m := range state.ByHandle(members) {
		c.visitors = append(c.visitors, visitor{handle: m.Handle, after: place{slot: m.Slot, loaded: true}})
	}
	c.entities()
	return c.patch, c.tables(nil)
}

// DiffOf is Diff for some entities alone, given in order. Its cost follows their number.
func DiffOf(before, after *state.Snapshot, handles []schema.Handle, scope Scope) (*Patch, error) {
	c := newComparison(before, after, 0)
	c.shared = false
	for _, h := range handles {
		was, err := find(before, h)
		if err != nil {
			return nil, err
		}
		is, err := find(after, h)
		if err != nil {
			return nil, err
		}
		c.visitors = append(c.visitors, visitor{h, was, is})
	}
	c.entities()
	return c.patch, c.tables(scope)
}

// Rows returns the patch that adds some rows of a table, and says nothing of their entities.
func Rows(s *state.Snapshot, t *state.Table, members []state.Member) Table {
	shape := shapeOf(t)
	own := bindOwn(shape, t)
	d := newRowDiffer(shape, own, own, ForwardOnly)
	d.reserve(len(members))
	for _, m := range state.ByHandle(members) {
		d.entity(m.Handle, side{}, side{Rows: s.Rows(t, m.Slot)})
	}
	return d.finish()
}

func newComparison(before, after *state.Snapshot, form Form) *comparison {
	c := &comparison{before: before, after: after, patch: &Patch{Form: form, After: after.Counters}}
	if before != nil {
		c.shared = before.Catalog == after.Catalog
		c.patch.Before = before.Counters
	}
	return c
}

// find returns where a snapshot, which may be nil, has an entity.
func find(s *state.Snapshot, h schema.Handle) (p place, err error) {
	p = loadedPlace(s, h)
	if s != nil && !p.loaded {
		p.record, err = s.Record(h)
	}
	return p, err
}

func (c *comparison) visit(h schema.Handle, was, is *state.Record) {
	v := visitor{h, loadedPlace(c.before, h), loadedPlace(c.after, h)}
	v.before.record, v.after.record = was, is
	c.visitors = append(c.visitors, v)
}

// findVisitors finds the entities that came, went or moved, and the unloaded ones that changed.
func (c *comparison) findVisitors() error {
	records, err := state.RecordChanges(c.before, c.after)
	for _, r := range records {
		c.visit(r.Handle, r.Before, r.After)
	}
	for change := range state.EntityChanges(c.before, c.after) {
		for i := range change.Removed.All() {
			c.visit(c.before.Handle(pages.SlotAt(change.Page, i)), nil, nil)
		}
		for i := range change.Added.All() {
			c.visit(c.after.Handle(pages.SlotAt(change.Page, i)), nil, nil)
		}
	}
	c.sortVisitors()
	return err
}

func (c *comparison) visitAll() error {
	for _, s := range []*state.Snapshot{c.before, c.after} {
		if s == nil {
			continue
		}
		for _, m := range s.Sorted(&s.Handles) {
			c.visit(m.Handle, nil, nil)
		}
		err := s.EachRecord(func(r *state.Record) error {
			if s == c.after {
				c.visit(r.Handle, nil, r)
			} else {
				c.visit(r.Handle, r, nil)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	c.sortVisitors()
	return nil
}

// sortVisitors also makes one of the visits to the same entity.
func (c *comparison) sortVisitors() {
	slices.SortFunc(c.visitors, func(a, b visitor) int { return cmp.Compare(a.handle, b.handle) })
	merged := c.visitors[:0]
	for _, v := range c.visitors {
		if len(merged) == 0 || merged[len(merged)-1].handle != v.handle {
			merged = append(merged, v)
			continue
		}
		last := &merged[len(merged)-1]
		last.before.record = cmp.Or(last.before.record, v.before.record)
		last.after.record = cmp.Or(last.after.record, v.after.record)
	}
	c.visitors = merged
}

func (c *comparison) templates() error {
	if c.before != nil && c.before.Schema == c.after.Schema || c.before == nil && len(c.after.Schema.Templates()) == 0 {
		return nil
	}
	var before []byte
	after, err := c.after.Schema.MarshalJSON()
	if err == nil && c.before != nil {
		before, err = c.before.Schema.MarshalJSON()
	}
	if string(before) != string(after) {
		c.patch.Templates = &Templates{Before: string(before), After: string(after)}
	}
	return err
}

func (c *comparison) entities() {
	p := c.patch
	for _, v := range c.visitors {
		e := Entity{v.handle, v.before.life(c.before), v.after.life(c.after)}
		if !p.Form.Has(Placed) {
			e.Before.Slot, e.After.Slot = 0, 0
		}
		if e.Before != e.After {
			p.Entities = append(p.Entities, e)
		}
	}
	if !c.shared {
		return
	}
	sorted := len(p.Entities)
	for slot := range state.Renamed(c.before, c.after) {
		here := place{slot: slot, loaded: true}
		p.Entities = append(p.Entities, Entity{c.after.Handle(slot), here.life(c.before), here.life(c.after)})
	}
	if len(p.Entities) > sorted {
		slices.SortFunc(p.Entities, func(a, b Entity) int { return cmp.Compare(a.Handle, b.Handle) })
	}
}

func (c *comparison) tables(scope Scope) error {
	if c.before != nil && c.before.Catalog != c.after.Catalog {
		for _, t := range c.before.Catalog.Tables {
			if _, err := shapeOf(t).bind(c.after.Catalog); err != nil {
				return err
			}
		}
	}
	for _, t := range c.after.Catalog.Tables {
		if err := c.table(t, scope.depth(t)); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) table(t *state.Table, depth Depth) error {
	if depth == Nothing {
		return nil
	}
	members := c.findMembers(t, depth)
	if len(members) == 0 && !c.visited(t) {
		return nil
	}
	shape := shapeOf(t)
	is := bindOwn(shape, t)
	was := is
	if c.before != nil && c.before.Catalog != t.Catalog {
		var err error
		was, err = shape.bind(c.before.Catalog)
		if err != nil {
			return err
		}
	}
	d := newRowDiffer(shape, was, is, c.patch.Form)
	visitors := c.visitors
	for n, m := range members {
		for ; len(visitors) > 0 && visitors[0].handle < m.Handle; visitors = visitors[1:] {
			c.compareVisitor(d, &visitors[0], was.table, t, depth)
		}
		if n == pages.Size {
			d.reserve(len(members) - n)
		}
		d.entity(m.Handle, side{Rows: c.before.Rows(t, m.Slot)}, side{Rows: c.after.Rows(t, m.Slot)})
	}
	for i := range visitors {
		c.compareVisitor(d, &visitors[i], was.table, t, depth)
	}
	c.patch.add(d.finish())
	return nil
}

// visited reports whether a visitor may have a row of a table.
func (c *comparison) visited(t *state.Table) bool {
	if c.before != nil && c.before.Catalog != t.Catalog {
		return true
	}
	return slices.ContainsFunc(c.visitors, func(v visitor) bool {
		return v.after.rows(c.after, t).Len > 0 || v.before.rows(c.before, t).Len > 0
	})
}

// compareVisitor gives the values of an entity that is loaded or unloaded at any depth: it is part of coming and going.
func (c *comparison) compareVisitor(d *rowDiffer, v *visitor, was, is *state.Table, depth Depth) {
	before, after := v.before.rows(c.before, was), v.after.rows(c.after, is)
	if depth&Presence != 0 || before.Len > 0 && after.Len > 0 {
		d.entity(v.handle, side{Rows: before}, side{Rows: after})
	}
}

// findMembers returns, by handle, the entities that are at one slot in both versions and differ in a table.
func (c *comparison) findMembers(t *state.Table, depth Depth) []state.Member {
	members := c.members[:0]
	if !c.shared {
		return members
	}
	old, current := c.before.Map(t), c.after.Map(t)
	for index := range pages.Diff(old, current) {
		a, b := old.Page(index), current.Page(index)
		stayed := state.Stayed(c.before, c.after, index)
		both := a.Present().And(b.Present()).And(stayed)
		var rows pages.Mask
		if depth&Presence != 0 {
			rows = a.Present().Or(b.Present()).And(stayed).Minus(both)
		}
		if depth&Values != 0 {
			rows = rows.Or(current.Layout.Differ(a, b, both))
		}
		members = c.after.Members(members, index, rows)
	}
	c.members = members
	return state.ByHandle(members)
}

// StatusOf returns whether a snapshot has an entity, and where.
func StatusOf(s *state.Snapshot, h schema.Handle) (Status, error) {
	at, err := find(s, h)
	return at.life(s).Status, err
}
