package patch

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Projection is the part of a world's components that clients may see. It never changes.
type Projection struct {
	Catalog *state.Catalog
	Schema  *schema.Schema // of a mirror

	tables    []projectedTable // by name
	templates audience
}

type projectedTable struct {
	binding
	shape    *Shape
	private  []bool   // by column of the shape
	audience audience // of its rows
}

// An audience is who may see something of an entity.
type audience uint8

const (
	nobody audience = iota
	owner
	everybody
)

func (a audience) includes(owned bool) bool { return a == everybody || a == owner && owned }

const templateName = EntityComponent + "." + TemplateField

// NewProjection takes the names of components and fields: those for all who see an entity, and those for its owner.
func NewProjection(catalog *state.Catalog, public, private []string) (*Projection, error) {
	for _, name := range slices.Concat(public, private) {
		if err := checkProjected(catalog, name); err != nil {
			return nil, err
		}
	}
	open, closed := newSelection(public), newSelection(private)
	audienceOf := func(component string, c Column) audience {
		switch {
		case closed[[2]string{ident.Fold(component), ident.Fold(c.Field)}] && c.Field != "":
			return owner // A field that is called private is so, also in a public component.
		case open.has(component, c):
			return everybody
		case closed.has(component, c):
			return owner
		}
		return nobody
	}
	p := &Projection{Catalog: catalog, templates: audienceOf(EntityComponent, Column{Name: TemplateField, Field: TemplateField})}
	var components []schema.Component
	for _, t := range catalog.Tables {
		projected := projectTable(t, audienceOf)
		if projected.audience != nobody {
			p.tables = append(p.tables, projected)
			components = append(components, projected.declaration())
		}
	}
	var err error
	p.Schema, err = schema.New(components...)
	return p, err
}

func checkProjected(catalog *state.Catalog, name string) error {
	if ident.Fold(name) == templateName {
		return nil
	}
	component, field, hasField := strings.Cut(name, ".")
	t, err := catalog.Table(component)
	if err != nil || !hasField {
		return err
	}
	f, err := t.Field(field)
	if err == nil && f.Type == schema.TypeGo {
		return sentinel.Errorf(state.ErrMisuse, "%s.%s holds a Go value, which cannot be sent", t.Name, f.Name)
	}
	return err
}

func projectTable(t *state.Table, audienceOf func(component string, c Column) audience) projectedTable {
	p := projectedTable{binding: binding{table: t}, shape: &Shape{Name: t.Name, Multiple: t.Multiple, Partial: true}}
	p.audience = audienceOf(t.Name, Column{})
	for _, own := range t.Columns {
		c := newColumn(own.Name, own.Declared.Name, own.Codec)
		who := audienceOf(t.Name, Column{Name: c.Field, Field: c.Field})
		if who == nobody {
			continue
		}
		p.shape.Columns = append(p.shape.Columns, c)
		p.fields = append(p.fields, own.Field)
		p.private = append(p.private, who == owner)
		p.audience = max(p.audience, who)
	}
	return p
}

// declaration returns the component as a mirror has it. Its rules, and its defaults, may be about what is not sent.
func (p *projectedTable) declaration() schema.Component {
	t := p.table
	c := schema.Component{Name: t.Name, Multiple: t.Multiple, Singleton: t.Singleton}
	for _, f := range t.Fields {
		if slices.ContainsFunc(p.shape.Columns, func(c Column) bool { return c.Field == f.Name }) {
			c.Fields = append(c.Fields, schema.Field{Name: f.Name, Type: f.Type, Of: f.Of, Values: f.Values, Index: f.Index || f.Unique})
		}
	}
	return c
}

// A Sight is what one client sees of a version. Its lists are in order, and the snapshot is nil for nothing.
type Sight struct {
	Snapshot    *state.Snapshot
	Seen, Owned []schema.Handle
}

// A glimpse is how a sight has one entity.
type glimpse struct {
	slot        pages.Slot
	seen, owned bool
}

// take returns how the sight has an entity, and drops what it has up to there.
func (s *Sight) take(h schema.Handle) (g glimpse) {
	if len(s.Seen) == 0 || s.Seen[0] != h {
		return g
	}
	s.Seen = s.Seen[1:]
	for len(s.Owned) > 0 && s.Owned[0] < h {
		s.Owned = s.Owned[1:]
	}
	g.slot, g.seen = s.Snapshot.Slot(h)
	g.owned = len(s.Owned) > 0 && s.Owned[0] == h
	return g
}

// A Feed finds the patches for one client, in memory that it uses again.
type Feed struct {
	*Projection
	differs []*rowDiffer // by table
	patch   Patch
}

// NewFeed returns a feed of the projection.
func (p *Projection) NewFeed() *Feed {
	f := &Feed{Projection: p}
	for _, t := range p.tables {
		d := newRowDiffer(t.shape, t.binding, t.binding, ForwardOnly)
		d.private = t.private
		f.differs = append(f.differs, d)
	}
	return f
}

// Diff returns the patch from one sight to another, which is good until the next call.
func (f *Feed) Diff(before, after Sight) *Patch {
	p := &f.patch
	*p = Patch{Form: ForwardOnly | Partial, Before: before.counters(), After: after.counters(), Entities: p.Entities[:0], Tables: p.Tables[:0]}
	for _, d := range f.differs {
		d.reset()
	}
	for len(before.Seen)+len(after.Seen) > 0 {
		h := min(before.first(), after.first())
		was, is := before.take(h), after.take(h)
		f.entity(h, f.life(before.Snapshot, was), f.life(after.Snapshot, is))
		if is.seen {
			f.rows(h, before.Snapshot, after.Snapshot, was, is)
		}
	}
	for _, d := range f.differs {
		p.add(d.Table)
	}
	return p
}

func (s *Sight) first() schema.Handle {
	if len(s.Seen) == 0 {
		return schema.MaxHandle + 1
	}
	return s.Seen[0]
}

func (s *Sight) counters() state.Counters {
	if s.Snapshot == nil {
		return state.Counters{}
	}
	return state.Counters{Version: s.Snapshot.Version, Tick: s.Snapshot.Tick}
}

func (f *Feed) life(s *state.Snapshot, g glimpse) Life {
	switch {
	case !g.seen:
		return Life{}
	case f.templates.includes(g.owned):
		return Life{Status: Loaded, Template: s.Template(g.slot)}
	}
	return Life{Status: Loaded}
}

func (f *Feed) entity(h schema.Handle, before, after Life) {
	if before != after {
		f.patch.Entities = append(f.patch.Entities, Entity{h, Life{Status: before.Status}, after})
	}
}

func (f *Feed) rows(h schema.Handle, before, after *state.Snapshot, was, is glimpse) {
	still := was == is
	for i := range f.tables {
		t := &f.tables[i]
		if still && before.Map(t.table).Page(is.slot.Page()) == after.Map(t.table).Page(is.slot.Page()) {
			continue
		}
		f.differs[i].entity(h, t.side(before, was), t.side(after, is))
	}
}

func (p *projectedTable) side(s *state.Snapshot, g glimpse) side {
	if !g.seen || !p.audience.includes(g.owned) {
		return side{}
	}
	return side{Rows: s.Rows(p.table, g.slot), public: !g.owned}
}
