package pages

import (
	"slices"
	"sync/atomic"
)

// A Pin keeps the pages of one published version from being reused while anybody holds it.
type Pin struct {
	holders atomic.Int64
	clock   uint64
	held    []node // retired nodes for which this is the newest pinned version that has them
}

// pins are the versions that may have holders, oldest first, and a spare list.
type pins struct {
	live  []*Pin
	spare []node
	rest  int // drafts to let pass before the next reclaim
}

// Hold adds a holder, and reports false if the last one has already left. Any goroutine may call it.
func (p *Pin) Hold() bool {
	for {
		n := p.holders.Load()
		if n == 0 {
			return false
		}
		if p.holders.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// Release takes away a holder. Any goroutine may call it.
func (p *Pin) Release() { p.holders.Add(-1) }

// Publish ends the draft, and returns the pin of its version with one holder.
func (e *Editor) Publish() *Pin {
	e.Keep(Mark{floor: e.floor}, nil)
	if n := len(e.pins.live); n > 0 {
		e.pins.live[n-1].held = e.retired
		e.retired = e.pins.spare
		e.pins.spare = nil
	}
	pin := &Pin{clock: e.tick()}
	pin.holders.Store(1)
	e.pins.live = append(e.pins.live, pin)
	return pin
}

// reclaim hands the nodes of each abandoned version to the next older one that has them too, or else frees them.
// A stalled reader therefore costs the pages of its own version and no more.
func (e *Editor) reclaim() {
	if e.pins.rest > 0 {
		e.pins.rest--
		return
	}
	live := e.pins.live[:0]
	for _, pin := range e.pins.live {
		if pin.holders.Load() > 0 {
			live = append(live, pin)
			continue
		}
		for _, n := range pin.held {
			if len(live) > 0 && live[len(live)-1].clock >= n.born {
				live[len(live)-1].held = append(live[len(live)-1].held, n)
			} else {
				e.free(n)
			}
		}
		if cap(pin.held) > cap(e.pins.spare) {
			e.pins.spare = slices.Delete(pin.held, 0, len(pin.held))
		}
		pin.held = nil
	}
	e.pins.live = slices.Delete(e.pins.live, len(live), len(e.pins.live))
	e.pins.rest = len(live) / 1024 // However many versions are held, a draft looks at about this many.
}
