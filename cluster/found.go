package cluster

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// found opens the first world of a zone that has no backup: the process's file, or else a new one.
func (l *leader) found(ctx context.Context) error {
	o := l.Store
	f, err := peek(l.Path)
	if f != nil {
		o.From = ""
	} else if err == nil && o.From != "" {
		f, err = peek(o.From)
	}
	if err != nil {
		return err
	}
	f = cmp.Or(f, &localFile{Counters: store.Counters{NextHandle: 1}})
	if err := f.checkZone(l.Zone, false); err != nil {
		return err
	}
	g, err := l.link.claim(ctx, func(r *registry) (grant, error) { return r.grantFounder(l.Zone, f), nil })
	if err != nil {
		return err
	}
	o.Init = func(tx *store.Tx) error { return l.enrol(tx, g, l.Store.Init) }
	l.world, err = store.Open(l.Path, o)
	if err != nil || f.path == "" {
		return err
	}
	return l.world.Update(func(tx *store.Tx) error { return l.enrol(tx, g, nil) })
}

// enrol makes a world the zone's, and then runs init unless that is nil.
func (l *leader) enrol(tx *store.Tx, g grant, init func(*store.Tx) error) error {
	book := ledger{tx}
	book.set(zoneKey, l.Zone)
	book.set(clusterKey, g.cluster)
	book.set(foundingKey, rand.Text())
	door.Open(tx).SetHandles(g.first, g.limit)
	if init != nil {
		if err := init(tx); err != nil {
			return err
		}
	}
	if next := tx.Counters().NextHandle; next > g.limit {
		return misuse("its world's next handle is %d, past the zone's range, which ends at %d; only the first zone keeps its handles, "+
			"and only if it starts from a file", next, g.limit-1)
	}
	if h := lowestHandle(tx); h != 0 && h < g.first && !g.keepsHandles {
		return misuse("its world has entity %d, and another zone may have that handle; only the first zone keeps its handles. "+
			"Let the zone spawn its entities, or import them with new numbers", h)
	}
	return nil
}

// lowestHandle returns 0 for an empty world.
func lowestHandle(tx *store.Tx) (lowest store.Handle) {
	for e := range tx.UnloadedEntities() {
		lowest = e.Handle()
		break
	}
	for h := range tx.Entities(store.And()) {
		lowest = min(cmp.Or(lowest, h), h)
	}
	return lowest
}
