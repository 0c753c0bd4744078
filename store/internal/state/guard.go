package state

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A guard is asked before the first write to each component.
type guard struct {
	ask     func(component string) error
	allowed []bool        // by table
	spawned schema.Handle // entities from this one up to the next handle are being spawned, which needs no leave
}

// Guard sets the function that may refuse writes from now on; nil refuses none. It is not asked about despawning, about
// what on_delete and clamping do, or about the entities that are spawned while it is set.
func (d *Draft) Guard(ask func(component string) error) {
	if d.guard.allowed == nil && ask != nil {
		d.guard.allowed = make([]bool, len(d.Catalog.Tables))
	}
	clear(d.guard.allowed)
	d.guard.ask = ask
	d.guard.spawned = d.NextHandle
}

// guards reports whether a write to a table may still be refused.
func (g *guard) guards(t *Table) bool { return g.ask != nil && !g.allowed[t.ID] }

func (d *Draft) permit(t *Table, slot pages.Slot) error {
	g := &d.guard
	if !g.guards(t) {
		return nil
	}
	if d.SpawnedSince(g.spawned, d.Handle(slot)) {
		return nil
	}
	err := g.ask(t.Name)
	g.allowed[t.ID] = err == nil
	return err
}

func (d *Draft) permitRows(t *Table, index int, rows *pages.Mask) error {
	for i := rows.Next(0); i < pages.Size && d.guard.guards(t); i = rows.Next(i + 1) {
		if err := d.permit(t, pages.SlotAt(index, uint8(i))); err != nil {
			return err
		}
	}
	return nil
}
