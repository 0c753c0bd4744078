package live

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// writes are what one statement does to one table.
type writes struct {
	component *state.Table // nil for entity
	mover     *mover       // if it is ecs_load or ecs_unload instead
	list      []write
	cells     []cell.Cell
	highest   schema.Handle // of the spawns
}

// A write inserts a row if it comes from nowhere, and deletes one if it goes nowhere.
type write struct {
	from, to place
	cells    int // where its values start
}

// A place is the key of a row. The zero one is nowhere.
type place struct {
	handle   schema.Handle
	instance int64
}

const appended = -1 // the instance after an entity's last

func (all *writes) add(t *table, w write) {
	all.component = t.component
	all.list = append(all.list, w)
}

func (all *writes) reset() {
	const keep = 1 << 20 // A burst should not hold its memory for ever.
	if cap(all.cells)+cap(all.list) > keep {
		all.list, all.cells = nil, nil
	}
	all.mover = nil
	all.list, all.cells = all.list[:0], all.cells[:0]
	all.highest = 0
}

// dropRepeats keeps the last write to each row of an UPDATE. Where its FROM matches a row several times, SQLite updates
// a real table once, and a virtual one each time.
func (all *writes) dropRepeats() {
	ascending := true
	for i := 1; i < len(all.list) && ascending; i++ {
		ascending = all.list[i-1].from.handle < all.list[i].from.handle
	}
	if ascending {
		return
	}
	kept, at := all.list[:0], make(map[place]int, len(all.list))
	for _, w := range all.list {
		if i, repeated := at[w.from]; repeated {
			kept[i] = w
		} else {
			at[w.from] = len(kept)
			kept = append(kept, w)
		}
	}
	all.list = kept
}

func (all *writes) apply(d *state.Draft) error {
	defer all.reset()
	switch t := all.component; {
	case len(all.list) == 0:
		return nil
	case all.mover != nil:
		return all.mover.apply(d, all.list)
	case t == nil:
		return all.applyEntities(d)
	case t.Multiple || slices.ContainsFunc(all.list, write.moves):
		return all.rearrange(d, t)
	default:
		return all.applyRows(d, t)
	}
}

func (w write) moves() bool { return w.from.handle != 0 && w.to.handle != 0 && w.from != w.to }

// applyEntities has writes of one kind, since they are of one statement.
func (all *writes) applyEntities(d *state.Draft) error {
	switch first := all.list[0]; {
	case first.to.handle == 0:
		handles := make([]schema.Handle, len(all.list))
		for i, w := range all.list {
			handles[i] = w.from.handle
		}
		return d.DespawnMany(handles)
	case first.from.handle != 0:
		return all.each(func(w write) error {
			slot, _ := d.Slot(w.to.handle)
			return d.Relabel(slot, all.cells[w.cells].Text)
		})
	}
	if err := all.each(func(w write) error { return spawn(d, w.to.handle, all.cells[w.cells:]) }); err != nil {
		return err
	}
	return all.each(func(w write) error { // Children come last, since the statement's own handles are chosen.
		slot, _ := d.Slot(w.to.handle)
		return d.FinishSpawn(slot)
	})
}

func (all *writes) each(apply func(write) error) error {
	for _, w := range all.list {
		if err := apply(w); err != nil {
			return err
		}
	}
	return nil
}

func spawn(d *state.Draft, h schema.Handle, cells []cell.Cell) error {
	slot, err := d.Spawn(h, cells[0].Text)
	if err != nil {
		return err
	}
	position := d.Catalog.Position
	for i, c := range position.Columns {
		given, v := cells[1+2*i], cells[2+2*i]
		if given.Bits == 0 {
			continue
		}
		row, err := d.Edit(position, slot)
		if err != nil {
			return err
		}
		row.SetCell(c.Field, v)
	}
	return nil
}

func (all *writes) fill(row pages.Row, w write) {
	for i, c := range all.component.Columns {
		row.SetCell(c.Field, all.cells[w.cells+i])
	}
}

func taken(t *state.Table, at place) error {
	if t.Multiple {
		return sentinel.Errorf(state.ErrExists, "entity %d already has instance %d of %s", at.handle, at.instance, t.Name)
	}
	return sentinel.Errorf(state.ErrExists, "entity %d already has %s; UPDATE it", at.handle, t.Name)
}

func (all *writes) applyRows(d *state.Draft, t *state.Table) error {
	for _, w := range all.list {
		h := cmp.Or(w.to.handle, w.from.handle)
		slot, alive := d.Slot(h)
		switch {
		case !alive:
			return d.NotWritable(h, t)
		case w.from.handle == 0 && d.Has(t, slot):
			return taken(t, w.to)
		case w.to.handle == 0:
			if err := d.Put(t, slot, pages.Rows{}); err != nil {
				return err
			}
			continue
		}
		row, err := d.Edit(t, slot)
		if err != nil {
			return err
		}
		all.fill(row, w)
	}
	return nil
}

// A draftList is an entity's rows by instance, while a statement's writes are applied.
type draftList struct {
	rows map[int64]pages.Row
	end  int64 // above every instance
}

// rearrange lifts out all the rows that are written before it puts any back, so two can change places.
func (all *writes) rearrange(d *state.Draft, t *state.Table) error {
	lists := map[schema.Handle]*draftList{}
	listOf := func(h schema.Handle) *draftList {
		if lists[h] == nil {
			lists[h] = &draftList{rows: map[int64]pages.Row{}}
			if slot, alive := d.Slot(h); alive {
				old := d.Rows(t, slot)
				old = t.Layout.Make(old.Len, old)
				for i := range old.Len {
					lists[h].rows[int64(i)] = old.At(i)
				}
				lists[h].end = int64(old.Len)
			}
		}
		return lists[h]
	}
	lifted := t.Layout.Make(len(all.list), pages.Rows{})
	for i, w := range all.list {
		if w.from.handle != 0 {
			t.Layout.Copy(lifted.At(i), listOf(w.from.handle).rows[w.from.instance])
		}
	}
	for _, w := range all.list {
		if w.from.handle != 0 {
			delete(lists[w.from.handle].rows, w.from.instance)
		}
	}
	for i, w := range all.list {
		if w.to.handle == 0 {
			continue
		}
		list := listOf(w.to.handle)
		if w.to.instance == appended {
			w.to.instance = list.end
		}
		if _, there := list.rows[w.to.instance]; there {
			return taken(t, w.to)
		}
		all.fill(lifted.At(i), w)
		list.rows[w.to.instance] = lifted.At(i)
		list.end = max(list.end, w.to.instance, w.to.instance+1)
	}
	return putLists(d, t, lists)
}

// putLists closes the gaps between instances.
func putLists(d *state.Draft, t *state.Table, lists map[schema.Handle]*draftList) error {
	for _, h := range slices.Sorted(maps.Keys(lists)) {
		slot, alive := d.Slot(h)
		if !alive {
			return d.NotWritable(h, t)
		}
		rows := t.Layout.Make(len(lists[h].rows), pages.Rows{})
		for i, instance := range slices.Sorted(maps.Keys(lists[h].rows)) {
			t.Layout.Copy(rows.At(i), lists[h].rows[instance])
		}
		if err := d.Put(t, slot, rows); err != nil {
			return err
		}
	}
	return nil
}
