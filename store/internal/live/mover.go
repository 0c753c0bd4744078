package live

import (
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A mover is the table ecs_load or ecs_unload. It takes handles, and never has a row.
type mover struct {
	session *Session
	loads   bool
}

// BestIndex implements [virtual.Table].
func (m *mover) BestIndex(info *vtab.IndexInfo) bool {
	info.EstimatedCost = 1
	return true
}

// NewCursor implements [virtual.Table].
func (m *mover) NewCursor() virtual.Cursor { return noRows{} }

// Insert implements [virtual.Writer]. It leaves last_insert_rowid() as the handle.
func (m *mover) Insert(_ virtual.Value, values virtual.Values) (int64, error) {
	h, whole := wholeOf(values.At(handleColumn))
	if !whole || h < 1 {
		return 0, sentinel.Errorf(state.ErrNoEntity, "%s is not the handle of an entity", cell.Describe(values.At(handleColumn).Any()))
	}
	all := &m.session.writes
	all.mover = m
	all.list = append(all.list, write{to: place{handle: schema.Handle(h)}})
	return h, nil
}

// Update implements [virtual.Writer]. There is no row to call it for.
func (m *mover) Update(int64, virtual.Value, virtual.Values) error { return nil }

// Delete implements [virtual.Writer]. There is no row to call it for.
func (m *mover) Delete(int64) {}

func (m *mover) apply(d *state.Draft, list []write) error {
	handles := make([]schema.Handle, len(list))
	for i, w := range list {
		handles[i] = w.to.handle
	}
	if m.loads {
		return d.Load(handles, true)
	}
	return d.Unload(handles)
}

// noRows is the cursor of an empty table.
type noRows struct{}

func (noRows) Open()                            {}
func (noRows) Filter(int, virtual.Values) error { return nil }
func (noRows) Next() error                      { return nil }
func (noRows) Done() bool                       { return true }
func (noRows) Column(int, virtual.Result) error { return nil }
func (noRows) Rowid() int64                     { return 0 }
func (noRows) Close()                           {}
