// Package state is a world in memory: its immutable versions, the draft that leads from one to the next, and all that
// follows from the difference between two (rules, indexes, the quad tree).
package state

import (
	"reflect"
	"slices"
	"sync"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Catalog is the components of one world, compiled.
type Catalog struct {
	Tables   []*Table // by name
	Position *Table

	byName  map[string]*Table
	schema  *schema.Schema
	indexes []*Index
	refs    []*Column
	owning  []*Column // the saved refs whose holders despawn with their targets
	saved   []*Table  // those that are not transient
	indexed []*Table  // those that have an index
	clamped []*Table  // and a clamped field
	loops   *sync.Pool
}

// A Table is one component.
type Table struct {
	schema.Component
	Catalog  *Catalog
	ID       int
	Layout   *pages.Layout // of one row or instance
	Columns  []*Column
	Opaque   map[string]*pages.Field // the fields that hold any Go value
	Indexes  []*Index
	Defaults pages.Rows // one row

	stored               *pages.Layout // of what an entity has: a row, or a list of them
	required, requiredBy []*Table
	limits               *pages.Limits // of its numbers
	inspected            []*Column     // those whose rules are not limits, and so are checked value by value
	scratch              sync.Pool     // of pointers to rows
}

// A Column is one column of a table: a field, or one axis of it.
type Column struct {
	*pages.Field
	Name      string
	Table     *Table
	Declared  *schema.Field
	Codec     *cell.Codec
	Index     *Index // over this column alone, or nil
	bounds    []bound
	enumRanks []int32
}

// Label names the column in a message.
func (c *Column) Label() string { return c.Table.Name + "." + c.Name }

// NewCatalog compiles the components of s.
func NewCatalog(s *schema.Schema) *Catalog {
	c := &Catalog{byName: map[string]*Table{}, schema: s, loops: newLoopPool()}
	for id, component := range s.Components() {
		t := &Table{Component: component, Catalog: c, ID: id}
		t.layOut()
		t.compileIndexes()
		t.compileRules()
		c.Tables = append(c.Tables, t)
		c.byName[t.Name] = t
		if t.Storage != schema.Transient {
			c.saved = append(c.saved, t)
		}
	}
	for _, t := range c.Tables {
		for _, name := range t.Required {
			t.required = append(t.required, c.byName[name])
			c.byName[name].requiredBy = append(c.byName[name].requiredBy, t)
		}
	}
	c.Position = c.byName["position"]
	return c
}

// Table finds a component by name, ignoring case and underscores.
func (c *Catalog) Table(name string) (*Table, error) {
	if t := c.byName[name]; t != nil {
		return t, nil
	}
	component, err := c.schema.Component(name)
	return c.byName[component.Name], err
}

func (t *Table) layOut() {
	var types []reflect.Type
	var places []int // of each column among the types
	opaque, opaquePlaces := map[int]bool{}, map[string]int{}
	for i := range t.Fields {
		f := &t.Fields[i]
		if f.Type == schema.TypeGo {
			opaque[len(types)] = true
			opaquePlaces[f.Name] = len(types)
			types = append(types, f.GoType)
		}
		codec := cell.For(f.TypeName(), f.Values)
		for _, name := range t.Component.Columns(*f) {
			t.Columns = append(t.Columns, &Column{Name: name, Table: t, Declared: f, Codec: codec, enumRanks: ranksByName(f.Values)})
			places = append(places, len(types))
			types = append(types, codec.Memory)
		}
	}
	t.Layout = pages.NewLayout(types, opaque)
	t.stored = t.Layout
	if t.Multiple {
		t.stored = pages.ListOf(t.Layout)
	}
	for i, c := range t.Columns {
		c.Field = &t.Layout.Fields[places[i]]
	}
	t.Opaque = map[string]*pages.Field{}
	for name, place := range opaquePlaces {
		t.Opaque[name] = &t.Layout.Fields[place]
	}
	t.Defaults = t.Layout.Make(1, pages.Rows{})
	defaults, _ := t.Complete(nil)
	_ = t.SetValues(t.Defaults.At(0), defaults) // The schema has converted them.
}

// FieldColumns returns the columns of the field of exactly this name.
func (t *Table) FieldColumns(name string) []*Column {
	first := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Declared.Name == name })
	if first < 0 {
		return nil
	}
	return t.Columns[first : first+t.Columns[first].Codec.Lanes]
}

func (t *Table) compileIndexes() {
	for _, f := range t.Fields {
		if f.Index || f.Unique || f.Type == schema.TypeRef {
			t.addIndex(f.Unique, f.Name)
		}
	}
	for _, group := range t.Unique {
		t.addIndex(true, group...)
	}
	for _, group := range t.Component.Indexes {
		t.addIndex(false, group...)
	}
	if len(t.Indexes) > 0 {
		t.stored.Journal = &pages.Journal{}
		t.Catalog.indexed = append(t.Catalog.indexed, t)
	}
}

func (t *Table) addIndex(unique bool, fields ...string) {
	ix := &Index{id: len(t.Catalog.indexes), table: t, Unique: unique}
	for _, name := range fields {
		ix.Columns = append(ix.Columns, t.FieldColumns(name)...)
	}
	if c := ix.Columns[0]; len(ix.Columns) == 1 {
		c.Index = ix
		if c.Codec.Class == cell.Ref {
			t.Catalog.refs = append(t.Catalog.refs, c)
		}
		if c.Declared.OnDelete == schema.Despawn && t.Storage != schema.Transient {
			t.Catalog.owning = append(t.Catalog.owning, c)
		}
	}
	t.Indexes = append(t.Indexes, ix)
	t.Catalog.indexes = append(t.Catalog.indexes, ix)
}
