package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

const mirrorRate = 20

func mirrorRows() []row {
	measureCosts, measureStall := once(compareMirrorCosts), once(compareStalledClient)
	return []row{
		{"mirror: processor time a tick / scans and JSON", faster(5), measureCosts(0)},
		{"mirror: bytes a tick / JSON", faster(2.5), measureCosts(1)},
		{"mirror: bytes a tick when all stand still", figureAtMost(0), measureStillBytes},
		{"mirror: tick, a client stalled for a minute / none", atMost(1.1), measureStall(0)},
		{"mirror: heap at that minute's end / at its start", atMost(1.1), measureStall(1)},
	}
}

// once lets two rows share a measurement.
func once(measure func(*trial) ([2]result, error)) func(int) func(*trial) (result, error) {
	var measured sync.Once
	var results [2]result
	var err error
	return func(i int) func(*trial) (result, error) {
		return func(t *trial) (result, error) {
			measured.Do(func() { results, err = measure(t) })
			return results[i], err
		}
	}
}

// A plainOfMovers is 50,000 movers in a square of 1,000 units, of which the first 500 have clients that each see about 100.
type plainOfMovers struct {
	*game
	loop    *subsystems.Loop
	clients int
	radius  float64
	quick   bool
}

func (t *trial) newPlainOfMovers() (*plainOfMovers, error) {
	movers := t.size(50_000)
	g, err := t.newGame(movers, store.Options{SaveEvery: time.Hour}, nil) // play saves
	if err != nil {
		return nil, err
	}
	p := &plainOfMovers{
		game:    g,
		loop:    subsystems.NewLoop(g.World, subsystems.Options{Rate: mirrorRate}),
		clients: t.size(500),
		radius:  1000 * math.Sqrt(100/math.Pi/float64(movers)),
		quick:   t.quick,
	}
	return p, p.loop.Add(subsystems.Func("movement", func(t *subsystems.Tick) error { g.moveInRuns(t.Tx); return nil }))
}

func viewerOf(r *http.Request) (store.Handle, error) {
	n, err := strconv.Atoi(r.URL.Query().Get("as"))
	return store.Handle(n), err
}

// serveMirrors returns once the clients have their hellos and their first patches.
func (p *plainOfMovers) serveMirrors() (*audience, error) {
	server, err := mirror.NewServer(p.loop, mirror.Options{
		Public:  []string{"position"},
		Timeout: time.Hour, // so that the stalled client stays
		Admit: func(r *http.Request) (mirror.Viewer, error) {
			me, err := viewerOf(r)
			return mirror.Viewer{Entity: me, Sees: func(tx *store.Tx) store.Condition {
				at, _ := p.position.Get(tx, me)
				return store.WithinRadius(at.X, at.Y, p.radius)
			}}, err
		},
	})
	if err != nil {
		return nil, err
	}
	return newAudience(server, p.clients, 2)
}

// A tickSample is what some ticks cost: the whole process, whose clients are in another.
type tickSample struct {
	processor, bytes float64 // for each tick
	steps            []float64
}

// play runs ticks at the rate, or more slowly if sending takes longer. It saves by the count of ticks and not by the clock,
// so that a server that falls behind does not pay for more saves.
func (p *plainOfMovers) play(a *audience, length time.Duration, send func() error) (s tickSample, err error) {
	ticks := int(length.Seconds() * mirrorRate)
	if p.quick {
		ticks = 2
	}
	beat := time.NewTicker(time.Second / mirrorRate)
	defer beat.Stop()
	processor, bytes := processorTime(), a.bytes.Load()
	for tick := range ticks {
		start := time.Now()
		if err := p.loop.Step(); err != nil {
			return s, err
		}
		s.steps = append(s.steps, time.Since(start).Seconds())
		if err := send(); err != nil {
			return s, err
		}
		if tick%mirrorRate == 0 {
			if err := p.Flush(); err != nil {
				return s, err
			}
		}
		<-beat.C
	}
	s.processor = (processorTime() - processor).Seconds() / float64(ticks)
	s.bytes = float64(a.bytes.Load()-bytes) / float64(ticks)
	return s, nil
}

// playMirrors lets no tick start before each client has been sent the last, so that none is spared a patch.
func (p *plainOfMovers) playMirrors(a *audience, length time.Duration) (tickSample, error) {
	due := a.patches.Load()
	return p.play(a, length, func() error {
		due += int64(p.clients)
		return a.awaitPatches(due)
	})
}

