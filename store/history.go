package store

import (
	"context"
	"time"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/archive"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/state"
)

// ErrNotKept is returned for a tick or a time that neither [Options.KeepTicks] nor [Options.History] reaches.
var ErrNotKept = history.ErrNotKept

var errNoHistory = sentinel.Errorf(ErrNotKept, "the world has no history; Options.History or --history turns it on")

// hasHistory reports whether the world's file keeps its past.
func (w *World) hasHistory() bool { return w.history.Load() }

func (w *World) historyFile() history.File { return w.readFile }

func (w *World) historyForSQL() (history.File, error) {
	if !w.hasHistory() {
		return nil, errNoHistory
	}
	return w.readFile, nil
}

func (w *World) layout() string { return history.Layout(w.image.World.Catalog, w.Migrations()) }

// beginTime ends Open: it starts the history or goes back in it, and starts keeping ticks.
func (w *World) beginTime() (err error) {
	switch {
	case w.options.ReadOnly:
		err = w.findHistory()
	case w.saver != nil:
		err = w.startHistory()
	}
	if err == nil && !w.options.At.IsZero() {
		err = w.goBack(w.options.At)
	}
	w.kept = newKeptTicks(w.options)
	w.kept.note(w, nil)
	return err
}

// findHistory notes whether the file that was just loaded has a history, and which run of the game writes it.
func (w *World) findHistory() error {
	return w.historyFile().Use(func(db *history.DB) error {
		exists, err := db.Exists()
		w.history.Store(exists)
		w.tail = history.Tail{}
		if !exists {
			return err
		}
		st, err := db.State()
		w.tail.Session = st.Session
		return err
	})
}

// startHistory writes nothing to a file that has no history and is to have none.
func (w *World) startHistory() error {
	o := w.options
	err := w.findHistory()
	switch {
	case o.History == NoHistory && (err != nil || w.hasHistory()):
		w.history.Store(false)
		return w.saver.transact(func(conn *sqlite.Conn) error { return history.Use(conn, (*history.DB).Drop) })
	case err != nil || o.History <= 0 && !w.hasHistory():
		return err
	}
	v := w.image.World.Latest()
	defer v.Release()
	var st history.State
	err = w.saver.transact(func(conn *sqlite.Conn) error {
		return history.Use(conn, func(db *history.DB) (err error) {
			wanted := history.Settings{Keep: o.History, MaxBytes: o.HistoryBytes, SampleEvery: o.SampleEvery}
			w.recorder, st, err = db.Start(&v.Snapshot, w.layout(), wanted)
			return err
		})
	})
	if err != nil {
		return err
	}
	w.saver.extend(appendix{pending: w.recorder.Pending, saved: w.recorder.Saved})
	w.durable = st.Durable
	w.history.Store(true)
	return nil
}

// goBack makes a world that was just loaded what it was at a moment.
func (w *World) goBack(m Moment) error {
	if !w.hasHistory() {
		return errNoHistory
	}
	// Going back may take longer than the file would be held for, and a running game moves on.
	readers := w.source.readers.Load()
	readers.Hold(reader.Always)
	defer readers.Hold(w.hold())
	d := w.image.World.Begin()
	var version int64
	err := w.historyFile().Use(func(db *history.DB) (err error) {
		version, err = w.locate(db, d.Counters, m)
		return err
	})
	if err != nil {
		return err
	}
	if err := w.historyFile().Retrace(context.Background(), d, version); err != nil {
		return err
	}
	// Rules that came with a later release of the game, and values that were sampled apart, need not hold.
	_ = checkRules(d, true)
	w.present = d.Publish()
	if w.present.HasUnloaded() {
		w.image.World.SetArchive(archive.Pinned(w.source.readers.Load(), archive.Pin{Version: version, Saves: w.source.found.Saves}))
	}
	return nil
}

func (w *World) locate(db *history.DB, now state.Counters, m Moment) (int64, error) {
	span, err := db.Span(now, w.layout())
	switch {
	case err != nil:
		return 0, err
	case m.isTick:
		return db.AtTick(span, m.tick)
	}
	return db.AtTime(span, m.time)
}

// At returns a snapshot of the past: at once for a tick that [Options.KeepTicks] holds, and otherwise from the file's
// history, as [Options.At] gives it. That loads the file again, into a world of its own, so read such a snapshot by name
// or with SQL, or bind tables to its [Tx.World].
func (w *World) At(m Moment) (*Snapshot, error) {
	switch {
	case w.closed.Load():
		return nil, ErrClosed
	case m.IsZero():
		return nil, misuse("the Moment is none")
	case m.isTick:
		if s := w.kept.at(w, m.tick); s != nil {
			return s, nil
		}
	}
	if w.hasHistory() {
		return w.openPast(m)
	}
	var t Timeline
	w.kept.describe(&t)
	if !t.Kept.Any || !m.isTick {
		return nil, errNoHistory
	}
	return nil, sentinel.Errorf(ErrNotKept, "tick %d is not kept: the ticks from %d to %d are", m.tick, t.Kept.FirstTick, t.Kept.LastTick)
}

// A Timeline says how much of a world's past can be reached.
type Timeline struct {
	Kept                    Span // in memory
	KeptBytes, MaxKeptBytes int64

	Saved                     Span // in the file's history
	SavedBytes, MaxSavedBytes int64
	History, SampleEvery      time.Duration // as in [Options]; zero without a history
}

// A Span is the lowest and the highest of some ticks, and the earliest and the latest of their times.
type Span struct {
	Any                 bool
	FirstTick, LastTick int64
	FirstTime, LastTime time.Time
}

// Timeline returns what [World.At] can reach now.
func (w *World) Timeline() (t Timeline, err error) {
	if w.closed.Load() {
		return t, ErrClosed
	}
	w.kept.describe(&t)
	if !w.hasHistory() {
		return t, nil
	}
	err = w.historyFile().Use(func(db *history.DB) error {
		saved, err := db.Counters()
		if err != nil {
			return err
		}
		span, err := db.Span(saved, w.layout())
		if err != nil {
			return err
		}
		ticks, err := db.Ticks(span)
		t.Saved = Span{true, ticks.Min, ticks.Max, time.UnixMilli(span.First.Time), time.UnixMilli(span.Last.Time)}
		t.SavedBytes, t.MaxSavedBytes = span.Bytes, span.MaxBytes
		t.History, t.SampleEvery = span.Keep, span.SampleEvery
		return err
	})
	return t, err
}
