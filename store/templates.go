package store

import (
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
)

// SpawnChildren spawns the children that an entity's template gives, and theirs. [Tx.SpawnFrom] does that by itself;
// this is for an entity from [Tx.SpawnAt].
func (in insideTx) SpawnChildren(h Handle) {
	tx := in.Of
	d := tx.writing("spawning")
	if d == nil {
		return
	}
	if slot, alive := d.Slot(h); alive {
		tx.Fail(d.SpawnChildren(slot))
	} else {
		tx.Fail(sentinel.Errorf(ErrNoEntity, "entity %d is not alive, so it cannot have children", h))
	}
}

// Rebalance brings changed templates to the entities that were made from them, and returns how many it changed. The
// templates were those of old, and are now the world's:
//
//	old := tx.Schema()
//	tx.SetTemplates(edited...)
//	tx.Rebalance(old)
//
// A field gets its template's new value if it still has the old one, so a wounded unit keeps its health and gets the
// new speed. Instances are matched by position; if their number differs, only an untouched list is replaced. No
// component or child is added or removed, and unloaded entities are left alone. The rules hold as for any write.
func (tx *Tx) Rebalance(old *schema.Schema) int {
	d := tx.writing("rebalancing")
	if d == nil {
		return 0
	} else if old == nil {
		tx.Fail(misuse("Rebalance needs the schema that has the old templates"))
		return 0
	}
	changed, err := d.Rebalance(old)
	tx.Fail(err)
	return changed
}
