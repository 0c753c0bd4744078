// Package load reads a world from its file into memory, and checks it.
package load

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Image is all that a file holds, in memory.
type Image struct {
	World  *state.World
	Extras format.Extras

	components *schema.Schema // as the file declares them
}

// Found is what Load noticed in a file, which a writer must know or put right.
type Found struct {
	Stamp       int64 // of the file, as it was read
	Declared    *schema.Schema
	Extras      format.Extras
	JournalRows int64
	Unplaced    []state.Member                  // entities that had no slot
	Rewrite     map[*state.Table][]state.Member // rows that the file has otherwise than memory
}

// Options say how to load.
type Options struct {
	// Schema has the tables of the file, and its templates replace the file's. Nil means the file's own.
	Schema *schema.Schema
	// Into is from an earlier Load of the file, and its world gets a new version. Nil means a new world.
	Into *Image
	// Tree says how a new world builds its quad tree.
	Tree state.TreeOptions
	// Report gets each row that breaks a rule, and returns whether to look for more. It may be nil.
	Report func(error) bool
	// Progress is told how much has been read. It may be nil.
	Progress migrate.Progress
}

// A loader reads one file into a draft, and notes where the file must be brought into line before it is written to.
type loader struct {
	conn   *sqlite.Conn
	draft  *state.Draft
	fault  error // the first
	more   func(error) bool
	meter  meter
	budget *budget

	Found
}

var (
	errStop     = errors.New("stop")
	errUpgraded = fmt.Errorf("%w: it has other declarations or migrations now, so open it again", format.ErrModified)
)

// Load reads the newest version in the file, and checks every rule.
func Load(f *file.File, o Options) (image Image, found Found, err error) {
	if _, err := f.Conn.Exec("BEGIN"); err != nil {
		return Image{}, Found{}, format.Classify(err)
	}
	defer f.Conn.Exec("ROLLBACK") //nolint:errcheck // Nothing was written.
	l := &loader{conn: f.Conn, more: o.Report}
	l.Rewrite = map[*state.Table][]state.Member{}
	if err = f.Admit(); err == nil {
		l.budget, err = newBudget(f, o)
	}
	if err == nil {
		image.World, err = l.begin(o)
	}
	if err == nil {
		image.Extras, err = readExtras(f.Conn, format.Saved(image.World.Catalog), l.budget)
	}
	if image.components = l.Declared; err == nil && o.Into != nil && !reflect.DeepEqual(image.Extras, o.Into.Extras) {
		err = errUpgraded
	}
	if err == nil {
		l.meter = newMeter(f.Conn, image.World.Catalog, o.Progress)
		err = l.read()
	}
	if err == nil {
		l.Stamp, err = f.Stamp()
	}
	if f.Frozen && f.Replaced() {
		return Image{}, Found{}, fmt.Errorf("%w while it was read, so try again", format.ErrModified)
	}
	if err != nil && !errors.Is(err, errStop) {
		l.report(format.Classify(err))
	}
	if l.fault != nil {
		return Image{}, Found{}, l.fault
	}
	l.draft.Publish().Release()
	l.Extras = image.Extras
	return image, l.Found, nil
}

func (l *loader) report(err error) bool {
	if l.fault == nil {
		l.fault = err
	}
	return l.more != nil && l.more(err)
}

// broken reports a bad row, and returns nil if loading goes on without it.
func (l *loader) broken(message string, args ...any) error {
	if l.report(format.Damaged(message, args...)) {
		return nil
	}
	return errStop
}

func (l *loader) begin(o Options) (world *state.World, err error) {
	if l.Declared, err = readDeclarations(l.conn); err != nil {
		return nil, err
	}
	s := l.Declared
	if o.Schema != nil {
		if s, err = o.Schema.Adopt(l.Declared.Templates()...); err != nil {
			return nil, err
		}
	}
	if o.Into == nil {
		world = state.NewWorld(s, o.Tree)
	} else if world = o.Into.World; !reflect.DeepEqual(l.Declared.Components(), o.Into.components.Components()) {
		return nil, errUpgraded
	}
	l.draft = world.BeginEmpty()
	return world, l.draft.SetSchema(s)
}

func (l *loader) read() error {
	if err := errors.Join(l.readState(), l.readEntities()); err != nil {
		return err
	}
	for _, t := range format.Saved(l.draft.Catalog) {
		if err := l.readTable(t); err != nil {
			return err
		}
	}
	if err := l.replayJournal(); err != nil {
		return err
	} else if err := l.budget.transients(&l.draft.Snapshot); err != nil {
		return err
	}
	l.draft.AddTransients()
	l.draft.Seal(func(err error) bool { return l.report(format.Damaged("%w", err)) })
	return nil
}

