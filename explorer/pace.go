package explorer

import (
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/ecsql/ecsql/store"
)

// How many times the cost of an answer a route rests before the next, on two cores.
const (
	mapRest     = 12
	panelRest   = 40
	refreshRest = 10
)

const (
	// longestRest keeps a burst of requests, as when the map is dragged, from being paid for long afterwards.
	longestRest = 5 * time.Second
	// ticksBetween is how many ticks pass undisturbed between two answers, which keeps the median among them.
	ticksBetween = 5
)

// A pacer spaces out one kind of work. All open pages share it, so several cost no more than one.
type pacer struct {
	mu   sync.Mutex
	free time.Time // when the work done so far is paid for
}

// charge adds to what is owed, and returns how long to rest.
func (p *pacer) charge(now time.Time, rest time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	rest += min(max(p.free.Sub(now), 0), longestRest)
	p.free = now.Add(rest)
	return rest
}

// paced tells the page, with each answer, how long to wait before it asks again unprompted.
func (h *handler) paced(factor time.Duration, answer route) route {
	var p pacer
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		start := time.Now()
		value, err := answer(w, r)
		now := time.Now()
		rest := max(p.charge(now, forCores(factor*now.Sub(start))), forCores(ticksBetween*time.Duration(h.tickTime.Load())))
		w.Header().Set("Explorer-Rest", strconv.FormatInt(rest.Milliseconds(), 10))
		return value, err
	}
}

// forCores shortens a rest where there are more than two cores, of which an answer takes a smaller share.
func forCores(rest time.Duration) time.Duration {
	return rest * 2 / time.Duration(min(max(runtime.GOMAXPROCS(0), 2), 8))
}

// A follower keeps a read-only world up with its file. Each move reloads the file, so it rests by what that took.
type follower struct {
	mu  sync.Mutex
	due time.Time
	err error
}

// follow returns the error of the last attempt.
func (f *follower) follow(w *store.World) error {
	if !w.ReadOnly() {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if start := time.Now(); !start.Before(f.due) {
		f.err = w.Refresh()
		f.due = time.Now().Add(refreshRest * time.Since(start))
	}
	return f.err
}
