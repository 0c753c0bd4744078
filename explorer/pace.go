package explorer

import (
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// How many times the cost of an answer a route rests before the next, on two cores.
const (
	mapRest     = 12
	panelRest   = 40
	refreshRest = 10
)

const (
	// ticksBetween is how many ticks pass undisturbed between two answers, which keeps the median among them.
	ticksBetween = 5
	// sharers is how many open pages together cost no more than one. Without a limit, a burst of requests, as when the
	// map is dragged, would be paid for long afterwards.
	sharers = 4
)

// A pacer spaces out one kind of work, for all open pages.
type pacer struct {
	mu   sync.Mutex
	free time.Time     // when the work done so far is paid for
	last time.Duration // the price of the latest
}

// charge adds a price to what is owed, and returns how long to rest. One answer that the machine happened to delay does
// not freeze the page: a price counts in full only if the one before was at least a third of it.
func (p *pacer) charge(now time.Time, price time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := 3 * p.last
	p.last = price
	price = min(price, limit)
	rest := price + min(max(p.free.Sub(now), 0), (sharers-1)*price)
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