func compareMirrorCosts(t *trial) (costs [2]result, err error) {
	p, err := t.newPlainOfMovers()
	if err != nil {
		return costs, err
	}
	rounds := min(t.rounds, 5)
	if t.quick {
		rounds = 1
	}
	var processor, bytes [2][]float64
	for range rounds {
		for side, turn := range []func() (tickSample, error){p.mirrorTurn, p.scanningTurn} {
			s, err := turn()
			if err != nil {
				return costs, err
			}
			processor[side] = append(processor[side], s.processor)
			bytes[side] = append(bytes[side], s.bytes)
		}
	}
	costs[0] = result{quantile(processor[0], 0.5), quantile(processor[1], 0.5), inSeconds}
	costs[1] = result{quantile(bytes[0], 0.5), quantile(bytes[1], 0.5), inBytes}
	return costs, nil
}

const mirrorTurn = 4 * time.Second

func (p *plainOfMovers) mirrorTurn() (tickSample, error) {
	a, err := p.serveMirrors()
	if err != nil {
		return tickSample{}, err
	}
	runtime.GC() // so that it does not pay for the other side's garbage
	s, err := p.playMirrors(a, mirrorTurn)
	return s, errors.Join(err, a.Close())
}

func (p *plainOfMovers) scanningTurn() (tickSample, error) {
	scanner := &scanningServer{plainOfMovers: p}
	a, err := newAudience(scanner, p.clients, 0)
	if err != nil {
		return tickSample{}, err
	}
	runtime.GC()
	s, err := p.play(a, mirrorTurn, scanner.send)
	return s, errors.Join(err, a.Close())
}

func measureStillBytes(t *trial) (result, error) {
	p, err := t.newPlainOfMovers()
	if err != nil {
		return result{}, err
	}
	err = p.Update(func(tx *store.Tx) error { _, err := tx.Exec("UPDATE velocity SET x = 0, y = 0"); return err })
	if err != nil {
		return result{}, err
	}
	a, err := p.serveMirrors()
	if err != nil {
		return result{}, err
	}
	s, err := p.play(a, 2*time.Second, func() error { return nil })
	return result{ours: s.bytes, unit: inBytes}, errors.Join(err, a.Close())
}

func compareStalledClient(t *trial) (stall [2]result, err error) {
	p, err := t.newPlainOfMovers()
	if err != nil {
		return stall, err
	}
	a, err := p.serveMirrors()
	if err != nil {
		return stall, err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	before, err := p.playMirrors(a, 10*time.Second)
	if err != nil {
		return stall, err
	}
	stalled, err := connect(a.url, 1)
	if err != nil {
		return stall, err
	}
	defer func() { _ = stalled.CloseNow() }()
	if _, err := p.playMirrors(a, 2*time.Second); err != nil { // until its window is full
		return stall, err
	}
	heap := liveHeap()
	during, err := p.playMirrors(a, time.Minute)
	if err != nil {
		return stall, err
	}
	stall[1] = result{liveHeap(), heap, inBytes}
	_ = stalled.CloseNow()
	after, err := p.playMirrors(a, 10*time.Second)
	stall[0] = result{quantile(during.steps, 0.5), quantile(append(before.steps, after.steps...), 0.5), inSeconds}
	return stall, err
}

// A scanningServer is the baseline. It copies the positions to a plain slice once a tick, and for each client scans that
// and sends what is near as JSON.
type scanningServer struct {
	*plainOfMovers
	all, near []sighting

	mu    sync.Mutex
	conns map[store.Handle]*websocket.Conn
}

type sighting struct {
	ID store.Handle `json:"id"`
	X  float64      `json:"x"`
	Y  float64      `json:"y"`
}

func (s *scanningServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	me, _ := viewerOf(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	if s.conns == nil {
		s.conns = map[store.Handle]*websocket.Conn{}
	}
	s.conns[me] = conn
}

func (s *scanningServer) send() error {
	s.all = s.all[:0]
	err := s.View(func(tx *store.Tx) error {
		for h, p := range s.position.All(tx) {
			s.all = append(s.all, sighting{h, p.X, p.Y})
		}
		return nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	for me, conn := range s.conns {
		err = errors.Join(err, s.sendTo(conn, s.all[me-1]))
	}
	return err
}

func (s *scanningServer) sendTo(conn *websocket.Conn, me sighting) error {
	near, limit := s.near[:0], s.radius*s.radius
	for _, other := range s.all {
		if dx, dy := other.X-me.X, other.Y-me.Y; dx*dx+dy*dy <= limit {
			near = append(near, other)
		}
	}
	s.near = near
	text, err := json.Marshal(near)
	if err != nil {
		return err
	}
	return conn.Write(context.Background(), websocket.MessageText, text)
}

func (s *scanningServer) Close() error {
	for _, conn := range s.conns {
		_ = conn.CloseNow() // Its client has gone.
	}
	return nil
}