func (l *loader) readState() error {
	if err := screen.State.Check(l.conn); err != nil {
		return err
	}
	c := &l.draft.Counters
	err := l.conn.QueryRow("SELECT version, tick, seed, next_handle, journal_rows FROM ecs_state").
		Scan(&c.Version, &c.Tick, &c.Seed, &c.NextHandle, &l.JournalRows)
	switch {
	case err != nil:
		return format.Damaged("ecs_state cannot be read: %w", err)
	case c.Version < 0 || c.Tick < 0 || c.NextHandle < 1 || c.NextHandle > schema.MaxHandle+1:
		return format.Damaged("ecs_state has a counter out of range: version %d, tick %d, next_handle %d", c.Version, c.Tick, c.NextHandle)
	}
	return nil
}

func (l *loader) readEntities() error {
	var count int
	if err := screen.Entity.Check(l.conn); err != nil {
		return err
	} else if err := l.conn.Get(&count, "SELECT count(*) FROM entity"); err != nil {
		return err
	}
	l.draft.Reserve(min(count, state.MaxSlots))
	var waiting [][]driver.Value
	err := l.budget.scan(l.conn, "entity", "SELECT handle, slot, template FROM entity", func(row []driver.Value) error {
		if row[1] == nil {
			waiting = append(waiting, []driver.Value{row[0], nil, row[2]})
			return nil
		}
		return l.readEntity(row)
	})
	for i := 0; i < len(waiting) && err == nil; i++ {
		slot := l.draft.FreeSlot()
		waiting[i][1] = int64(slot)
		err = l.readEntity(waiting[i])
		l.Unplaced = append(l.Unplaced, state.Member{Handle: l.draft.Handle(slot), Slot: slot})
	}
	return err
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

func (l *loader) readTable(t *state.Table) error {
	columns := t.ColumnNames()
	if err := screen.Component(t).Check(l.conn); err != nil {
		return err
	}
	keys := len(columns) - len(t.Columns)
	query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", sqltext.QuoteAll(columns), sqltext.Quote(t.Name), sqltext.QuoteAll(columns[:keys]))
	list := pending{loader: l, table: t}
	defer list.finish()
	return l.budget.scan(l.conn, t.Name, query, func(values []driver.Value) error {
		l.meter.row()
		h, _ := values[0].(int64)
		slot, alive := l.draft.Slot(schema.Handle(h))
		if !alive {
			return l.broken("%s has a row for entity %v, which is not in the table entity", t.Name, values[0])
		}
		if l.draft.Map(t).Page(slot.Page()) == nil && (list.used == 0 || list.slot != slot) {
			if err := l.budget.page(t); err != nil {
				return err
			}
		}
		if t.Multiple {
			return l.readRow(t, h, list.next(slot, values[1]), values[keys:])
		}
		row, _ := l.draft.Edit(t, slot)
		defer l.draft.Edited(t, slot)
		return l.readRow(t, h, row, values[keys:])
	})
}

func (l *loader) readRow(t *state.Table, h int64, row pages.Row, values []driver.Value) error {
	for i, c := range t.Columns {
		v, err := c.Codec.FromSQL(values[i])
		if err != nil {
			t.Layout.Copy(row, t.Defaults.At(0))
			return l.broken("%w", t.Fault(state.ErrValue, schema.Handle(h), c.Declared.Name, "%s: %v", c.Label(), err))
		}
		row.SetCell(c.Field, v)
	}
	return nil
}

// pending gathers the instances of one entity.
type pending struct {
	*loader
	table *state.Table
	slot  pages.Slot
	rows  pages.Rows
	used  int
	gaps  bool // an edit has left its instances otherwise than 0, 1, 2…
}

func (p *pending) next(slot pages.Slot, instance driver.Value) pages.Row {
	if slot != p.slot {
		p.finish()
	}
	if p.used == p.rows.Len {
		p.rows = p.table.Layout.Make(2*p.used+4, p.rows)
	}
	p.slot, p.gaps = slot, p.gaps || instance != int64(p.used)
	p.used++
	return p.rows.At(p.used - 1)
}

func (p *pending) finish() {
	if p.used == 0 {
		return
	}
	_ = p.draft.Put(p.table, p.slot, p.table.Layout.Make(p.used, p.rows)) // Nothing guards a draft that is loading.
	if p.gaps {
		p.Rewrite[p.table] = append(p.Rewrite[p.table], state.Member{Handle: p.draft.Handle(p.slot), Slot: p.slot})
	}
	p.used, p.gaps = 0, false
}
