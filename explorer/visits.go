package explorer

import (
	"slices"
	"sync"
	"time"

	"github.com/ecsql/ecsql/store"
)

// lingering is how long a tick is held after a page last asked about it.
const lingering = time.Minute

// visits holds the few ticks of the past that pages are showing. So a running game does not drop one from under its
// viewer, and one from the file's history is read once.
type visits struct {
	mu   sync.Mutex
	held []*visit // the most recently used last
}

type visit struct {
	epoch, tick int64
	snapshot    *store.Snapshot
	expiry      *time.Timer
}

func (v *visit) end() {
	v.expiry.Stop()
	v.snapshot.Close()
}

// at is [store.World.At].
func (vs *visits) at(w *store.World, tick int64) (*store.Snapshot, error) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	epoch := w.Epoch()
	v := vs.take(func(v *visit) bool { return v.epoch == epoch && v.tick == tick })
	if v == nil {
		s, err := w.At(store.AtTick(tick))
		if err != nil {
			return nil, err
		}
		v = &visit{epoch: epoch, tick: tick, snapshot: s}
		v.expiry = time.AfterFunc(lingering, func() { vs.drop(func(other *visit) bool { return other == v }) })
	}
	v.expiry.Reset(lingering)
	if len(vs.held) == sharers {
		vs.held[0].end()
		vs.held = slices.Delete(vs.held, 0, 1)
	}
	vs.held = append(vs.held, v)
	return v.snapshot.Clone(), nil
}

// take removes the first visit that is wanted, and returns it or nil. The caller holds the lock.
func (vs *visits) take(wanted func(*visit) bool) *visit {
	i := slices.IndexFunc(vs.held, wanted)
	if i < 0 {
		return nil
	}
	v := vs.held[i]
	vs.held = slices.Delete(vs.held, i, i+1)
	return v
}

func (vs *visits) drop(unwanted func(*visit) bool) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	for v := vs.take(unwanted); v != nil; v = vs.take(unwanted) {
		v.end()
	}
}

func (vs *visits) dropAll() { vs.drop(func(*visit) bool { return true }) }
