package state

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/btree"

	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/schema"
)

// A ledger is what a zone keeps beside its entities, as text by key: its name, its range of handles, its outbox and its
// inbox. It never changes once a snapshot has it. A nil one is empty, as that of a world that was never a zone is.
type ledger struct {
	entries     *btree.BTreeG[ledgerEntry]
	handleLimit schema.Handle // 0 for none
}

type ledgerEntry struct{ key, value string }

// A LedgerChange is an entry on both sides of a change. An empty value is none.
type LedgerChange struct{ Key, Before, After string }

// HasLedger reports whether the ledger has any entry.
func (s *Snapshot) HasLedger() bool { return s.ledger != nil && s.ledger.entries.Len() > 0 }

// LedgerEntry returns the value of a key, or "".
func (s *Snapshot) LedgerEntry(key string) string {
	if s.ledger == nil {
		return ""
	}
	e, _ := s.ledger.entries.Get(ledgerEntry{key: key})
	return e.value
}

// LedgerEntries returns the entries whose keys start with a prefix, in order.
func (s *Snapshot) LedgerEntries(prefix string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if s.ledger == nil {
			return
		}
		s.ledger.entries.Ascend(ledgerEntry{key: prefix}, func(e ledgerEntry) bool {
			return strings.HasPrefix(e.key, prefix) && yield(e.key, e.value)
		})
	}
}

// SetLedgerEntry sets the value of a key; "" removes it.
func (d *Draft) SetLedgerEntry(key, value string) {
	if d.LedgerEntry(key) == value {
		return
	}
	l := d.ledger.clone()
	if value == "" {
		l.entries.Delete(ledgerEntry{key: key})
	} else {
		l.entries.Set(ledgerEntry{key, value})
	}
	if key == zone.HandleLimitKey {
		limit, _ := strconv.ParseInt(value, 10, 64) // What is no number is no limit.
		l.handleLimit = schema.Handle(limit)
	}
	d.ledger = l
}

func (l *ledger) clone() *ledger {
	if l != nil {
		return &ledger{l.entries.Copy(), l.handleLimit}
	}
	byKey := func(a, b ledgerEntry) bool { return a.key < b.key }
	return &ledger{entries: btree.NewBTreeGOptions(byKey, btree.Options{Degree: 8, NoLocks: true})}
}

// LedgerChanges returns the entries that differ between two snapshots.
func LedgerChanges(before, after *Snapshot) (changes []LedgerChange) {
	if before.ledger == after.ledger {
		return nil
	}
	for key, value := range before.LedgerEntries("") {
		if now := after.LedgerEntry(key); now != value {
			changes = append(changes, LedgerChange{key, value, now})
		}
	}
	for key, value := range after.LedgerEntries("") {
		if before.LedgerEntry(key) == "" {
			changes = append(changes, LedgerChange{Key: key, After: value})
		}
	}
	return changes
}

// HandleLimit returns the first handle that the world may not give out. Those from there on belong to other zones, and
// do not move the next handle. A migration outside the cluster may have moved it past the range, which then is void.
func (s *Snapshot) HandleLimit() schema.Handle {
	if s.ledger == nil || s.ledger.handleLimit < s.NextHandle {
		return schema.MaxHandle + 1
	}
	return min(s.ledger.handleLimit, schema.MaxHandle+1)
}

// SpawnedSince reports whether the world has given out a handle since its next one was the given.
func (s *Snapshot) SpawnedSince(next, h schema.Handle) bool { return h >= next && h < s.NextHandle }
