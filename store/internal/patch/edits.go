package patch

import (
	"iter"

	"github.com/ecsql/ecsql/schema"
)

// The component and the fields by which an Edit tells of an entity itself.
const (
	EntityComponent = "entity"
	StatusField     = "status"
	TemplateField   = "template"
)

// An Edit is a change to one value, as SQL has it. A component without columns has one edit, with no field.
type Edit struct {
	Kind          Kind
	Handle        schema.Handle
	Component     string
	Instance      int // -1 unless the component is multiple
	Field         string
	Before, After any // nil where there is none
}

// Edits returns the patch entity by entity: first what happened to the entity itself, then its components by name.
func (p *Patch) Edits() iter.Seq[Edit] {
	return func(yield func(Edit) bool) {
		entities := p.Entities
		readers := make([]editReader, len(p.Tables))
		for i := range readers {
			t := &p.Tables[i]
			readers[i] = editReader{table: t, before: cursors(t.Before, len(t.Columns)), after: cursors(t.After, len(t.Columns))}
		}
		for _, h := range p.Handles() {
			for ; len(entities) > 0 && entities[0].Handle <= h; entities = entities[1:] {
				if !entities[0].edits(yield) {
					return
				}
			}
			for i := range readers {
				if !readers[i].entity(h, yield) {
					return
				}
			}
		}
	}
}

func (e Entity) edits(yield func(Edit) bool) bool {
	edit := Edit{Kind: Changed, Handle: e.Handle, Component: EntityComponent, Instance: -1}
	if e.Before.Status == Absent {
		edit.Kind = Added
	} else if e.After.Status == Absent {
		edit.Kind = Removed
	}
	if e.Before.Status != e.After.Status {
		edit.Field = StatusField
		edit.Before, edit.After = e.Before.Status.value(), e.After.Status.value()
		if !yield(edit) {
			return false
		}
	}
	if e.Before.Template == e.After.Template {
		return true
	}
	edit.Field = TemplateField
	edit.Before, edit.After = textOrNull(e.Before.Template), textOrNull(e.After.Template)
	return yield(edit)
}

func (s Status) value() any {
	if s == Absent {
		return nil
	}
	return s.String()
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// An editReader reads the rows of a table in order.
type editReader struct {
	table         *Table
	row           int
	before, after []cursor
}

func (r *editReader) entity(h schema.Handle, yield func(Edit) bool) bool {
	for ; r.row < len(r.table.Rows) && r.table.Rows[r.row].Handle == h; r.row++ {
		if !r.edits(yield) {
			return false
		}
	}
	return true
}

func (r *editReader) edits(yield func(Edit) bool) bool {
	t, row := r.table, r.table.Rows[r.row]
	edit := Edit{Kind: row.Kind, Handle: row.Handle, Component: t.Name, Instance: -1}
	if t.Multiple {
		edit.Instance = int(row.Instance)
	}
	columns := t.stored()
	if row.Kind != Changed && (len(columns) == 0 || row.Kind == Removed && t.Before == nil) {
		return yield(edit)
	}
	for i, c := range columns {
		old, hadValue := r.before[i].take(r.row)
		current, hasValue := r.after[i].take(r.row)
		if row.Kind == Changed && !hasValue {
			continue
		}
		edit.Field = c.Name
		edit.Before, edit.After = nil, nil
		if hadValue || row.Kind == Removed {
			edit.Before = c.Codec.ToSQL(old)
		}
		if row.Kind != Removed {
			edit.After = c.Codec.ToSQL(current)
		}
		if !yield(edit) {
			return false
		}
	}
	return true
}
