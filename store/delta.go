package store

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A comparison finds the Delta between two sights of a set, and completes the newer one.
type comparison struct {
	Delta
	watched   []*state.Table
	old, next *sight

	differing []pages.Mask // of the page in hand, by watched component
	names     []string
	shared    [][]string // the lists of names that modifications have so far
}

func (c *comparison) run() error {
	c.differing = make([]pages.Mask, len(c.watched))
	for was, is := c.old.members, c.next.members; len(was)+len(is) > 0; {
		switch {
		case len(is) == 0 || len(was) > 0 && was[0].Page < is[0].Page:
			c.depart(was[0].Page, was[0].Rows)
			was = was[1:]
		case len(was) == 0 || is[0].Page < was[0].Page:
			c.arrive(is[0].Page, is[0].Rows)
			is = is[1:]
		default:
			c.page(is[0].Page, was[0].Rows, is[0].Rows)
			was, is = was[1:], is[1:]
		}
	}
	slices.SortFunc(c.next.left, func(a, b departure) int { return a.compare(b.handle) })
	c.next.count = c.old.count + len(c.Added) - len(c.Removed)
	return c.spareUnloaded()
}

func (d departure) compare(h Handle) int { return cmp.Compare(d.handle, h) }

func (c *comparison) page(index int, was, is pages.Mask) {
	before, after := &c.old.version.Snapshot, &c.next.version.Snapshot
	stayed := was.And(is)
	stayed = stayed.Minus(state.ReplacedAmong(before, after, index, stayed))
	c.depart(index, was.Minus(stayed))
	c.arrive(index, is.Minus(stayed))
	var changed pages.Mask
	for i, t := range c.watched {
		c.differing[i] = state.Differing(before, after, t, index, stayed)
		changed = changed.Or(c.differing[i])
	}
	for row := range changed.All() {
		c.update(after.Handle(pages.SlotAt(index, row)), func(i int) bool { return c.differing[i].Has(row) })
	}
}

func (c *comparison) update(h Handle, differs func(watched int) bool) {
	c.names = c.names[:0]
	for i, t := range c.watched {
		if differs(i) {
			c.names = append(c.names, t.Name)
		}
	}
	if len(c.names) == 0 {
		return
	}
	const searched = 8
	recent := c.shared[max(0, len(c.shared)-searched):]
	i := slices.IndexFunc(recent, func(names []string) bool { return slices.Equal(names, c.names) })
	if i < 0 {
		c.shared = append(c.shared, slices.Clip(slices.Clone(c.names)))
		recent, i = c.shared, len(c.shared)-1
	}
	c.Changed = append(c.Changed, Modification{h, recent[i]})
}

// arrive passes over an entity that was a member at another slot: it was despawned and has been brought back.
func (c *comparison) arrive(index int, rows pages.Mask) {
	for i := range rows.All() {
		slot := pages.SlotAt(index, i)
		h := c.next.version.Handle(slot)
		if was, member := c.old.find(h); !member {
			c.Added = append(c.Added, h)
		} else {
			c.update(h, func(i int) bool {
				t := c.watched[i]
				return !t.Layout.EqualRows(c.old.version.Rows(t, was), c.next.version.Rows(t, slot))
			})
		}
	}
}

func (c *comparison) depart(index int, rows pages.Mask) {
	for i := range rows.All() {
		slot := pages.SlotAt(index, i)
		gone := departure{handle: c.old.version.Handle(slot)}
		if _, member := c.next.find(gone.handle); member {
			continue
		}
		for _, t := range c.watched {
			last := c.old.version.Rows(t, slot)
			gone.rows = append(gone.rows, t.Layout.Make(last.Len, last))
		}
		c.next.left = append(c.next.left, gone)
		c.Removed = append(c.Removed, Removal{gone.handle, !c.next.version.Alive(gone.handle)})
	}
}

// spareUnloaded finds those among the removed that are no longer in memory, and yet have not despawned.
func (c *comparison) spareUnloaded() error {
	if !c.next.version.HasUnloaded() {
		return nil
	}
	handles := make([]Handle, len(c.next.left))
	for i, gone := range c.next.left {
		handles[i] = gone.handle
	}
	records, err := c.next.version.Records(handles, nil)
	unloaded := make(map[Handle]bool, len(records))
	for _, r := range records {
		unloaded[r.Handle] = true
	}
	for i, r := range c.Removed {
		c.Removed[i].Despawned = r.Despawned && !unloaded[r.Handle]
	}
	return err
}

func appendHandles(handles []Handle, v *state.Version, index int, rows pages.Mask) []Handle {
	for i := range rows.All() {
		handles = append(handles, v.Handle(pages.SlotAt(index, i)))
	}
	return handles
}
