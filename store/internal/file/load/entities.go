package load

import (
	"database/sql/driver"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

func (l *loader) readEntities() error {
	if err := l.tables.Check(screen.Entity); err != nil {
		return err
	}
	from := "entity"
	if l.Bulk.Unloaded {
		if err := l.expectUnloaded(); err != nil {
			return err
		}
		from = format.LoadedEntities
	}
	var count int
	if err := l.conn.Get(&count, "SELECT count(*) FROM "+from); err != nil {
		return err
	}
	l.startMeter(count)
	l.draft.Reserve(min(count, state.MaxSlots))
	var waiting [][]driver.Value
	err := l.conn.Scan("SELECT handle, slot, template FROM "+from, l.budget.paying("entity", func(row []driver.Value) error {
		if row[1] == nil {
			waiting = append(waiting, slices.Clone(row))
			return nil
		}
		return l.readEntity(row)
	}))
	if err != nil {
		return err
	}
	for _, row := range waiting {
		slot := l.draft.FreeSlot()
		row[1] = int64(slot)
		if err := l.readEntity(row); err != nil {
			return err
		}
		l.Unplaced = append(l.Unplaced, state.Member{Handle: l.draft.Handle(slot), Slot: slot})
	}
	return nil
}

func (l *loader) readEntity(row []driver.Value) error {
	const advice = "set it to NULL, and it gets a new one"
	l.meter.row()
	h, _ := row[0].(int64)
	slot, isInt := row[1].(int64)
	template, isText := row[2].(string)
	switch {
	case !isInt || slot < 0 || slot >= state.MaxSlots:
		return l.broken("entity %d has the slot %v, which is not from 0 to %d; %s", h, row[1], state.MaxSlots-1, advice)
	case l.draft.Handles.Has(pages.Slot(slot)):
		return l.broken("entity %d has the slot %d, as entity %d does; %s", h, slot, l.draft.Handle(pages.Slot(slot)), advice)
	case !isText && row[2] != nil:
		return l.broken("entity %d has a template that is not text", h)
	}
	if err := l.draft.Place(schema.Handle(h), pages.Slot(slot), template); err != nil {
		return l.broken("entity %d: %w", h, err)
	}
	return nil
}
