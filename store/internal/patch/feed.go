package patch

import (
	"cmp"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Feed writes the patches for one client. It keeps only what must last from one patch to the next.
type Feed struct {
	projection  *Projection
	encoder     Encoder
	seen, owned state.Gatherer
	glimpses    []glimpse // what the client has, by handle
}

// A glimpse is how a client sees one entity in one version. The zero glimpse is not at all.
type glimpse struct {
	handle schema.Handle
	slot   pages.Slot
	owned  bool
}

func (g glimpse) seen() bool { return g.handle != 0 }

// A workspace is the memory for one patch. Feeds take turns with it, so that it stays in the processor's cache.
type workspace struct {
	*Projection
	seen, owned []state.Member
	glimpses    []glimpse
	earlier     []glimpse    // of the same entities, in the version before
	differs     []*rowDiffer // by table
	patch       Patch
}

// NewFeed returns a feed whose client has nothing yet.
func (p *Projection) NewFeed() *Feed { return &Feed{projection: p} }

func (p *Projection) takeWorkspace() *workspace {
	if w, ok := p.workspaces.Get().(*workspace); ok {
		return w
	}
	w := &workspace{Projection: p}
	for _, t := range p.tables {
		d := newRowDiffer(t.shape, t.binding, t.binding, ForwardOnly)
		d.private = t.private
		d.forClient = true
		w.differs = append(w.differs, d)
	}
	return w
}

// Append appends the patch to what the client sees of a version: the entities that meet either of two valid conditions.
// Before is the version of the last call that succeeded, or nil. It reports whether the patch has more than its counters.
func (f *Feed) Append(buf []byte, before, after *state.Version, seen, owned *state.Condition) (_ []byte, changed bool, err error) {
	pages.PrefetchSlice(f.glimpses)
	w := f.projection.takeWorkspace()
	defer f.projection.workspaces.Put(w)
	w.seen, err = f.seen.Gather(w.seen, after, seen)
	if err != nil {
		return buf, false, err
	}
	w.owned, err = f.owned.Gather(w.owned, after, owned)
	if err != nil {
		return buf, false, err
	}
	w.glimpses = unite(w.glimpses[:0], w.seen, w.owned)
	p := w.diff(before, after, f.glimpses)
	f.glimpses = append(f.glimpses[:0], w.glimpses...)
	return f.encoder.Append(buf, p), len(p.Entities)+len(p.Tables) > 0, nil
}

func unite(glimpses []glimpse, seen, owned []state.Member) []glimpse {
	for _, m := range owned {
		before, found := slices.BinarySearchFunc(seen, m.Handle, func(s state.Member, h schema.Handle) int { return cmp.Compare(s.Handle, h) })
		glimpses = append(appendPublic(glimpses, seen[:before]), glimpse{m.Handle, m.Slot, true})
		seen = seen[before:]
		if found {
			seen = seen[1:]
		}
	}
	return appendPublic(glimpses, seen)
}

func appendPublic(glimpses []glimpse, members []state.Member) []glimpse {
	for _, m := range members {
		glimpses = append(glimpses, glimpse{m.Handle, m.Slot, false})
	}
	return glimpses
}

// diff returns the patch from some glimpses to the workspace's, which is good until the next call.
func (w *workspace) diff(before, after *state.Version, old []glimpse) *Patch {
	p := &w.patch
	*p = Patch{Form: ForwardOnly | Partial, After: feedCounters(after), Entities: p.Entities[:0], Tables: p.Tables[:0]}
	if before != nil {
		p.Before = feedCounters(before)
	}
	w.entities(before, after, old)
	for i := range w.tables {
		p.add(w.table(i, before, after))
	}
	return p
}

func feedCounters(v *state.Version) state.Counters {
	return state.Counters{Version: v.Version, Tick: v.Tick}
}

// entities finds those that came into sight, left it or got another template, and lists the earlier glimpses.
func (w *workspace) entities(before, after *state.Version, old []glimpse) {
	if w.templates == nobody && slices.Equal(old, w.glimpses) {
		w.earlier = append(w.earlier[:0], old...)
		return
	}
	earlier := w.earlier[:0]
	for _, is := range w.glimpses {
		for ; len(old) > 0 && old[0].handle < is.handle; old = old[1:] {
			w.entity(old[0].handle, Life{Status: Loaded}, Life{})
		}
		var was glimpse
		if len(old) > 0 && old[0].handle == is.handle {
			was, old = old[0], old[1:]
		}
		if !was.seen() || w.templates != nobody {
			w.entity(is.handle, w.life(before, was), w.life(after, is))
		}
		earlier = append(earlier, was)
	}
	for _, gone := range old {
		w.entity(gone.handle, Life{Status: Loaded}, Life{})
	}
	w.earlier = earlier
}

func (w *workspace) entity(h schema.Handle, before, after Life) {
	if before != after {
		w.patch.Entities = append(w.patch.Entities, Entity{h, Life{Status: before.Status}, after})
	}
}

func (w *workspace) life(v *state.Version, g glimpse) Life {
	switch {
	case !g.seen():
		return Life{}
	case w.templates.includes(g.owned):
		return Life{Status: Loaded, Template: v.Template(g.slot)}
	}
	return Life{Status: Loaded}
}

func (w *workspace) table(i int, before, after *state.Version) Table {
	t, d := &w.tables[i], w.differs[i]
	d.reset()
	old, current := &pages.Map{}, after.Map(t.table)
	if before != nil {
		old = before.Map(t.table)
	}
	layout := current.Layout
	plain := !t.table.Multiple && t.audience == everybody
	for n, is := range w.glimpses {
		was := w.earlier[n]
		a, b := old.Page(was.slot.Page()), current.Page(is.slot.Page())
		if a == b && was == is {
			continue
		}
		if i := uint8(is.slot); was == is && plain && a.Has(i) && b.Has(i) {
			d.pair(is.handle, layout.Row(a, i), layout.Row(b, i), !is.owned)
			continue
		}
		had, has := side{public: !was.owned}, side{public: !is.owned}
		if was.seen() && t.audience.includes(was.owned) {
			had.Rows = layout.RowsAt(a, uint8(was.slot))
		}
		if t.audience.includes(is.owned) {
			has.Rows = layout.RowsAt(b, uint8(is.slot))
		}
		d.entity(is.handle, had, has)
	}
	return d.finish()
}
