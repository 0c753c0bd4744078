package cluster

import (
	"encoding/json"
	"iter"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/store"
)

// The keys of a world's ledger, which docs/zones.md describes.
const (
	zoneKey     = "zone"
	clusterKey  = "cluster"
	foundingKey = "founding"
	termKey     = zone.TermKey
	roleKey     = "role"
	sentKey     = zone.SentKey

	outboxPrefix = zone.OutboxPrefix
	heldPrefix   = zone.HeldPrefix
	peerPrefix   = "peer/"
	inboxPrefix  = "inbox/"
)

// What a file's process was when it last wrote to it.
const (
	leaderRole   = "leader"
	standbyRole  = "standby"
	resignedRole = "resigned" // a leader that stopped once the stream had all its commits
)

// A ledger is what a zone keeps in its world beside the entities, as a transaction sees it.
type ledger struct{ tx *store.Tx }

func (l ledger) get(key string) string { return door.Open(l.tx).Ledger(key) }

// set removes an entry whose value is "".
func (l ledger) set(key, value string) { door.Open(l.tx).SetLedger(key, value) }

func (l ledger) entries(prefix string) iter.Seq2[string, string] {
	return door.Open(l.tx).LedgerEntries(prefix)
}

// readEntry returns the zero value for an entry that is not there.
func readEntry[T any](l ledger, key string) (value T) {
	text := l.get(key)
	if text == "" {
		return value
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		l.tx.Fail(sentinel.Errorf(store.ErrDamaged, "the entry %s of ecs_zone cannot be read: %w", key, err))
	}
	return value
}

func writeEntry[T any](l ledger, key string, value T) {
	text, err := json.Marshal(value)
	l.tx.Fail(err)
	l.set(key, string(text))
}
