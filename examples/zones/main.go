// Zones runs two zones with a standby each, on three NATS servers of its own. Walkers cross the border, one leader is cut
// off, and its standby takes over with nobody lost. In a real game each of the four is a process on a machine of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
	"github.com/ecsql/ecsql/store"
)

func main() {
	if err := run(log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(out *log.Logger) (err error) {
	dir, err := os.MkdirTemp("", "zones-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	servers, err := embedded.Start(dir, 3)
	if err != nil {
		return err
	}
	defer servers.Stop()
	out.Println("three NATS servers run on loopback")

	d := &demo{out: out, dir: dir, url: servers.URL(), failed: make(chan error, 4)}
	defer d.stop()
	if err := errors.Join(d.start(west, 1), d.start(east, 1), d.start(west, 2), d.start(east, 2)); err != nil {
		return err
	}
	if err := d.watch(); err != nil {
		return err
	}
	crashed := d.leader(west)
	out.Printf("%s crashes", crashed.name)
	crashed.conn.Close()
	crashed.world.Store(nil)
	if err := d.await(func() bool { return d.leader(west) != nil }); err != nil {
		return err
	}
	if err := d.watch(); err != nil {
		return err
	}
	out.Println("nobody was lost")
	return nil
}

type demo struct {
	out      *log.Logger
	dir, url string
	members  []*member
	failed   chan error
}

// A member is one call of cluster.Run.
type member struct {
	side  side
	name  string
	conn  *nats.Conn
	world atomic.Pointer[store.World] // while it leads
	stop  func()
}

// start returns once the member leads or stands by.
func (d *demo) start(s side, n int) (err error) {
	m := &member{side: s, name: fmt.Sprint(s.name, "-", n)}
	o, err := s.options(filepath.Join(d.dir, m.name+".db"))
	if err != nil {
		return err
	}
	m.conn, err = nats.Connect(d.url, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	var begun atomic.Bool
	o.Lease = 2 * time.Second
	o.Lead = func(ctx context.Context, w *store.World) error {
		d.out.Printf("%s leads", m.name)
		m.world.Store(w)
		defer m.world.Store(nil)
		begun.Store(true)
		return s.lead(ctx, w)
	}
	o.StandBy = func(context.Context, *store.World) error {
		d.out.Printf("%s stands by", m.name)
		begun.Store(true)
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := cluster.Run(ctx, m.conn, o); err != nil && !m.conn.IsClosed() {
			d.failed <- err
		}
	}()
	m.stop = func() {
		cancel()
		<-ended
		m.conn.Close()
	}
	d.members = append(d.members, m)
	return d.await(begun.Load)
}

func (d *demo) stop() {
	var stopping sync.WaitGroup
	for _, m := range d.members {
		stopping.Go(m.stop)
	}
	stopping.Wait()
}

func (d *demo) leader(s side) *member {
	for _, m := range d.members {
		if m.side == s && m.world.Load() != nil {
			return m
		}
	}
	return nil
}

func (d *demo) await(holds func() bool) error {
	timeout := time.After(time.Minute)
	for !holds() {
		select {
		case err := <-d.failed:
			return err
		case <-timeout:
			return errors.New("the zones did not get there in a minute")
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

// A census is who is in one zone.
type census struct{ Walkers, Packs, Crossings int }

func (d *demo) count(s side) (c census) {
	m := d.leader(s)
	if m == nil {
		return c
	}
	if w := m.world.Load(); w != nil {
		_ = w.View(func(tx *store.Tx) error { // A world that has just been closed counts nobody.
			return tx.Get(&c, "SELECT count(*) AS walkers, (SELECT count(*) FROM pack) AS packs, coalesce(sum(crossings), 0) AS crossings FROM walker")
		})
	}
	return c
}

// watch lets some walkers cross, and counts them all at a moment when none is on its way.
func (d *demo) watch() error {
	wanted := d.count(west).Crossings + d.count(east).Crossings + walkersEach
	var w, e census
	err := d.await(func() bool {
		w, e = d.count(west), d.count(east)
		return w.Crossings+e.Crossings >= wanted && w.Walkers+e.Walkers == 2*walkersEach && w.Packs+e.Packs == 2*walkersEach
	})
	if err == nil {
		d.out.Printf("after %d crossings, %d walkers are in the west and %d in the east, each with a pack", w.Crossings+e.Crossings, w.Walkers, e.Walkers)
	}
	return err
}
