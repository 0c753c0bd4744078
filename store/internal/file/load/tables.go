package load

import (
	"database/sql/driver"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

func (l *loader) readTables() error {
	for _, t := range format.Saved(l.draft.Catalog) {
		if err := l.tables.Check(screen.Component(t)); err != nil {
			return err
		}
		r := tableReader{loader: l, table: t, list: format.Instances{Table: t}}
		err := l.scanTable(t, l.budget.paying(t.Name, r.readRow))
		r.finishList()
		if err != nil {
			return err
		}
	}
	return nil
}

// A tableReader reads the rows of one component, in order of handle.
type tableReader struct {
	*loader
	table *state.Table

	// A multiple component's rows wait until the last of their entity.
	slot pages.Slot
	list format.Instances
	gaps bool // an edit has left the instances otherwise than 0, 1, 2…
}

func (r *tableReader) readRow(values []driver.Value) error {
	r.meter.row()
	h, _ := values[0].(int64)
	slot, alive := r.draft.Slot(schema.Handle(h))
	if !alive {
		return r.broken(orphan, r.table.Name, values[0])
	}
	if slot != r.slot {
		r.finishList()
		r.slot = slot
	}
	if r.list.Len == 0 && r.draft.Map(r.table).Page(slot.Page()) == nil {
		if err := r.budget.page(r.table); err != nil {
			return err
		}
	}
	var row pages.Row
	if r.table.Multiple {
		r.gaps = r.gaps || values[1] != int64(r.list.Len)
		row = r.list.Next()
	} else {
		row, _ = r.draft.Edit(r.table, slot) // Nothing guards a draft that is loading.
	}
	if err := format.DecodeRow(r.table, row, values); err != nil {
		return r.broken("%w", err)
	}
	return nil
}

const orphan = "%s has a row for entity %v, which is not in the table entity"

func (r *tableReader) finishList() {
	if r.list.Len == 0 {
		return
	}
	_ = r.draft.Put(r.table, r.slot, r.list.Take()) // Nothing guards a draft that is loading.
	if r.gaps {
		r.Rewrite[r.table] = append(r.Rewrite[r.table], state.Member{Handle: r.draft.Handle(r.slot), Slot: r.slot})
	}
	r.gaps = false
}
