package patch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/schema"
)

// Only returns the part of the patch that is about some entities, given in order.
func (p *Patch) Only(handles []schema.Handle) *Patch {
	narrow := &Patch{Form: p.Form &^ Placed, Before: p.Before, After: p.After}
	for _, h := range handles {
		i, found := slices.BinarySearchFunc(p.Entities, h, func(e Entity, h schema.Handle) int { return cmp.Compare(e.Handle, h) })
		if found {
			narrow.addUnplaced(p.Entities[i])
		}
	}
	var rows []int
	for _, t := range p.Tables {
		rows = rows[:0]
		for _, h := range handles {
			for i := t.find(h); i < len(t.Rows) && t.Rows[i].Handle == h; i++ {
				rows = append(rows, i)
			}
		}
		narrow.add(t.pick(rows))
	}
	return narrow
}

func (p *Patch) addUnplaced(e Entity) {
	e.Before.Slot, e.After.Slot = 0, 0
	// In the forward form a template that stays looks like one that changes, which does no harm.
	if !e.onlyMoved() || p.Form.Has(ForwardOnly) {
		p.Entities = append(p.Entities, e)
	}
}

// find returns the first row of an entity, or where it would be.
func (t *Table) find(h schema.Handle) int {
	i, _ := slices.BinarySearchFunc(t.Rows, h, func(r Row, h schema.Handle) int { return cmp.Compare(r.Handle, h) })
	return i
}

// Select returns the part of the patch that is about some components, fields or columns, and all that it says of the
// entities themselves. A name is "component" or "component.field".
func (p *Patch) Select(names []string) *Patch {
	narrow := &Patch{Form: p.Form&^Placed | Partial, Before: p.Before, After: p.After}
	for _, e := range p.Entities {
		narrow.addUnplaced(e)
	}
	wanted := newSelection(names)
	for _, t := range p.Tables {
		if wanted.whole(t.Name) {
			narrow.add(t)
		} else if columns := wanted.columns(t.Shape); len(columns) > 0 {
			narrow.add(t.project(columns))
		}
	}
	return narrow
}

// A selection is a set of components, and of fields or columns.
type selection map[[2]string]bool

func newSelection(names []string) selection {
	s := selection{}
	for _, name := range names {
		component, field, _ := strings.Cut(name, ".")
		s[[2]string{ident.Fold(component), ident.Fold(field)}] = true
	}
	return s
}

func (s selection) whole(component string) bool { return s[[2]string{ident.Fold(component)}] }

func (s selection) has(component string, c Column) bool {
	folded := ident.Fold(component)
	return s[[2]string{folded}] || s[[2]string{folded, ident.Fold(c.Field)}] || s[[2]string{folded, ident.Fold(c.Name)}]
}

func (s selection) columns(shape *Shape) (columns []int) {
	for i, c := range shape.Columns {
		if s.has(shape.Name, c) {
			columns = append(columns, i)
		}
	}
	return columns
}

// project returns some columns of the table, without the rows that changed only in others.
func (t Table) project(columns []int) Table {
	part := Table{Shape: &Shape{Name: t.Name, Multiple: t.Multiple, Partial: true}, Rows: t.Rows}
	for _, i := range columns {
		part.Columns = append(part.Columns, t.Columns[i])
		part.After = append(part.After, t.After[i])
		if t.Before != nil {
			part.Before = append(part.Before, t.Before[i])
		}
	}
	return part.filter(func(row int) bool {
		return t.Rows[row].Kind != Changed || slices.ContainsFunc(part.After, func(v Vector) bool { return v.has(row) })
	})
}

func (t Table) filter(keep func(row int) bool) Table {
	var rows []int
	for row := range t.Rows {
		if keep(row) {
			rows = append(rows, row)
		}
	}
	return t.pick(rows)
}

// pick returns some rows of the table, given in order.
func (t Table) pick(rows []int) Table {
	if len(rows) == len(t.Rows) {
		return t
	}
	picked := Table{Shape: t.Shape, Rows: make([]Row, len(rows))}
	for i, row := range rows {
		picked.Rows[i] = t.Rows[row]
	}
	pickEach := func(vectors []Vector) []Vector {
		list := slices.Clone(vectors)
		for i := range list {
			list[i] = vectors[i].pick(rows)
		}
		return list
	}
	picked.Before, picked.After = pickEach(t.Before), pickEach(t.After)
	return picked
}

// Where returns the part of the patch that is about the components that keep accepts, and all else that it has.
func (p *Patch) Where(keep func(component string) bool) *Patch {
	part := *p
	part.Tables = slices.DeleteFunc(slices.Clone(p.Tables), func(t Table) bool { return !keep(t.Name) })
	return &part
}

// Split cuts a patch that changes only rows into patches that each have at most n rows, of one table.
func (p *Patch) Split(n int) (pieces []*Patch) {
	rows := make([]int, 0, n)
	for _, t := range p.Tables {
		for from := 0; from < len(t.Rows); from += n {
			rows = rows[:0]
			for row := from; row < min(from+n, len(t.Rows)); row++ {
				rows = append(rows, row)
			}
			pieces = append(pieces, &Patch{Form: p.Form, Before: p.Before, After: p.After, Tables: []Table{t.pick(rows)}})
		}
	}
	return pieces
}
