package store

import (
	"sync/atomic"
	"time"

	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A pastWorld is a world that was opened for a snapshot from the file's history. It is closed when its last snapshot is.
type pastWorld struct {
	world     *World
	lender    *state.Version // the running world's version whose unloaded entities it reads, or nil
	snapshots atomic.Int64
}

// openPast returns a snapshot from the file's history.
func (w *World) openPast(m Moment) (*Snapshot, error) {
	if now := time.Now(); !m.isTick && m.time.After(now) {
		m = AtTime(now) // So it means the same commit at each try.
	}
	for {
		past, err := w.loadPast(m)
		if err != nil {
			return nil, err
		}
		v := past.world.image.World.Latest()
		if past.lender == nil || past.lender.Version >= v.Version {
			s := past.world.snapshotOf(v, past.world.Epoch(), past)
			s.origin = w
			return s, nil
		}
		v.Release() // That commit came after the lender, while the file was being opened.
		past.close()
	}
}

// loadPast opens the world's file at a moment. The file has only the newest rows of unloaded entities, so a world that
// goes on writing it lends those of a version that is no newer than what was loaded.
func (w *World) loadPast(m Moment) (*pastWorld, error) {
	lender := w.image.World.Latest()
	defer lender.Release()
	if err := w.saver.flush(); err != nil {
		return nil, err
	}
	o := w.options
	opened, err := Open(w.path, Options{
		Schema: o.Schema, At: m, Migrations: o.Migrations, GoMigrations: o.GoMigrations,
		TreeCapacity: o.TreeCapacity, Goroutines: o.Goroutines, InterpretSQL: o.InterpretSQL,
	})
	if err != nil {
		return nil, err
	}
	past := &pastWorld{world: opened}
	if w.saver != nil && opened.present.HasUnloaded() && opened.layout() == w.layout() {
		lender.Hold()
		past.lender = lender
		opened.image.World.SetArchive(history.ArchiveOf(&lender.Snapshot, opened.image.World.Catalog))
	}
	return past, nil
}

func (p *pastWorld) close() {
	_ = p.world.Close() // It was only read.
	if p.lender != nil {
		p.lender.Release()
	}
}
