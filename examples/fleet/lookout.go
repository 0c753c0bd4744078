package main

import (
	"fmt"
	"io"
	"time"

	"github.com/ecsql/ecsql/store"
)

// A lookout follows the ships at its own pace, as a renderer would. It never holds up a tick, and never sees half of one.
type lookout struct {
	*game
	ships *store.EntitySet
	out   io.Writer
}

// follow reports twice a second until the battle is over, and then says who is left.
func (l *lookout) follow(over <-chan struct{}) error {
	for glance := time.Tick(time.Second / 2); ; {
		select {
		case <-glance:
			if err := l.report(); err != nil {
				return err
			}
		case <-over:
			if err := l.report(); err != nil {
				return err
			}
			for h := range l.ships.All() {
				s, _ := l.ship.In(l.ships, h)
				fmt.Fprintf(l.out, "%s of the %s is still afloat\n", s.Name, s.Navy)
			}
			return nil
		}
	}
}

// report tells the net effect of all the ticks since the last report.
func (l *lookout) report() error {
	delta, err := l.ships.Apply()
	for _, h := range delta.Added {
		s, _ := l.ship.In(l.ships, h)
		fmt.Fprintf(l.out, "%s of the %s is sighted\n", s.Name, s.Navy)
	}
	for _, changed := range delta.Changed {
		s, _ := l.ship.In(l.ships, changed.Handle)
		hull, _ := l.hull.In(l.ships, changed.Handle)
		fmt.Fprintf(l.out, "%s is down to %d plates\n", s.Name, hull.Plates)
	}
	for _, removed := range delta.Removed {
		s, _ := l.ship.In(l.ships, removed.Handle) // the last values that the set saw
		fmt.Fprintf(l.out, "%s of the %s sinks\n", s.Name, s.Navy)
	}
	return err
}
