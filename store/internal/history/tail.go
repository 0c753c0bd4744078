package history

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/journal"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// ErrNoTrail says that the steps do not lead a reader to the file's version, so it must read the whole file.
var ErrNoTrail = errors.New("the history does not have all that changed")

// A Tail is how far a reader has followed the file of a running game.
type Tail struct {
	Session int64      // of the game; another may have found the file edited
	blobs   [][2]int64 // the id and the checksum of each row of the journal that it has applied
}

// Moved is what Advance did.
type Moved struct {
	Tail
	Rewound bool
}

// Advance takes a reader's draft to the file's version: its rows and persistent values by the steps since, and its hot
// values from the file itself.
func (db *DB) Advance(ctx context.Context, d *state.Draft, from Tail) (Moved, error) {
	st, err := db.State()
	if err != nil {
		return Moved{}, err
	}
	newest, err := db.Counters()
	if err != nil {
		return Moved{}, err
	}
	if st.Session != from.Session || st.Since > d.Version || newest.Version <= d.Version {
		return Moved{}, ErrNoTrail
	}
	a := advance{db: db, draft: d, begun: d.Version, stale: map[*state.Table][]schema.Handle{}}
	for s, err := range db.Steps(ctx, Versions(d.Version, newest.Version)) {
		if err == nil {
			err = a.step(s)
		}
		if err != nil {
			return Moved{}, err
		}
	}
	if d.Version != newest.Version {
		return Moved{}, ErrNoTrail
	}
	a.Session = from.Session
	if err := a.rereadHotRows(); err != nil {
		return Moved{}, err
	}
	if len(a.stale) > 0 { // A table may be older than any part of the journal.
		from.blobs = nil
	}
	if err := a.replayJournal(from.blobs); err != nil {
		return Moved{}, err
	}
	d.RenewTransients(a.reshaped)
	return a.Moved, nil
}

type advance struct {
	Moved
	db       *DB
	draft    *state.Draft
	begun    int64                            // the version that the commit in hand started from
	stale    map[*state.Table][]schema.Handle // hot rows that the steps wrote or moved, and a tick may have changed since
	reshaped []schema.Handle                  // entities whose template or components changed
}

func (a *advance) step(s Saved) error {
	if s.Kind == Sample || s.Kind == Baseline || s.Kind == Opened {
		return nil
	}
	d := a.draft
	p := SavedPart(s.Patch, d.Catalog)
	if s.Version != d.Version {
		a.begun = d.Version
	}
	if p.Before.Version != a.begun || !p.Form.Has(patch.Placed) || !a.inMemory(p) {
		return ErrNoTrail
	}
	if err := p.Apply(d, patch.Follow); err != nil {
		return fmt.Errorf("%w: %w", ErrNoTrail, err)
	}
	a.note(p)
	a.Rewound = a.Rewound || s.Kind == Rewind
	d.Counters = p.After
	return nil
}

// inMemory reports whether a patch leaves unloaded entities alone. The file has only their newest rows.
func (a *advance) inMemory(p *patch.Patch) bool {
	spawned := map[schema.Handle]bool{}
	for _, e := range p.Entities {
		if e.Before.Status > patch.Loaded || e.After.Status > patch.Loaded {
			return false
		}
		spawned[e.Handle] = true
	}
	return !slices.ContainsFunc(p.Handles(), func(h schema.Handle) bool { return !spawned[h] && !a.draft.Alive(h) })
}

func (a *advance) note(p *patch.Patch) {
	catalog := a.draft.Catalog
	for _, e := range p.Entities {
		a.reshaped = append(a.reshaped, e.Handle)
		slot, alive := a.draft.Slot(e.Handle)
		for _, t := range catalog.Tables {
			if alive && t.Storage == schema.Hot && a.draft.Has(t, slot) {
				a.stale[t] = append(a.stale[t], e.Handle)
			}
		}
	}
	for _, changes := range p.Tables {
		t, _ := catalog.Table(changes.Name)
		for _, r := range changes.Rows {
			if r.Kind != patch.Changed {
				a.reshaped = append(a.reshaped, r.Handle)
			}
			if t.Storage == schema.Hot && r.Kind != patch.Removed {
				a.stale[t] = append(a.stale[t], r.Handle)
			}
		}
	}
}

func (a *advance) rereadHotRows() error {
	for t, handles := range a.stale {
		sql := fmt.Sprintf("SELECT %s FROM %s WHERE handle = ?", sqltext.QuoteAll(shape.ColumnNames(t.Component)), sqltext.Quote(t.Name))
		slices.Sort(handles)
		for _, h := range slices.Compact(handles) {
			if err := a.db.each(sql, func(r row) error { return a.setRow(t, h, r[1:]) }, int64(h)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *advance) setRow(t *state.Table, h schema.Handle, values []driver.Value) error {
	slot, alive := a.draft.Slot(h)
	if !alive || !a.draft.Has(t, slot) {
		return ErrNoTrail
	}
	row, err := a.draft.Edit(t, slot)
	if err != nil {
		return err
	}
	for i, c := range t.Columns {
		v, err := c.Codec.FromSQL(values[i])
		if err != nil {
			return ErrNoTrail // Loading says what is wrong, and where.
		}
		row.SetCell(c.Field, v)
	}
	return nil
}

// replayJournal applies each component's part of the journal, from its first row that was not applied before.
func (a *advance) replayJournal(applied [][2]int64) error {
	known := make(map[[2]int64]bool, len(applied))
	for _, blob := range applied {
		known[blob] = true
	}
	behind := map[string]bool{}
	return a.db.each("SELECT id, checksum, component, layout FROM ecs_journal ORDER BY id", func(r row) error {
		blob, component := [2]int64{r.int(0), r.int(1)}, r.text(2)
		a.blobs = append(a.blobs, blob)
		behind[component] = behind[component] || !known[blob]
		if !behind[component] {
			return nil
		}
		return a.replayBlob(blob, component, r.text(3))
	})
}

func (a *advance) replayBlob(blob [2]int64, component, layout string) error {
	r, err := a.db.first("SELECT data FROM ecs_journal WHERE id = ?", blob[0])
	if err != nil {
		return err
	}
	t, err := a.draft.Catalog.Table(component)
	if err != nil || t.Storage != schema.Hot || layout != journal.Layout(t) || blob[1] != journal.Checksum(blob[0], component, layout, r.blob(0)) {
		return ErrNoTrail
	}
	if journal.Replay(a.draft, t, r.blob(0), func(state.Chunk) {}) != nil {
		return ErrNoTrail
	}
	return nil
}
