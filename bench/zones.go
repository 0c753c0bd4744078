package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// The rows have three NATS servers in this process, which sync their disks before they acknowledge, and a zone of 10,000
// movers with default saving and a standby.
func zoneRows() []row {
	return []row{
		{"zone: a leader's tick at 60 Hz / a lone world's", atMost(1.3), compareLeader},
		{"zone: a standby's worst lag in ten seconds at 60 Hz / MaxLag", atMost(1), measureLag},
		{"zone: from a leader's end until its standby leads / the lease", atMost(2), measureTakeover},
		{"zone: bytes published a second", target{}, measureStream},
		{"zone: a commit, until the stream has it / until the file has, with Fsync", target{}, compareConfirming},
		{"zone: one of 1,000 crossings at once, with 20 items each", target{}, measureCrossings},
	}
}

const (
	zoneMovers = 10_000
	zoneLease  = 5 * time.Second
	zoneMaxLag = time.Second
)

// Luggage crosses a border with its owner.
type Luggage struct {
	Owner store.Handle `ecs:"on_delete=despawn"`
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

// A site is the NATS servers of a trial, and the nodes of its zones.
type site struct {
	*trial
	url   string
	nodes []*node
}

type node struct {
	conn           *nats.Conn
	leads, follows chan *game
	stop           context.CancelFunc
	ended          chan error
}

func (t *trial) newSite() (*site, error) {
	count := 3
	if t.quick {
		count = 1
	}
	servers, err := embedded.Start(t.dir, count)
	if err != nil {
		return nil, err
	}
	s := &site{trial: t, url: servers.URL()}
	t.closers = append(t.closers, closerFunc(func() error {
		defer servers.Stop()
		return s.stop()
	}))
	return s, nil
}

func (s *site) stop() (err error) {
	for _, m := range s.nodes {
		m.stop()
	}
	for _, m := range s.nodes {
		if failure := <-m.ended; !m.conn.IsClosed() {
			err = errors.Join(err, failure)
		}
		m.conn.Close()
	}
	return err
}

func (s *site) lease() time.Duration {
	if s.quick {
		return time.Second
	}
	return zoneLease
}

func (s *site) join(zone string, movers int) (*node, error) {
	conn, err := nats.Connect(s.url)
	if err != nil {
		return nil, err
	}
	m := &node{conn: conn, leads: make(chan *game, 8), follows: make(chan *game, 8), ended: make(chan error, 1)}
	path := filepath.Join(s.dir, fmt.Sprint(zone, len(s.nodes), ".db"))
	tell := func(to chan *game) func(context.Context, *store.World) error {
		return func(ctx context.Context, w *store.World) error {
			to <- new(game).bind(w)
			<-ctx.Done()
			return nil
		}
	}
	o := cluster.Options{Zone: zone, Path: path, Lease: s.lease(), MaxLag: zoneMaxLag, Lead: tell(m.leads), StandBy: tell(m.follows)}
	o.Store, err = s.gameOptions(new(game), o.Store, movers, nil, schema.Of[Luggage]())
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	m.stop = stop
	go func() { m.ended <- cluster.Run(ctx, conn, o) }()
	s.nodes = append(s.nodes, m)
	return m, nil
}

func (m *node) await(role chan *game) (*game, error) {
	select {
	case g := <-role:
		return g, nil
	case err := <-m.ended:
		m.ended <- nil
		return nil, errors.Join(errors.New("a member of the zone has ended"), err)
	}
}

// A pair is a zone's leader and its standby.
type pair struct {
	*site
	first, second   *node
	leader, standby *game
}

func (t *trial) newPair() (p pair, err error) {
	if p.site, err = t.newSite(); err != nil {
		return p, err
	}
	if p.first, err = p.join("north", t.size(zoneMovers)); err != nil {
		return p, err
	}
	if p.leader, err = p.first.await(p.first.leads); err != nil {
		return p, err
	}
	if p.second, err = p.join("north", 0); err != nil {
		return p, err
	}
	p.standby, err = p.second.await(p.second.follows)
	return p, err
}

// at60Hz returns the median time of a work that is run in real time.
func (w work) at60Hz(turn time.Duration) (float64, error) {
	clock := time.NewTicker(time.Second / 60)
	defer clock.Stop()
	var times []float64
	for begun := time.Now(); len(times) == 0 || time.Since(begun) < turn; <-clock.C {
		start := time.Now()
		if err := w(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start).Seconds())
	}
	return quantile(times, 0.5), nil
}

