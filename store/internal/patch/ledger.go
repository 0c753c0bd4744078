package patch

import (
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/state"
)

// PackTravellers returns the patch from nothing to some entities that are given by handle.
func PackTravellers(s *state.Snapshot, party []state.Traveller) (*Patch, error) {
	c := newComparison(nil, s, ForwardOnly)
	for _, t := range party {
		c.visitors = append(c.visitors, visitor{handle: t.Handle, after: place{record: t.Record}})
	}
	c.entities()
	for i, t := range party {
		if t.Loaded {
			c.patch.Entities[i].After.Status = Loaded
		}
	}
	return c.patch, c.tables(nil)
}

// ledger writes the changes to a zone's ledger. Only a copy of the world may: to undo a crossing would double entities.
func (a *applier) ledger() error {
	if len(a.Ledger) > 0 && !a.mode.copies() {
		return sentinel.Errorf(ErrConflict, "the patch spans a crossing between zones or a change of leader (%s), which cannot be undone or repeated",
			a.Ledger[0].Key)
	}
	for _, c := range a.Ledger {
		a.draft.SetLedgerEntry(c.Key, c.After)
	}
	return nil
}

func inverseLedger(changes []state.LedgerChange) (inverse []state.LedgerChange) {
	for _, c := range changes {
		inverse = append(inverse, state.LedgerChange{Key: c.Key, Before: c.After, After: c.Before})
	}
	return inverse
}

func forwardLedger(changes []state.LedgerChange) (forward []state.LedgerChange) {
	for _, c := range changes {
		forward = append(forward, state.LedgerChange{Key: c.Key, After: c.After})
	}
	return forward
}

func (e *Encoder) ledger(changes []state.LedgerChange) {
	e.number(len(changes))
	for _, c := range changes {
		e.text(c.Key)
		e.text(c.Before)
		e.text(c.After)
	}
}

func (d *Decoder) ledger() (changes []state.LedgerChange) {
	for n := d.count(3, "entries of the ledger"); n > 0 && d.err == nil; n-- {
		changes = append(changes, state.LedgerChange{Key: d.text(), Before: d.text(), After: d.text()})
	}
	return changes
}
