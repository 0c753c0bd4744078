// Package load reads a world from its file into memory, and checks it.
package load

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Image is what Load brings into memory.
type Image struct {
	World  *state.World
	Extras format.Extras

	components *schema.Schema // as the file declares them
}

// Found is what Load noticed in a file, which a writer must know or put right.
type Found struct {
	Saves       format.Saves
	Bulk        format.Bulk
	Declared    *schema.Schema
	JournalRows int64
	Unplaced    []state.Member                  // entities that had no slot
	Rewrite     map[*state.Table][]state.Member // rows that the file has otherwise than memory
	ValueBytes  int64                           // of all that was read, defaults that rows borrow included
}

// Options say how to load.
type Options struct {
	// Schema has the tables of the file, and its templates replace the file's. Nil means the file's own.
	Schema *schema.Schema
	// Into is from an earlier Load of the file, and its world gets a new version. Nil means a new world.
	Into *Image
	// Tree says how a new world builds its quad tree.
	Tree state.TreeOptions
	// Trusted lifts the budget, for what the game's own migrations have made of a file that was within it.
	Trusted bool
	// Audit checks the unloaded entities too, which takes a pass over the whole file.
	Audit bool
	// Absorb keeps the unloaded entities in memory, for a world that will have no file.
	Absorb bool
	// Hold is for how long the readers go on seeing the version that was loaded, if part of it stays in the file.
	Hold time.Duration
	// Report gets each row that breaks a rule, and returns whether to look for more. It may be nil.
	Report func(error) bool
	// Progress is told how much has been read. It may be nil.
	Progress migrate.Progress
}

// A loader reads one file into a draft.
type loader struct {
	Options
	Found
	faults
	image Image
	draft *state.Draft

	auditProgress migrate.Progress

	// These are good while the file is being read.
	conn   *reader.Conn
	tables screen.Tables
	budget *budget
	meter  meter
	loaded []schema.Handle // in order, if some are not
}

var errUpgraded = fmt.Errorf("%w: it has other declarations or migrations now, so open it again", format.ErrModified)

// Load reads the newest version in a file through its single reader, and checks every rule.
func Load(readers *reader.Pool, o Options) (Image, Found, error) {
	l := &loader{Options: o, faults: faults{more: o.Report}}
	l.Rewrite = map[*state.Table][]state.Member{}
	readers.Renew()
	readers.Hold(reader.Always)
	defer l.letGo(readers)
	err := readers.Read(l.read)
	if err == nil {
		err = l.seal(readers)
	}
	if err != nil && !errors.Is(err, errStop) {
		l.report(err)
	}
	if l.first != nil {
		return Image{}, Found{}, l.first
	}
	if l.Into != nil {
		before := l.image.World.Latest()
		l.draft.NoteResidences(&before.Snapshot)
		before.Release()
	}
	l.draft.Publish().Release()
	return l.image, l.Found, nil
}

// FromConn is Load through a connection that nobody else is using.
func FromConn(conn *sqlite.Conn, o Options) (Image, Found, error) {
	readers := reader.Borrow(conn)
	defer readers.Close()
	return Load(readers, o)
}

func (l *loader) letGo(readers *reader.Pool) {
	if l.first == nil && l.Bulk.Any() && l.Hold > 0 {
		readers.Hold(l.Hold)
		return
	}
	readers.Hold(0)
	readers.Renew()
}

func (l *loader) read(conn *reader.Conn) error {
	l.conn = conn
	l.Saves = conn.Saves
	for _, step := range []func() error{l.screen, l.begin, l.readExtras, l.readState, l.readLedger, l.readEntities, l.readTables, l.replayJournal} {
		if err := step(); err != nil {
			return err
		}
	}
	l.ValueBytes = l.budget.read
	return nil
}

func (l *loader) screen() (err error) {
	if _, err := screen.Admit(l.conn.Conn); err != nil {
		return err
	}
	l.tables, err = screen.ReadTables(l.conn)
	if err != nil {
		return err
	}
	l.Bulk, err = format.ReadBulk(l.conn.Conn)
	if err != nil {
		return err
	}
	if l.Audit && l.Bulk.Unloaded {
		l.auditProgress = l.Progress.Part(1, 2)
		l.Progress = l.Progress.Part(0, 2)
	}
	l.budget, err = newBudget(l.conn.Conn, l.Options)
	return err
}

// begin starts a draft that has the file's declarations, and nothing else yet.
func (l *loader) begin() (err error) {
	l.Declared, err = readDeclarations(l.conn.Conn, l.tables)
	if err != nil {
		return err
	}
	s := l.Declared
	if l.Schema != nil {
		s, err = door.Open(l.Schema).AdoptSave(l.Declared)
		if err != nil {
			return err
		}
	}
	l.image.components = l.Declared
	switch {
	case l.Into == nil:
		l.image.World = state.NewWorld(s, l.Tree)
	case reflect.DeepEqual(l.Declared.Components(), l.Into.components.Components()):
		l.image.World = l.Into.World
	default:
		return errUpgraded
	}
	l.draft = l.image.World.BeginEmpty()
	return l.draft.SetSchema(s)
}

func (l *loader) readState() error {
	if err := l.tables.Check(screen.State); err != nil {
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

func (l *loader) seal(readers *reader.Pool) error {
	if err := l.attachUnloaded(readers); err != nil {
		return err
	}
	if err := l.budget.transients(&l.draft.Snapshot); err != nil {
		return err
	}
	l.draft.AddTransients()
	l.draft.Seal(func(err error) bool { return l.report(format.Damaged("%w", err)) })
	if l.Audit && l.Bulk.Unloaded && (l.first == nil || l.more != nil) {
		return auditor{&l.faults, readers, &l.draft.Snapshot}.audit(l.auditProgress)
	}
	return nil
}
