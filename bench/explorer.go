package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	swarm "github.com/ecsql/ecsql/examples/swarm/game"
	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// explorerRows opens the real page in headless Chromium, so the browser's own work on the same cores counts too.
func explorerRows() []row {
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench: the explorer's row is left out, since Chromium is not on PATH and CHROMIUM does not name it")
		return nil
	}
	return []row{{"explorer: swarm's tick, page open / shut", atMost(1.1), func(t *trial) (result, error) {
		return compareWatchedSwarm(t, browser)
	}}}
}

// compareWatchedSwarm runs examples/swarm flat out, in turns with the page at work and with it held still.
func compareWatchedSwarm(t *trial, browser string) (_ result, err error) {
	loop, err := swarm.Open(store.Memory, t.size(100_000), 0)
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, loop.World().Close()) }()
	g := &gate{next: explorer.New(loop.World(), explorer.Options{Loop: loop})}
	server := httptest.NewServer(g)
	defer server.Close()
	quit, err := browse(browser, t.dir, server.URL+"/#2") // the whole swarm on the map, and a hunter in the inspector
	if err != nil {
		return result{}, err
	}
	defer quit()

	rounds, turn := 12, 2*time.Second
	if t.quick {
		rounds, turn = 1, 0
	}
	var open, shut []float64
	var frames int64
	for round := range 1 + rounds { // the first only warms up
		before := g.frames.Load()
		watched, err := g.whileAsked(loop, turn)
		if err != nil {
			return result{}, err
		}
		alone, err := g.whileShut(loop, turn)
		if err != nil {
			return result{}, err
		}
		if round > 0 {
			open = append(open, watched...)
			shut = append(shut, alone...)
			frames += g.frames.Load() - before
		}
	}
	if !t.quick { // The page spares most ticks, which flatters the median, so the rest is told too.
		fmt.Fprintf(os.Stderr, "bench: the explorer's map got %.1f frames a second, and the mean tick was %.2f times as long\n",
			float64(frames)/total(open), total(open)/float64(len(open))/(total(shut)/float64(len(shut))))
	}
	return result{quantile(open, 0.5), quantile(shut, 0.5), inSeconds}, nil
}

func total(seconds []float64) (sum float64) {
	for _, s := range seconds {
		sum += s
	}
	return sum
}

// A gate holds the page's requests while it is shut, which leaves the browser idle.
type gate struct {
	next   http.Handler
	shut   sync.RWMutex
	frames atomic.Int64
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.shut.RLock()
	defer g.shut.RUnlock()
	g.next.ServeHTTP(w, r)
	if r.URL.Path == "/frame" {
		g.frames.Add(1)
	}
}

// whileAsked times ticks for a turn, and then on until the page has fetched three frames of the map.
func (g *gate) whileAsked(loop *subsystems.Loop, turn time.Duration) (seconds []float64, err error) {
	for start, before := time.Now(), g.frames.Load(); g.frames.Load() < before+3; {
		if time.Since(start) > time.Minute {
			return nil, errors.New("the page fetches no frames")
		}
		more, err := timeTicks(loop, turn)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, more...)
	}
	return seconds, nil
}

func (g *gate) whileShut(loop *subsystems.Loop, turn time.Duration) ([]float64, error) {
	g.shut.Lock()
	defer g.shut.Unlock()
	time.Sleep(turn / 10) // the browser draws what it last got
	return timeTicks(loop, turn)
}

func timeTicks(loop *subsystems.Loop, turn time.Duration) (seconds []float64, err error) {
	for end := time.Now().Add(turn); len(seconds) == 0 || time.Now().Before(end); {
		start := time.Now()
		if err := loop.Step(); err != nil {
			return nil, err
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return seconds, nil
}

// browse opens a page in a browser that can reach nothing but 127.0.0.1, and draws without a GPU.
func browse(browser, profile, url string) (quit func(), err error) {
	args := []string{
		"--headless", "--disable-gpu", "--window-size=1440,900", "--user-data-dir=" + profile, "--no-first-run",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, browser, append(args, url)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	cmd.Stderr = io.Discard // through a pipe, so that Wait waits for the browser's children too
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	return func() {
		cancel()
		_ = cmd.Wait() // It was told to stop.
	}, nil
}
