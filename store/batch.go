package store

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// SpawnMany is [Tx.SpawnFrom], or for "" [Tx.Spawn], for n entities, and several times as fast. Their handles follow
// each other. After a fault it returns none.
func (tx *Tx) SpawnMany(n int, template string) []Handle {
	d := tx.writing("spawning")
	if d == nil {
		return nil
	}
	if n < 0 {
		tx.Fail(misuse("SpawnMany cannot spawn %d entities", n))
		return nil
	}
	first, err := d.SpawnMany(n, template)
	if err != nil {
		tx.Fail(err)
		return nil
	}
	handles := make([]Handle, n)
	for i := range handles {
		handles[i] = first + Handle(i)
	}
	if template != "" && !tx.finishSpawns(handles) {
		return nil
	}
	return handles
}

func (tx *Tx) finishSpawns(handles []Handle) bool {
	slots := tx.draft.SlotFinder()
	for _, h := range handles {
		slot, _ := slots.Find(h)
		if err := tx.draft.FinishSpawn(slot); err != nil {
			tx.Fail(err)
			return false
		}
	}
	return true
}

// DespawnMany is [Tx.Despawn] for each of the handles. It is fastest for entities that were spawned together.
func (tx *Tx) DespawnMany(handles []Handle) {
	if tx.queue != nil {
		handles = slices.Clone(handles)
		tx.Queue(func(outer *Tx) { outer.DespawnMany(handles) })
	} else if d := tx.writing("despawning"); d != nil {
		tx.Fail(d.DespawnMany(handles))
	}
}

// SetMany is [Table.Set] for each of the handles, with the value at the same index. It is fastest for entities that
// were spawned together.
func (t Table[T]) SetMany(tx *Tx, handles []Handle, values []T) {
	if len(handles) != len(values) {
		tx.Fail(misuse("SetMany was given %d handles and %d values of %s", len(handles), len(values), t.Name()))
		return
	}
	for len(handles) > 0 {
		n := t.setNeighbours(tx, handles, values)
		handles, values = handles[n:], values[n:]
	}
}

// setNeighbours sets the first entity, and those that follow it in its page. It returns how many that was.
func (t Table[T]) setNeighbours(tx *Tx, handles []Handle, values []T) int {
	s, slot, loaded := tx.locate(t.table, handles[0])
	if !loaded || tx.draft == nil {
		t.Set(tx, handles[0], values[0])
		return 1
	}
	first := int(uint8(slot))
	inPage := pages.Array[Handle](s.Handles.Page(slot.Page()))[first:]
	n := 1
	for n < min(len(handles), len(inPage)) && inPage[n] == handles[n] && handles[n] != 0 {
		n++
	}
	tx.Fail(state.SetRun(tx.draft, t.table, slot, values[:n]))
	return n
}

// Compact regroups the entities so that those with the same components are neighbours, which makes joins faster and
// rare components smaller. It is an ordinary commit that changes no handle or value and raises no event. It changes
// the order of loops, in a way that depends only on the world.
func (w *World) Compact() error {
	return w.Update(func(tx *Tx) error {
		tx.draft.Compact()
		return nil
	})
}
