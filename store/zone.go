package store

import (
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// This file has what package cluster needs of a zone's world. Replication is in replica.go.

// Lead puts a world under a stream from now on, and runs first as its first Update there.
func (in insideWorld) Lead(stream *zone.Stream, first func(*Tx) error) error {
	w := in.Of
	return w.write(context.Background(), func(tx *Tx) error {
		w.stream.Store(stream)
		if w.recorder != nil {
			w.recorder.StartShipping()
		}
		if w.following.Swap(false) {
			tx.takeOver()
		}
		return first(tx)
	})
}

// Force is an Update that the stream is not asked to admit.
func (in insideWorld) Force(fn func(*Tx) error) error { return in.Of.write(context.Background(), fn) }

// takeOver does for a standby what opening its file would.
func (tx *Tx) takeOver() {
	tx.account.endsEpoch = true
	tx.account.rewoundTo = tx.draft.Version
	if s := tx.world.options.Schema; s != nil {
		tx.SetTemplates(s.Templates()...)
	}
	tx.draft.ResetTransients()
}

// admit waits until the world's stream, if it has one, lets an Update start.
func (w *World) admit(ctx context.Context) error {
	if stream := w.stream.Load(); stream != nil && !w.turn.holds() {
		return stream.Admit(ctx)
	}
	return nil
}

// confirm waits until the world's stream, if it has one, holds a version.
func (w *World) confirm(ctx context.Context, version int64) error {
	if stream := w.stream.Load(); stream != nil {
		return stream.Confirm(ctx, version)
	}
	return nil
}

// leaveTerm marks a zone's file that is written outside its cluster, whose versions are then no longer the stream's.
func (w *World) leaveTerm(d *state.Draft) {
	if d.HasLedger() && w.stream.Load() == nil && !w.following.Load() {
		d.SetLedgerEntry(zone.TermKey, "")
	}
}

// Ledger returns an entry of the zone's ledger, or "".
func (in insideTx) Ledger(key string) string {
	if s := in.Of.reading(); s != nil {
		return s.LedgerEntry(key)
	}
	return ""
}

// LedgerEntries returns the entries whose keys start with a prefix, in order.
func (in insideTx) LedgerEntries(prefix string) iter.Seq2[string, string] {
	if s := in.Of.reading(); s != nil {
		return s.LedgerEntries(prefix)
	}
	return func(func(string, string) bool) {}
}

// SetLedger writes an entry; "" removes it.
func (in insideTx) SetLedger(key, value string) {
	if d := in.Of.writing("a zone's bookkeeping"); d != nil {
		d.SetLedgerEntry(key, value)
	}
}

// PeekLedger is [Peek] for the counters and the ledger of a file. It needs no world.
func (insideWorld) PeekLedger(path string) (Counters, map[string]string, error) {
	g, err := peek(path)
	if err != nil {
		return Counters{}, nil, fmt.Errorf("%s: %w", path, withoutPath(err, path))
	}
	return publicCounters(g.Counters), g.Ledger, nil
}

// HandleLimit returns the first handle that the world may not give out.
func (in insideTx) HandleLimit() Handle {
	if s := in.Of.reading(); s != nil {
		return s.HandleLimit()
	}
	return 0
}

// SetHandles has the world spawn from first, unless it is past that, and up to limit.
func (in insideTx) SetHandles(first, limit Handle) {
	if d := in.Of.writing("a zone's bookkeeping"); d != nil {
		d.NextHandle = max(d.NextHandle, first)
		d.SetLedgerEntry(zone.HandleLimitKey, strconv.FormatInt(int64(limit), 10))
	}
}

// Depart despawns some entities, and returns the patch that spawns them and their dependants in another world.
func (in insideTx) Depart(handles []Handle) *Patch {
	tx := in.Of
	d := tx.writing("sending")
	if d == nil {
		return &Patch{err: tx.Err()}
	}
	party, err := d.Depart(handles)
	if err != nil {
		return &Patch{err: err}
	}
	return patchOf(patch.PackTravellers(&d.Snapshot, party))
}

// Arrive applies what Depart returned. The entities get transient components as at a reopening.
func (in insideTx) Arrive(p *Patch) {
	if tx := in.Of; tx.Apply(p) == nil {
		tx.draft.RenewTransients(p.content().Handles())
	}
}

// HandleBound returns a number that no loaded entity's handle is above.
func (in insideTx) HandleBound() Handle {
	if s := in.Of.reading(); s != nil {
		return s.HandleBound()
	}
	return 0
}
