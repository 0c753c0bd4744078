package state

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A revision is what a template gave one component, and what it gives now.
type revision struct {
	table    *Table
	old, new pages.Rows
}

// Rebalance gives the templates' values to the entities that still have those of the old templates, and returns how
// many entities it changed.
func (d *Draft) Rebalance(old *schema.Schema) (changed int, err error) {
	revisions := make([][]revision, len(d.templates.list))
	for _, t := range old.Templates() {
		if n, known := d.templates.number[t.Name]; known {
			revisions[n] = revisionsOf(&d.templates.list[n], old)
		}
	}
	for slot, ok := d.labels.Next(0); ok; slot, ok = d.labels.Next(slot + 1) {
		label, _ := d.labels.Row(slot)
		revised, err := d.revise(slot, revisions[*pages.As[int32](label)])
		if err != nil {
			return changed, err
		} else if revised {
			changed++
		}
	}
	return changed, nil
}

func revisionsOf(t *template, old *schema.Schema) (revisions []revision) {
	was, _ := old.Resolve(t.name)
	for _, p := range t.parts {
		i := slices.IndexFunc(was.Parts, func(part schema.Part) bool { return part.Component == p.table.Name })
		if i < 0 {
			continue
		}
		rows := p.table.formerRows(old, was.Parts[i])
		if !p.table.Layout.EqualRows(rows, p.rows) {
			revisions = append(revisions, revision{p.table, rows, p.rows})
		}
	}
	return revisions
}

// formerRows returns what a part gave under other declarations, their defaults included. A field that they lacked, or
// whose value no longer fits, has its default of today, as an upgrade would have left it.
func (t *Table) formerRows(old *schema.Schema, p schema.Part) pages.Rows {
	component, _ := old.Component(p.Component)
	rows, _ := t.MakeRows(make([]schema.Values, len(p.Rows())))
	for i, given := range p.Rows() {
		values, _ := component.Complete(given)
		for name, value := range values {
			_ = t.SetValues(rows.At(i), schema.Values{name: value})
		}
	}
	return rows
}

func (d *Draft) revise(slot pages.Slot, revisions []revision) (revised bool, err error) {
	for _, r := range revisions {
		has := d.Rows(r.table, slot)
		next := r.apply(has)
		if r.table.Layout.EqualRows(has, next) {
			continue
		}
		if err := d.Put(r.table, slot, next); err != nil {
			return revised, err
		}
		revised = true
	}
	return revised, nil
}

// apply goes field by field, unless the number of instances has changed: then they can be told apart no longer, and
// only an untouched list is replaced.
func (r revision) apply(has pages.Rows) pages.Rows {
	if has.Len != r.old.Len || r.old.Len != r.new.Len {
		if r.table.Layout.EqualRows(has, r.old) {
			return r.new
		}
		return has
	}
	next := r.table.Layout.Make(has.Len, has)
	for i := range has.Len {
		row, old := next.At(i), r.old.At(i)
		for rest := r.table.Columns; len(rest) > 0; rest = rest[rest[0].Codec.Lanes:] {
			field := rest[:rest[0].Codec.Lanes]
			if slices.ContainsFunc(field, func(c *Column) bool { return row.Cell(c.Field) != old.Cell(c.Field) }) {
				continue
			}
			for _, c := range field {
				row.SetCell(c.Field, r.new.At(i).Cell(c.Field))
			}
		}
	}
	return next
}