func compareLeader(t *trial) (result, error) {
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	lone, err := t.newGame(t.size(zoneMovers), store.Options{}, nil)
	if err != nil {
		return result{}, err
	}
	t.turn = 2 * time.Second
	t.settle = append(t.settle, p.leader.Flush)
	times, err := t.interleave(p.leader.tick(p.leader.moveInRuns).at60Hz, lone.tick(lone.moveInRuns).at60Hz)
	if err != nil {
		return result{}, err
	}
	return result{times[0], times[1], inSeconds}, nil
}

func (t *trial) tenSeconds() time.Duration { return time.Duration(t.size(10_000)) * time.Millisecond }

// measureLag counts from the first commit that a patch holds.
func measureLag(t *trial) (result, error) {
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	var mu sync.Mutex
	var worst time.Duration
	begun := map[int64]time.Time{}
	p.standby.Follow(func(c store.Commit) {
		mu.Lock()
		defer mu.Unlock()
		if start, ok := begun[c.Before.Counters().Tick+1]; ok {
			worst = max(worst, time.Since(start))
		}
	})
	_, err = p.leader.tick(func(tx *store.Tx) {
		mu.Lock()
		begun[tx.Counters().Tick] = time.Now()
		mu.Unlock()
		p.leader.moveInRuns(tx)
	}).at60Hz(t.tenSeconds())
	err = errors.Join(err, awaitCondition(func() bool { return p.standby.Stats().Version == p.leader.Stats().Version }))
	mu.Lock()
	defer mu.Unlock()
	return result{worst.Seconds(), zoneMaxLag.Seconds(), inSeconds}, err
}

func awaitCondition(holds func() bool) error {
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			return errors.New("the zone did not get there in a minute")
		}
	}
	return nil
}

// measureTakeover closes the leader's connection, which is all that NATS sees of a kill.
func measureTakeover(t *trial) (result, error) {
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	if _, err := p.leader.tick(p.leader.moveInRuns).at60Hz(t.tenSeconds() / 10); err != nil {
		return result{}, err
	}
	start := time.Now()
	p.first.conn.Close()
	next, err := p.second.await(p.second.leads)
	if err == nil {
		err = errors.Join(next.tick(next.moveInRuns)(), next.Flush())
	}
	return result{time.Since(start).Seconds(), p.lease().Seconds(), inSeconds}, err
}

func measureStream(t *trial) (result, error) {
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	start, before := time.Now(), p.first.conn.Stats().OutBytes
	_, err = p.leader.tick(p.leader.moveInRuns).at60Hz(t.tenSeconds())
	return result{ours: float64(p.first.conn.Stats().OutBytes-before) / time.Since(start).Seconds(), unit: inBytes}, err
}

func compareConfirming(t *trial) (result, error) {
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	lone, err := t.newGame(t.size(zoneMovers), store.Options{Fsync: true}, nil)
	if err != nil {
		return result{}, err
	}
	durably := func(g *game) work {
		tick := g.tick(g.moveInRuns)
		return func() error { return errors.Join(tick(), g.Flush()) }
	}
	t.turn = time.Second
	return t.compare(durably(p.leader), durably(lone))
}

// measureCrossings times from the first Send until the last receipt is booked.
func measureCrossings(t *trial) (result, error) {
	const items = 20
	p, err := t.newPair()
	if err != nil {
		return result{}, err
	}
	south, err := p.join("south", 0)
	if err != nil {
		return result{}, err
	}
	if _, err := south.await(south.leads); err != nil {
		return result{}, err
	}
	g, players := p.leader, t.size(1000)
	err = g.tick(func(tx *store.Tx) {
		for n := range players * items {
			store.MustBind[Luggage](g.World).Set(tx, tx.Spawn(), Luggage{store.Handle(1 + n/items)})
		}
	})()
	err = errors.Join(err, g.Flush())
	start := time.Now()
	err = errors.Join(err, g.tick(func(tx *store.Tx) {
		for n := range players {
			cluster.Send(tx, "south", store.Handle(1+n))
		}
	})(), awaitCondition(g.hasSentAll))
	return result{ours: time.Since(start).Seconds(), unit: inSeconds}.per(players), err
}

func (g *game) hasSentAll() (all bool) {
	time.Sleep(20 * time.Millisecond) // Reading the outbox is not free.
	err := g.View(func(tx *store.Tx) error {
		all = len(cluster.Outbox(tx)) == 0
		return nil
	})
	return all && err == nil
}
