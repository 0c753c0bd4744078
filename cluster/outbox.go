package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/store"
)

// serveOutbox keeps a courier for each zone that parcels wait for, and tries again those that could not come back.
func (l *leader) serveOutbox() error {
	couriers := map[string]chan struct{}{}
	retry := time.NewTicker(l.Lease)
	defer retry.Stop()
	for {
		shipped := l.publisher.nextShipment()
		zones, err := l.destinations()
		if err != nil {
			return err
		}
		for _, zone := range zones {
			if couriers[zone] == nil {
				c := courier{leader: l, to: zone, wake: make(chan struct{}, 1)}
				couriers[zone] = c.wake
				l.do(c.run)
			}
			signal(couriers[zone])
		}
		select {
		case <-l.serving.Done():
			return nil
		case <-shipped:
		case <-retry.C:
			l.complain(l.retryHeld())
		}
	}
}

// complain logs a failed transaction of the mail, which is tried again later.
func (l *leader) complain(err error) {
	if err != nil && l.serving.Err() == nil && !l.publisher.isClosed() {
		l.link.logger.Error("a crossing has to wait", "error", err)
	}
}

func (l *leader) destinations() ([]string, error) {
	zones := map[string]bool{}
	err := l.world.View(func(tx *store.Tx) error {
		for key := range (ledger{tx}).entries(outboxPrefix) {
			zone, _, _ := strings.Cut(strings.TrimPrefix(key, outboxPrefix), "/")
			zones[zone] = true
		}
		return nil
	})
	return slices.Collect(maps.Keys(zones)), err
}

// drainOutbox waits a lease at most for the parcels to arrive, since a zone with any cannot be upgraded.
func (l *leader) drainOutbox() {
	ctx, cancel := context.WithTimeout(l.term, l.Lease)
	defer cancel()
	for ctx.Err() == nil {
		shipped := l.publisher.nextShipment()
		if zones, _ := l.destinations(); len(zones) == 0 {
			return
		}
		select {
		case <-shipped:
		case <-ctx.Done():
		}
	}
}

// bringBack spawns the entities of a parcel that was refused.
func (l *leader) bringBack(tx *store.Tx, p parcel) error {
	return unpack(tx, p, "return from "+p.To, Crossing{p.To, p.Handles, p.Reason}, l.Returned)
}

// settle takes parcels out of the outbox. Those that were refused come back, or else are held.
func (l *leader) settle(parcels []parcel, refused map[int64]string) error {
	return l.world.UpdateContext(l.serving, func(tx *store.Tx) error {
		for _, p := range parcels {
			ledger{tx}.set(p.key(outboxPrefix), "")
			p.Reason = refused[p.Number]
			if p.Reason == "" {
				continue
			}
			if err := l.bringBack(tx, p); err != nil {
				writeEntry(ledger{tx}, p.key(heldPrefix), p)
				l.complain(fmt.Errorf("the zone %s has refused %v (%s), and they cannot come back yet: %w", p.To, p.Handles, p.Reason, err))
			}
		}
		return nil
	})
}

func (l *leader) retryHeld() error {
	var held []parcel
	err := l.world.View(func(tx *store.Tx) error {
		for key := range (ledger{tx}).entries(heldPrefix) {
			held = append(held, readEntry[parcel](ledger{tx}, key))
		}
		return nil
	})
	if err != nil || len(held) == 0 {
		return err
	}
	return l.world.UpdateContext(l.serving, func(tx *store.Tx) error {
		for _, p := range held {
			if l.bringBack(tx, p) == nil {
				ledger{tx}.set(p.key(heldPrefix), "")
			}
		}
		return nil
	})
}
