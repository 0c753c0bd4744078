package load

import (
	"database/sql/driver"
	"errors"
	"maps"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/journal"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Glimpse is what a file says without its entities being read.
type Glimpse struct {
	state.Counters
	Schema     *schema.Schema
	Singletons map[string]schema.Values
	Migrations []migrate.Record
	ID         string
	Ledger     map[string]string
}

// Peek reads a file through a connection that nobody else is using.
func Peek(conn *sqlite.Conn) (g Glimpse, err error) {
	readers := reader.Borrow(conn)
	defer readers.Close()
	err = readers.Read(func(c *reader.Conn) error { return (&loader{conn: c}).peek(&g) })
	return g, err
}

func (l *loader) peek(g *Glimpse) (err error) {
	for _, step := range []func() error{l.screen, l.begin, l.readState, l.readLedger} {
		if err := step(); err != nil {
			return err
		}
	}
	g.Counters = l.draft.Counters
	g.Schema = l.Declared
	g.Ledger = maps.Collect(l.draft.LedgerEntries(""))
	g.Singletons = map[string]schema.Values{}
	for _, t := range format.Saved(l.draft.Catalog) {
		if !t.Singleton {
			continue
		}
		rows, err := l.peekSingleton(t)
		if err != nil {
			return err
		}
		if rows.Len > 0 {
			g.Singletons[t.Name] = t.Values(rows.At(0))
		}
	}
	g.Migrations, err = migrate.Applied(l.conn.Conn)
	if err != nil {
		return format.Damaged("its record of migrations cannot be read: %w", err)
	}
	if l.tables.Has(format.IdentityTable) {
		_ = l.conn.Get(&g.ID, "SELECT world FROM "+format.IdentityTable) // One that cannot be read is none.
	}
	return nil
}

func (l *loader) peekSingleton(t *state.Table) (rows pages.Rows, err error) {
	if err := l.tables.Check(screen.Component(t)); err != nil {
		return rows, err
	}
	var owner schema.Handle
	err = l.conn.Scan(format.SelectRows(t, "")+" LIMIT 1", func(values []driver.Value) error {
		h, _ := values[0].(int64)
		owner = schema.Handle(h)
		rows = t.Layout.Make(1, pages.Rows{})
		if err := format.DecodeRow(t, rows.At(0), values); err != nil {
			return format.Damaged("%w", err)
		}
		return nil
	})
	if err != nil || rows.Len == 0 || t.Storage != schema.Hot || l.JournalRows == 0 {
		return rows, err
	}
	return l.peekJournal(t, owner, rows)
}

// peekJournal returns the newest values of a hot row, by replaying the journal on a world that has nothing else.
func (l *loader) peekJournal(t *state.Table, owner schema.Handle, rows pages.Rows) (pages.Rows, error) {
	if err := errors.Join(l.tables.Check(screen.Entity), l.tables.Check(screen.Journal)); err != nil {
		return rows, err
	}
	n, err := l.conn.Integer("SELECT coalesce(slot, -1) FROM entity WHERE handle = ?", int64(owner))
	if err != nil || n < 0 || n >= state.MaxSlots { // Without a slot, its table is exact.
		return rows, err
	}
	slot := pages.Slot(n)
	l.draft = l.image.World.BeginEmpty()
	if err := errors.Join(l.draft.Place(owner, slot, ""), l.draft.Put(t, slot, rows)); err != nil {
		return rows, format.Damaged("%w", err)
	}
	q, err := l.conn.Prepared(selectJournal + " WHERE component = ? ORDER BY id")
	if err != nil {
		return rows, err
	}
	err = q.Each(func(row []driver.Value) error {
		if err := l.replayRow(row, map[*state.Table]*journal.SlotSet{}); err != nil {
			return format.Damaged("row %v of its hot journal: %w", row[0], err)
		}
		return nil
	}, t.Name)
	return l.draft.Rows(t, slot), err
}
