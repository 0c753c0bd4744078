// Package state is a world in memory: its immutable versions, the draft that leads from one to the next, and all that
// follows from the difference between two (rules, indexes, the quad tree).
package state

import (
	"hash/maphash"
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
	seed    maphash.Seed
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
	ruled                bool // whether it has rules for its rows beyond finite floats
}

// A Column is one column of a table: a field, or one axis of it.
type Column struct {
	*pages.Field
	Name     string
	Table    *Table
	Declared *schema.Field
	Codec    *cell.Codec
	Index    *Index // over this column alone, or nil
	bounds   []bound
}

// Label names the column in a message.
func (c *Column) Label() string { return c.Table.Name + "." + c.Name }

// A bound is a limit: another column, or else a constant.
type bound struct {
	sign    int // of the comparison of a value that breaks it
	sibling *Column
	limit   cell.Cell
}

// NewCatalog compiles the components of s.
func NewCatalog(s *schema.Schema) *Catalog {
	c := &Catalog{byName: map[string]*Table{}, schema: s, seed: maphash.MakeSeed(), loops: newLoopPool()}
	for id, component := range s.Components() {
		t := &Table{Component: component, Catalog: c, ID: id}
		t.layOut()
		t.compileBounds()
		t.compileIndexes()
		c.Tables, c.byName[t.Name] = append(c.Tables, t), t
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
			opaque[len(types)], opaquePlaces[f.Name], types = true, len(types), append(types, f.GoType)
		}
		codec := cell.For(string(f.Type), f.Values)
		for _, name := range t.Component.Columns(*f) {
			t.Columns = append(t.Columns, &Column{Name: name, Table: t, Declared: f, Codec: codec})
			places, types = append(places, len(types)), append(types, codec.Memory)
		}
	}
	t.Layout = pages.NewLayout(types, opaque)
	if t.stored = t.Layout; t.Multiple {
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

func (t *Table) compileBounds() {
	for _, c := range t.Columns {
		for i, text := range []string{c.Declared.Min, c.Declared.Max} {
			b := bound{sign: 2*i - 1}
			if sibling := t.FieldColumns(text); sibling != nil {
				b.sibling = sibling[0]
			} else if text != "" {
				scalar := *c.Codec
				scalar.Lanes = 1
				cells, _ := scalar.Parse(text)
				b.limit = cells[0]
			} else {
				continue
			}
			c.bounds = append(c.bounds, b)
		}
		t.ruled = t.ruled || len(c.bounds) > 0 || !c.Codec.Numeric() && c.Codec.Class != cell.Blob
	}
}

func (t *Table) compileIndexes() {
	add := func(unique bool, fields ...string) {
		ix := &Index{id: len(t.Catalog.indexes), table: t, Unique: unique}
		for _, name := range fields {
			ix.Columns = append(ix.Columns, t.FieldColumns(name)...)
		}
		if c := ix.Columns[0]; len(ix.Columns) == 1 {
			if c.Index = ix; c.Codec.Class == cell.Ref {
				t.Catalog.refs = append(t.Catalog.refs, c)
			}
		}
		t.Indexes, t.Catalog.indexes, t.ruled = append(t.Indexes, ix), append(t.Catalog.indexes, ix), t.ruled || unique
	}
	for _, f := range t.Fields {
		if f.Index || f.Unique || f.Type == schema.TypeRef {
			add(f.Unique, f.Name)
		}
	}
	for _, group := range t.Unique {
		add(true, group...)
	}
}

// ColumnNames returns the names of the table's columns in SQL, those of its key first.
func (t *Table) ColumnNames() []string {
	names := []string{"handle"}
	if t.Multiple {
		names = append(names, "instance")
	}
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}
