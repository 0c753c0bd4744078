package store

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/live"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Tx is a transaction. It is good until the function that it was given to returns.
type Tx struct {
	txDoor

	world *World
	ctx   context.Context
	base  *state.Version  // what it started from
	view  *state.Snapshot // what it reads; nil after its end, and while its inner transactions run
	draft *state.Draft    // nil unless it can write at once
	queue *queue          // the writes of an inner transaction
	hooks []hook

	account *account // of an Update

	ended, inner, creating, ticking bool
	dt                              float64

	session *live.Session // once it has used SQL
	open    []query
	queries int // how many it has started

	mu    sync.Mutex // so that even a Tx that is wrongly shared gives a fault and no race
	fault error
}

// Counters are the numbers that a world keeps about itself.
type Counters struct {
	Version    int64 // commits so far
	Tick       int64 // steps of the loop so far, the running one included
	Seed       int64
	NextHandle Handle // the one that the next Spawn gives
}

func countersOf(s *state.Snapshot) Counters { return publicCounters(s.Counters) }

func publicCounters(c state.Counters) Counters {
	return Counters{c.Version, c.Tick, c.Seed, c.NextHandle}
}

// World returns the world that the transaction is in. [Options.Init] binds its tables to this.
func (tx *Tx) World() *World { return tx.world }

// Context returns the context that the transaction was started with.
func (tx *Tx) Context() context.Context { return tx.ctx }

// Schema returns the components and the templates.
func (tx *Tx) Schema() *schema.Schema {
	if s := tx.reading(); s != nil {
		return s.Schema
	}
	return tx.world.Schema()
}

// SetTemplates adds templates, or replaces those of the same name. No entity that exists is changed.
func (tx *Tx) SetTemplates(templates ...schema.Template) {
	if d := tx.writing("SetTemplates"); d != nil {
		s, err := d.Schema.WithTemplates(templates...)
		if err == nil {
			err = d.SetSchema(s)
		}
		tx.Fail(err)
	}
}

// Counters returns the world's counters.
func (tx *Tx) Counters() Counters {
	if s := tx.reading(); s != nil {
		return countersOf(s)
	}
	return Counters{}
}

// SetCounters gives a world that is being created its tick and its seed, and raises its next handle. It works only in
// [Options.Init]. The version cannot be set.
func (tx *Tx) SetCounters(c Counters) {
	switch d := tx.writing("SetCounters"); {
	case d == nil:
	case !tx.creating:
		tx.Fail(misuse("SetCounters works only in Options.Init"))
	case c.Tick < 0 || c.NextHandle < 0 || c.NextHandle > schema.MaxHandle+1:
		tx.Fail(sentinel.Errorf(ErrValue, "a world cannot have the tick %d and the next handle %d", c.Tick, c.NextHandle))
	default:
		d.Tick = c.Tick
		d.Seed = c.Seed
		d.NextHandle = max(d.NextHandle, c.NextHandle)
	}
}

// Digest hashes the entities, the names of their templates and their saved components into one word, which starts with
// the version of its algorithm. Worlds that hold the same have the same digest, however they came to hold it.
func (tx *Tx) Digest() string {
	s := tx.reading()
	if s == nil {
		return ""
	}
	digest, err := s.WholeDigest()
	tx.Fail(err)
	return digest
}

// Guard has ask called before the first write to each component from now on, in Go or SQL; an error from it is that
// write's fault. It is not asked about despawning, about what on_delete does, or about entities spawned since this call.
// Nil lifts the guard. Package subsystems builds ownership on it.
func (tx *Tx) Guard(ask func(component string) error) {
	if d := tx.writing("Guard"); d != nil {
		d.Guard(ask)
	}
}

// Err returns the first fault of the transaction, or of the enclosing Try, or nil.
func (tx *Tx) Err() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.fault
}

// Fail makes err the transaction's fault, unless it is nil or there is one already. It is how the body of a loop fails.
func (tx *Tx) Fail(err error) {
	if err == nil {
		return
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.fault == nil {
		tx.fault = err
	}
}

func (tx *Tx) setFault(err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.fault = err
}

// outcome puts together the fault and what a transaction's function returned.
func (tx *Tx) outcome(returned error) error {
	switch fault := tx.Err(); {
	case returned == nil:
		return fault
	case fault == nil || errors.Is(returned, fault):
		return returned
	default:
		return fmt.Errorf("%w; and then: %w", fault, returned)
	}
}

// reading returns what the transaction reads, or nil after a fault.
func (tx *Tx) reading() *state.Snapshot {
	if tx.view == nil {
		tx.unusable()
	}
	return tx.view
}

func (tx *Tx) unusable() {
	if tx.ended {
		tx.Fail(misuse("a Tx was used after its transaction had ended"))
	} else {
		tx.Fail(misuse("a parallel body used the outer Tx; it must use the one that it is given"))
	}
}

// readingTable is reading that also makes sure that a table is this world's.
func (tx *Tx) readingTable(t *state.Table) *state.Snapshot {
	if s := tx.view; s != nil && t != nil && t.Catalog == s.Catalog {
		return s
	}
	return tx.refuse(t)
}

func (tx *Tx) refuse(t *state.Table) *state.Snapshot {
	if s := tx.reading(); s != nil {
		tx.Fail(s.Catalog.Owns(t))
	}
	return nil
}

// locate returns where a live entity is in what the transaction reads.
func (tx *Tx) locate(t *state.Table, h Handle) (s *state.Snapshot, slot pages.Slot, alive bool) {
	s = tx.readingTable(t)
	if s != nil {
		slot, alive = s.Slot(h)
	}
	return s, slot, alive
}

// writing returns the draft for a write that cannot be queued, or nil after a fault.
func (tx *Tx) writing(what string) *state.Draft {
	switch {
	case tx.reading() == nil:
	case tx.draft != nil:
		return tx.draft
	case tx.queue != nil:
		tx.Fail(misuse("%s cannot be done in parallel; Queue it", what))
	default:
		tx.Fail(sentinel.Errorf(ErrReadOnly, "%s cannot be done in a View; use Update", what))
	}
	return nil
}
