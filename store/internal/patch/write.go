package patch

import (
	"reflect"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A tableWriter applies the rows of one table, in order.
type tableWriter struct {
	*applier
	*Table
	binding
	before, after []cursor
	strict        bool
}

func (a *applier) table(t *Table, b binding) error {
	w := tableWriter{
		applier: a, Table: t, binding: b, strict: a.mode == Strict,
		before: cursors(t.Before, len(t.Columns)), after: cursors(t.After, len(t.Columns)),
	}
	for from, to := 0, 0; from < len(t.Rows); from = to {
		to = w.run(from)
		if to > from {
			if err := w.writeRun(from, to); err != nil {
				return err
			}
			continue
		}
		for to < len(t.Rows) && t.Rows[to].Handle == t.Rows[from].Handle {
			to++
		}
		if err := w.entity(from, to); err != nil {
			return err
		}
	}
	return nil
}

// entity writes the rows from one index up to another, which are all that the table has for one entity.
func (w *tableWriter) entity(from, to int) error {
	first := w.Rows[from]
	if w.mode == Refill && !w.refills(first) {
		w.skip(from, to)
		return nil
	}
	slot, found, err := w.slot(first.Handle)
	switch {
	case err != nil:
		return err
	case !found && (w.strict || w.mode == Follow && first.Kind != Removed):
		return conflict(first.Handle, "it is absent, so the patch cannot write its %s", w.Name)
	case !found:
		w.skip(from, to)
		return nil
	case w.Multiple:
		return w.list(slot, from, to)
	}
	return w.single(slot, from)
}

func (w *tableWriter) refills(row Row) bool {
	slot, loaded := w.draft.Slot(row.Handle)
	return loaded && row.Kind != Removed && w.draft.Has(w.binding.table, slot)
}

func (w *tableWriter) skip(from, to int) {
	for _, side := range [][]cursor{w.before, w.after} {
		for i := range side {
			side[i].skip(from, to)
		}
	}
}

func (w *tableWriter) single(slot pages.Slot, n int) error {
	t, row := w.binding.table, w.Rows[n]
	had := w.draft.Rows(t, slot)
	if err := w.expectRow(n, had); err != nil {
		return err
	}
	if row.Kind == Removed {
		return w.draft.Put(t, slot, pages.Rows{})
	}
	place, err := w.draft.Edit(t, slot)
	if err != nil {
		return err
	}
	if had.Len == 0 {
		t.Layout.Copy(place, t.Defaults.At(0))
	}
	w.set(n, place)
	return nil
}

func (w *tableWriter) list(slot pages.Slot, from, to int) error {
	t, last := w.binding.table, w.Rows[to-1]
	had := w.draft.Rows(t, slot)
	if w.strict && last.Kind == Removed && had.Len > int(last.Instance)+1 {
		return conflict(last.Handle, "it has %d instances of %s, and the patch expects %d", had.Len, w.Name, last.Instance+1)
	}
	list := t.Layout.Make(had.Len+to-from, had)
	length := had.Len
	for n := from; n < to; n++ {
		row := w.Rows[n]
		expected := had
		if row.Kind == Added {
			expected.Len = length
		}
		if err := w.expectRow(n, expected); err != nil {
			return err
		}
		// Where the list is shorter than the patch thinks, an instance goes at its end.
		at := min(int(row.Instance), length)
		if row.Kind == Removed {
			length = at
			continue
		}
		if at == length {
			t.Layout.Copy(list.At(at), t.Defaults.At(0))
			length++
		}
		w.set(n, list.At(at))
	}
	return w.draft.Put(t, slot, t.Layout.Make(length, list))
}

// expectRow compares what an entity has with the old values of row n.
func (w *tableWriter) expectRow(n int, had pages.Rows) error {
	if !w.strict {
		return nil
	}
	row := w.Rows[n]
	instance := int(row.Instance)
	switch {
	case row.Kind == Added && had.Len == instance:
		return nil
	case w.Multiple && (row.Kind == Added || had.Len <= instance):
		return conflict(row.Handle, "it has %d instances of %s, and the patch writes instance %d", had.Len, w.Name, instance)
	case row.Kind == Added:
		return conflict(row.Handle, "it has %s already, which the patch adds", w.Name)
	case had.Len == 0:
		return conflict(row.Handle, "it lacks %s, which the patch expects", w.Name)
	case w.Before == nil:
		return nil
	}
	for i := range w.stored() {
		expected, given := w.before[i].take(n)
		if !given && row.Kind == Changed {
			continue
		}
		if found := w.Columns[i].read(had.At(instance), w.fields[i]); found != expected {
			return w.unexpected(n, i, found, expected)
		}
	}
	return nil
}

func (w *tableWriter) unexpected(n, column int, found, expected cell.Cell) error {
	c := &w.Columns[column]
	return conflict(w.Rows[n].Handle, "%s.%s is %.200s, and the patch expects %.200s",
		w.Name, c.Name, c.Codec.Literal(found), c.Codec.Literal(expected))
}

// set writes the new values of row n.
func (w *tableWriter) set(n int, place pages.Row) {
	added := w.Rows[n].Kind == Added
	for i, f := range w.fields {
		if w.Columns[i].encoding == asGoValue {
			w.setGoValue(n, i, place)
		} else if value, given := w.after[i].take(n); given || added {
			place.SetCell(f, value)
		}
	}
}

func (w *tableWriter) setGoValue(n, column int, place pages.Row) {
	value, given := w.after[column].takeGoValue(n)
	f := w.fields[column]
	if !given || f == nil {
		return
	}
	if v := reflect.ValueOf(value); v.IsValid() && v.Type().AssignableTo(f.Type) {
		place.Value(f).Set(v)
	} else {
		place.Value(f).SetZero()
	}
}

// Most of a large patch changes rows that lie side by side. Such a run is written a column at a time.
const shortestRun = 4

// run returns the end of the run that starts at a row: changes to present rows, at neighbouring slots of one page.
// Without one it returns from.
func (w *tableWriter) run(from int) int {
	rows := w.Rows[from:]
	if w.Multiple || len(rows) < shortestRun || rows[0].Kind != Changed || len(w.stored()) < len(w.Columns) {
		return from
	}
	slot, loaded := w.draft.Slot(rows[0].Handle)
	page := w.draft.Map(w.binding.table).Page(slot.Page())
	if !loaded || page == nil {
		return from
	}
	handles := state.HandlesOf(&w.draft.Snapshot, slot.Page())[uint8(slot):]
	n, most := 0, min(len(rows), page.Mask.NextGap(int(uint8(slot)))-int(uint8(slot)))
	for n < most && rows[n].Handle == handles[n] && rows[n].Kind == Changed {
		n++
	}
	if n < shortestRun {
		return from
	}
	return from + n
}

func (w *tableWriter) writeRun(from, to int) error {
	t := w.binding.table
	slot, _ := w.draft.Slot(w.Rows[from].Handle)
	var rows pages.Mask
	for n := range to - from {
		rows.Add(uint8(slot) + uint8(n))
	}
	page, err := w.draft.EditRows(t, slot.Page(), &rows)
	if err != nil {
		return err
	}
	for i, f := range w.fields {
		c, before, after := &w.Columns[i], &w.before[i], &w.after[i]
		for n := from; n < to && after.len() > 0; n++ {
			value, given := after.take(n)
			if !given {
				continue
			}
			place := t.Layout.Row(page, uint8(slot)+uint8(n-from))
			if w.strict && w.Before != nil {
				expected, _ := before.take(n)
				if found := c.read(place, f); found != expected {
					return w.unexpected(n, i, found, expected)
				}
			}
			place.SetCell(f, value)
		}
	}
	return nil
}
