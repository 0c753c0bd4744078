package load

import (
	"database/sql/driver"
	"math"
	"strings"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/archive"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/state"
)

// expectUnloaded checks what lets a file's unloaded entities go unread.
func (l *loader) expectUnloaded() error {
	var indexes []schemadiff.Object
	if err := l.conn.Select(&indexes, "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql <> ''"); err != nil {
		return err
	}
	found := map[string]bool{}
	for _, index := range indexes {
		found[index.SQL] = true
	}
	needed := []string{format.LoadedIndexSQL}
	for _, t := range format.Saved(l.draft.Catalog) {
		for _, definition := range t.DDL()[1:] {
			if !l.Trusted && strings.HasPrefix(definition, "CREATE UNIQUE") { // An upgrade makes them afterwards.
				needed = append(needed, definition)
			}
		}
	}
	for _, definition := range needed {
		if !found[definition] {
			return format.Damaged("it has unloaded entities, so it needs this index as it was made: %s", definition)
		}
	}
	highest, err := l.conn.Integer("SELECT coalesce(max(handle), 0) FROM entity WHERE handle < ?", int64(l.draft.HandleLimit()))
	l.draft.NextHandle = max(l.draft.NextHandle, schema.Handle(highest)+1)
	return err
}

// scanTable passes the loaded entities' rows of a component to fn, and the orphans among the rest where all are read.
func (l *loader) scanTable(t *state.Table, fn func([]driver.Value) error) error {
	if !l.Bulk.Unloaded {
		return l.conn.Scan(format.SelectRows(t, ""), fn)
	}
	if l.loaded == nil {
		for _, m := range l.draft.Sorted(&l.draft.Handles) {
			l.loaded = append(l.loaded, m.Handle)
		}
	}
	q, err := l.conn.Prepared(archive.SeekRows(t))
	if err != nil {
		return err
	}
	return archive.Seek(q, l.loaded, func(int) error { return fn(q.Values()) })
}

// attachUnloaded gives the draft the file's unloaded entities: to read there, or to keep in memory.
func (l *loader) attachUnloaded(readers *reader.Pool) error {
	if !l.Bulk.Unloaded {
		return nil
	}
	if !l.Absorb {
		l.image.World.SetArchive(archive.Pinned(readers, archive.Pin{Version: l.draft.Version, Saves: l.Saves}))
		l.draft.ExpectUnloaded()
		return nil
	}
	return l.eachRecord(readers, &l.draft.Snapshot, func(r *state.Record) error {
		if err := l.draft.SetRecord(r.Handle, r); err != nil {
			return l.broken("entity %d: %w", r.Handle, err)
		}
		return nil
	})
}

// eachRecord passes every unloaded entity in a file to fn, and reports the values that do not fit their fields.
func (f *faults) eachRecord(readers *reader.Pool, s *state.Snapshot, fn func(*state.Record) error) error {
	const batch = 2048
	a := archive.New(readers)
	tables := format.Saved(s.Catalog)
	for after := schema.Handle(math.MinInt64); ; {
		handles, err := a.Find(state.Query{}, after, batch)
		if err != nil || len(handles) == 0 {
			return err
		}
		after = handles[len(handles)-1]
		var records []*state.Record
		err = readers.Read(func(conn *reader.Conn) (err error) {
			records, err = a.Read(conn, handles, tables, func(misfit error) error { return f.broken("%w", misfit) })
			return err
		})
		if err != nil {
			return err
		}
		for _, r := range records {
			if err := fn(r); err != nil {
				return err
			}
		}
	}
}
