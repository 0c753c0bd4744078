package subsystems

import (
	"encoding/json"
	"slices"

	"github.com/ecsql/ecsql/store"
)

// A call is a command on its way through a loop: a function from Submit, or a named command with its argument.
type call struct {
	run       func(*Tick) error // from Submit
	submitted chan<- error

	name       string
	by         store.Handle
	argument   json.RawMessage
	epoch      int64       // in which it must run; 0 for any
	definition *definition // the one that decoded the argument; nil from Submit
	invoke     invocation
	done       chan struct{} // closed once the fields below are final

	state   callState // guarded by the loop's lock
	result  json.RawMessage
	version int64 // of the commit that holds it
	err     error
	saved   bool // it is durable, and the file has it
}

// A call is queued until a step takes it, or its caller withdraws it. A durable one that took effect is then committed,
// and waits for its save.
type callState uint8

const (
	queued callState = iota
	taken
	committed
	withdrawn
)

func (c *call) named() bool { return c.done != nil }

func (c *call) answered() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *call) answer(err error) {
	if c.named() {
		c.err = err
		close(c.done)
	} else {
		c.submitted <- err
	}
}

// A backlog holds the calls that wait for a step, in order.
type backlog struct {
	calls     []*call
	named     int // of those that are queued
	withdrawn int
}

func (b *backlog) len() int { return len(b.calls) - b.withdrawn }

func (b *backlog) add(c *call) {
	b.calls = append(b.calls, c)
	if c.named() {
		b.named++
	}
}

// withdraw takes back a named call that is queued. It is swept out later, with others, so that its cost is constant.
func (b *backlog) withdraw(c *call) {
	c.state = withdrawn
	b.named--
	b.withdrawn++
	if b.withdrawn > len(b.calls)/2 {
		b.sweep()
	}
}

// take moves the queued calls, or only the named ones, to the end of a slice.
func (b *backlog) take(into []*call, onlyNamed bool) []*call {
	for _, c := range b.calls {
		if c.state == queued && (c.named() || !onlyNamed) {
			c.state = taken
			into = append(into, c)
		}
	}
	b.named = 0
	b.sweep()
	return into
}

func (b *backlog) sweep() {
	b.calls = slices.DeleteFunc(b.calls, func(c *call) bool { return c.state != queued })
	b.withdrawn = 0
}
