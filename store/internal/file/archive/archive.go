// Package archive reads the unloaded entities in a world's file.
package archive

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Archive is a [state.Archive] over the readers of a file.
type Archive struct {
	readers *reader.Pool
	pin     *Pin     // nil if this process writes the file
	queries sync.Map // the text of those that run most, by table or column
}

// New returns the archive of a file that this process writes.
func New(readers *reader.Pool) *Archive { return &Archive{readers: readers} }

// Records returns those of some ascending handles that are unloaded, with their rows of some tables.
func (a *Archive) Records(handles []schema.Handle, tables []*state.Table) (records []*state.Record, err error) {
	err = a.readers.Lookup(func(conn *reader.Conn) (err error) {
		records, err = a.Read(conn, handles, tables, func(fault error) error { return format.Damaged("%w", fault) })
		return err
	})
	return records, err
}

// Read is Records for one who has a connection. A value that does not fit its field is passed to misfit, and ends the
// reading unless that returns nil.
func (a *Archive) Read(conn *reader.Conn, handles []schema.Handle, tables []*state.Table, misfit func(error) error) ([]*state.Record, error) {
	records, err := readEntities(conn, handles)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	if len(records) < len(handles) {
		handles = make([]schema.Handle, len(records))
		for i, r := range records {
			handles[i] = r.Handle
		}
	}
	for _, t := range tables {
		if t.Storage == schema.Transient {
			continue
		}
		if err := a.readParts(conn, t, handles, records, misfit); err != nil {
			return nil, err
		}
	}
	if byID := func(x, y *state.Table) int { return cmp.Compare(x.ID, y.ID) }; !slices.IsSortedFunc(tables, byID) {
		for _, r := range records {
			slices.SortFunc(r.Parts, func(x, y state.Part) int { return byID(x.Table, y.Table) })
		}
	}
	return records, nil
}

func readEntities(conn *reader.Conn, handles []schema.Handle) ([]*state.Record, error) {
	records := make([]*state.Record, 0, len(handles))
	err := eachUnloaded(conn, handles, func(i int, entity *sqlite.Cursor) {
		template, _ := entity.Value(2).(string)
		records = append(records, &state.Record{Handle: handles[i], Template: template, Alone: entity.Int(1) == format.SlotAlone})
	})
	return records, err
}

// eachUnloaded calls fn for those of some ascending handles that are unloaded, with a cursor at the handle, the slot and
// the template.
func eachUnloaded(conn *reader.Conn, handles []schema.Handle, fn func(i int, entity *sqlite.Cursor)) error {
	q, err := conn.Prepared("SELECT handle, slot, template FROM entity NOT INDEXED WHERE handle >= ? ORDER BY handle")
	if err != nil {
		return err
	}
	return Seek(q, handles, func(i int) error {
		if slot := q.Int(1); slot == format.SlotAlone || slot == format.SlotAlong {
			fn(i, q)
		}
		return nil
	})
}

func queryOf[K comparable](a *Archive, key K, write func(K) string) string {
	sql, known := a.queries.Load(key)
	if !known {
		sql = write(key)
		a.queries.Store(key, sql)
	}
	return sql.(string)
}

func (a *Archive) readParts(conn *reader.Conn, t *state.Table, handles []schema.Handle, records []*state.Record, misfit func(error) error) error {
	q, err := conn.Prepared(queryOf(a, t, SeekRows))
	if err != nil {
		return err
	}
	list := format.Instances{Table: t}
	var owner *state.Record // of those in the list
	finish := func() {
		if list.Len > 0 {
			owner.Parts = append(owner.Parts, state.Part{Table: t, Rows: list.Take()})
		}
	}
	defer finish()
	return Seek(q, handles, func(i int) error {
		if records[i] != owner {
			finish()
			owner = records[i]
		}
		if err := format.DecodeRow(t, list.Next(), q.Values()); err != nil {
			return misfit(err)
		}
		return nil
	})
}
