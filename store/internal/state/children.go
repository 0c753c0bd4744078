package state

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

func (s *Snapshot) templateAt(slot pages.Slot) *template {
	n := int32(0)
	if row, ok := s.labels.Row(slot); ok {
		n = *pages.As[int32](row)
	}
	return &s.templates.list[n]
}

// FinishSpawn follows Spawn where a game makes a new entity, rather than brings one in: it refuses an abstract
// template, and spawns the children. Whoever has chosen the handles of several entities spawns them all first.
func (d *Draft) FinishSpawn(slot pages.Slot) error {
	t := d.templateAt(slot)
	if t.abstract {
		return sentinel.Errorf(ErrValue, "the template %q is abstract, so it cannot be spawned", t.name)
	} else if len(t.children) == 0 {
		return nil
	}
	return d.SpawnChildren(slot)
}

// SpawnChildren spawns the children that an entity's template gives, in order, each followed by its own. The schema
// has bounded how many that makes.
func (d *Draft) SpawnChildren(slot pages.Slot) error {
	parent := d.Handle(slot)
	for _, c := range d.templateAt(slot).children {
		born, err := d.spawnChild(c, parent)
		if err == nil {
			err = d.SpawnChildren(born)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) spawnChild(c child, parent schema.Handle) (pages.Slot, error) {
	slot, err := d.Spawn(d.NextHandle, "")
	if err != nil {
		return 0, err
	}
	for _, p := range c.parts {
		rows := p.rows
		if c.ref != nil && c.ref.Table == p.table {
			rows = p.table.Layout.Make(rows.Len, rows)
			for i := range rows.Len {
				rows.At(i).SetCell(c.ref.Field, cell.OfInt(int64(parent)))
			}
		}
		d.put(p.table, slot, rows)
	}
	return slot, d.Relabel(slot, c.template)
}
