package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/store"
)

const (
	registryBucket = "ecsql"
	registryKey    = "handles"

	rangeSize    = 1 << 26 // so that 2,048 ranges fit below 2^37, where Get is fastest
	rangeReserve = 1 << 24 // with fewer handles left, a leader claims another range
)

// The registry says which handles the zones of a NATS account have been given.
type registry struct {
	Cluster    string       `json:"cluster"` // drawn with the first range
	Next       store.Handle `json:"next"`
	First      string       `json:"first"` // the zone that has the handles from 1
	FirstLimit store.Handle `json:"first_limit"`
}

// A grant is a range of handles, from first and up to limit.
type grant struct {
	cluster      string
	first, limit store.Handle
	keepsHandles bool // the entities that the world has already are its own
}

func (r *registry) grantNext() grant {
	r.Next += rangeSize
	return grant{cluster: r.Cluster, first: r.Next - rangeSize, limit: r.Next}
}

// grantFounder returns the range for a zone that starts with a file.
func (r *registry) grantFounder(name string, f *localFile) grant {
	wasZone := f.ledger[zoneKey] != ""
	if wasZone && f.ledger[clusterKey] != r.Cluster { // NATS has lost the registry, so the zones put it together again.
		limit, _ := strconv.ParseInt(f.ledger[zone.HandleLimitKey], 10, 64)
		g := grant{r.Cluster, f.NextHandle, max(store.Handle(limit), f.NextHandle), true}
		r.Next = max(r.Next, g.limit)
		return g
	}
	if r.Next == 1 {
		r.Next = f.NextHandle
		r.First = name
		r.FirstLimit = r.Next + rangeSize
	}
	g := r.grantNext()
	g.keepsHandles = wasZone || r.First == name && f.NextHandle <= r.FirstLimit
	return g
}

// claim changes the registry, if nobody else has meanwhile. A range whose claim was not acknowledged stays unused.
func (l *link) claim(ctx context.Context, choose func(*registry) (grant, error)) (g grant, err error) {
	err = l.insist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*l.patience())
		defer cancel()
		bucket, r, revision, err := l.readRegistry(ctx)
		if err != nil {
			return unreachable("reading the registry of handles", err)
		}
		g, err = choose(&r)
		if err != nil {
			return err
		}
		text, err := json.Marshal(r)
		if err != nil {
			return err
		}
		if _, err := bucket.Update(ctx, registryKey, text, revision); err != nil {
			return refusedWrite("the registry of handles", err)
		}
		return nil
	})
	return g, err
}

func (l *link) readRegistry(ctx context.Context) (bucket jetstream.KeyValue, r registry, revision uint64, err error) {
	bucket, err = l.js.KeyValue(ctx, registryBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = l.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: registryBucket, Replicas: l.replicas})
	}
	if err != nil {
		return nil, r, 0, err
	}
	entry, err := bucket.Get(ctx, registryKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return bucket, registry{Cluster: rand.Text(), Next: 1}, 0, nil
	}
	if err != nil {
		return nil, r, 0, err
	}
	err = json.Unmarshal(entry.Value(), &r)
	return bucket, r, entry.Revision(), err
}

// keepHandles sees to it that the world's range does not run out.
func (l *leader) keepHandles() error {
	for {
		select {
		case <-l.serving.Done():
			return nil
		case <-time.After(l.Lease):
		}
		if err := l.ensureHandles(l.serving); err != nil {
			return err
		}
	}
}

// ensureHandles claims a new range if little is left, or if a migration outside the cluster has voided it.
func (l *leader) ensureHandles(ctx context.Context) error {
	var left store.Handle
	err := l.world.View(func(tx *store.Tx) error {
		left = door.Open(tx).HandleLimit() - tx.Counters().NextHandle
		return nil
	})
	if err != nil || left >= rangeReserve && left <= rangeSize {
		return err
	}
	return l.renewHandles(ctx)
}

func (l *leader) renewHandles(ctx context.Context) error {
	var cluster string
	var next store.Handle
	err := l.world.View(func(tx *store.Tx) error {
		cluster, next = ledger{tx}.get(clusterKey), tx.Counters().NextHandle
		return nil
	})
	if err != nil {
		return err
	}
	g, err := l.link.claim(ctx, func(r *registry) (grant, error) {
		if r.Cluster != cluster {
			return grant{}, missing("the bucket %s has lost the registry of handles, so the zone can get no more; found the zones again", registryBucket)
		}
		r.Next = max(r.Next, next)
		return r.grantNext(), nil
	})
	if err != nil {
		return err
	}
	return l.world.UpdateContext(ctx, func(tx *store.Tx) error {
		door.Open(tx).SetHandles(g.first, g.limit)
		return nil
	})
}
