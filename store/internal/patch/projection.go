package patch

import (
	"slices"
	"strings"
	"sync"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Projection is the part of a world's components that clients may see. It is safe from any goroutine.
type Projection struct {
	Catalog *state.Catalog
	Schema  *schema.Schema // of a mirror

	tables     []projectedTable // by name
	templates  audience
	workspaces sync.Pool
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
