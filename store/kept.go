package store

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/ecsql/ecsql/store/internal/state"
)

const defaultKeepBytes = 256 << 20

// keptTicks are the versions that a world's last ticks made. A nil one keeps none.
type keptTicks struct {
	maxTicks int
	maxBytes int64

	mu    sync.Mutex
	ticks []keptTick // oldest first
	since []notedStep
	bytes int64
}

type keptTick struct {
	version *state.Version
	epoch   int64
	time    time.Time
	steps   []notedStep // all but the subsystems', since the tick before
	bytes   int64       // of those steps, and of the pages that the next tick does not share
}

type notedStep struct {
	step
	time time.Time
}

func newKeptTicks(o Options) *keptTicks {
	if o.KeepTicks == 0 {
		return nil
	}
	return &keptTicks{maxTicks: o.KeepTicks, maxBytes: cmp.Or(o.KeepBytes, defaultKeepBytes)}
}

// note is told of each version as it is published, with its steps if they were recorded.
func (k *keptTicks) note(w *World, steps []step) {
	if k == nil {
		return
	}
	v, now := w.image.World.Latest(), time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range steps {
		if s.cause.Kind != ByTick && s.cause.Kind != ByRewind {
			k.since = append(k.since, notedStep{s, now})
			k.bytes += s.patch.Size()
		}
	}
	k.dropNewest(func(t keptTick) bool { return t.version.Tick > v.Tick })
	if n := len(k.ticks); n > 0 && k.ticks[n-1].version.Tick == v.Tick {
		v.Release()
	} else {
		k.add(keptTick{version: v, epoch: w.Epoch(), time: now})
	}
	k.trim()
}

func sizeOfSteps(steps []notedStep) (bytes int64) {
	for _, s := range steps {
		bytes += s.patch.Size()
	}
	return bytes
}

func (k *keptTicks) add(t keptTick) {
	if n := len(k.ticks); n > 0 {
		last := &k.ticks[n-1]
		unshared := state.Unshared(&last.version.Snapshot, &t.version.Snapshot)
		last.bytes += unshared
		k.bytes += unshared
	}
	t.steps, k.since = k.since, nil
	t.bytes = sizeOfSteps(t.steps)
	k.ticks = append(k.ticks, t)
}

// trim keeps the newest tick whatever it costs.
func (k *keptTicks) trim() {
	for len(k.ticks) > k.maxTicks+1 || len(k.ticks) > 1 && k.bytes > k.maxBytes {
		k.release(&k.ticks[0])
		k.ticks = k.ticks[1:]
	}
	for len(k.since) > 0 && k.bytes > k.maxBytes {
		k.bytes -= k.since[0].patch.Size()
		k.since[0] = notedStep{}
		k.since = k.since[1:]
	}
}

func (k *keptTicks) release(t *keptTick) {
	k.bytes -= t.bytes
	t.version.Release()
	*t = keptTick{}
}

// dropNewest drops ticks for as long as the newest is one that drop picks.
func (k *keptTicks) dropNewest(drop func(keptTick) bool) {
	n := len(k.ticks)
	for ; n > 0 && drop(k.ticks[n-1]); n-- {
		k.release(&k.ticks[n-1])
	}
	if n > 0 && n < len(k.ticks) {
		last := &k.ticks[n-1]
		own := sizeOfSteps(last.steps)
		k.bytes -= last.bytes - own
		last.bytes = own
	}
	k.ticks = k.ticks[:n]
}

// forgetAfter drops what a rewind to a version undoes.
func (k *keptTicks) forgetAfter(version int64) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.dropNewest(func(t keptTick) bool { return t.version.Version > version })
	k.bytes -= sizeOfSteps(k.since)
	k.since = nil
}

// at returns a snapshot of a kept tick, or nil.
func (k *keptTicks) at(w *World, tick int64) *Snapshot {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	i, found := slices.BinarySearchFunc(k.ticks, tick, func(t keptTick, tick int64) int { return cmp.Compare(t.version.Tick, tick) })
	if !found {
		return nil
	}
	k.ticks[i].version.Hold()
	return w.snapshotOf(k.ticks[i].version, k.ticks[i].epoch, nil)
}

// describe fills in what a timeline says of the kept ticks.
func (k *keptTicks) describe(t *Timeline) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	t.KeptBytes, t.MaxKeptBytes = k.bytes, k.maxBytes
	if len(k.ticks) > 0 {
		first, last := k.ticks[0], k.ticks[len(k.ticks)-1]
		t.Kept = Span{Any: true, FirstTick: first.version.Tick, LastTick: last.version.Tick, FirstTime: first.time, LastTime: last.time}
	}
}

// hold returns the kept ticks, whose versions the caller must Release, and the steps since the last.
func (k *keptTicks) hold() ([]keptTick, []notedStep) {
	if k == nil {
		return nil, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.ticks {
		t.version.Hold()
	}
	return slices.Clone(k.ticks), slices.Clone(k.since)
}
