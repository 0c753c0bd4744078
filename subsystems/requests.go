package subsystems

import (
	"reflect"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// Handler returns a subsystem that serves the requests of type R that are sent to entities with the component. Its
// place among a loop's subsystems does not matter, for it runs when a sender is done. It may write the component even
// if another subsystem owns it, and may send more requests. An error undoes the tick.
//
// Several components may have a handler for one type. Those that the entity has when their turn comes are all called,
// in the order added.
func Handler[R any](name string, component store.Component, serve func(t *Tick, to store.Handle, request R) error) Subsystem {
	return Subsystem{func(w *store.World) (*part, error) {
		if serve == nil {
			return nil, misuse("subsystem %q has no function", name)
		}
		c, err := resolve(w, component)
		if err != nil {
			return nil, inSubsystem(name, err)
		}
		return &part{
			name: name, request: reflect.TypeFor[R](), component: c.Name(), receivers: store.With(c),
			serve: func(t *Tick, to store.Handle, from queue, index int) error {
				return serve(t, to, from.(*typedQueue[R]).values[index])
			},
		}, nil
	}}
}

// Send asks the [Handler] of exactly the type R to do something to an entity. Requests are served in the order sent,
// after the sender returns and before the next subsystem starts. One whose entity is dead by then, or lacks the
// handler's component, is dropped and counted in [Stats]. One that was sent in a Try that fails is forgotten.
//
// From a worker or a parallel loop, pass that goroutine's transaction: the order is then fixed all the same.
func Send[R any](tx *store.Tx, to store.Handle, request R) {
	s := stepOf(tx, "Send")
	if s == nil {
		return
	}
	if tx != s.tx {
		sendLater(s, tx, to, request)
		return
	}
	kind := reflect.TypeFor[R]()
	handlers := s.plan.handlers[kind]
	if len(handlers) == 0 {
		tx.Fail(sentinel.Errorf(ErrNoHandler, "sent a %v to entity %d, but no subsystem handles that type; add a Handler", kind, to))
		return
	}
	q := queueOf[R](&s.channelsOf(kind).requests)
	s.letters = append(s.letters, letter{to, handlers, q, len(q.values)})
	q.values = append(q.values, request)
	tx.OnRollback(s.unsend)
}

// sendLater is apart from Send so that only a queued request is copied to the heap.
func sendLater[R any](s *step, tx *store.Tx, to store.Handle, request R) {
	tx.Queue(func(outer *store.Tx) {
		if s.confirm(outer, "Send") {
			Send(outer, to, request)
		}
	})
}

// A letter is a request on its way.
type letter struct {
	to       store.Handle
	handlers []*part
	queue    queue
	index    int
}

func (s *step) dropLastLetter() {
	last := len(s.letters) - 1
	s.letters[last].queue.truncate(s.letters[last].index)
	s.letters = s.letters[:last]
	s.served = min(s.served, last)
}

// serveRequests serves the waiting requests, and those that their handlers send. After an error, the handler at fault
// is the current subsystem.
func (s *step) serveRequests() error {
	for s.served < len(s.letters) {
		l := s.letters[s.served]
		s.served++
		delivered := false
		for _, p := range l.handlers {
			if !s.tx.Matches(l.to, p.receivers) {
				continue
			}
			if err := s.deliver(l, p); err != nil {
				return err
			}
			delivered = true
		}
		if !delivered {
			s.dropped++
		}
	}
	return nil
}

func (s *step) deliver(l letter, p *part) error {
	if s.current != p {
		s.switchTo(p)
	}
	before := len(s.letters)
	if err := s.outcome(p.serve(s.handlerTick(p), l.to, l.queue, l.index)); err != nil {
		return err
	}
	s.chained += len(s.letters) - before
	if s.chained > s.loop.options.MaxChain {
		return sentinel.Errorf(ErrEndlessChain, "handlers have sent over %d requests, the last while serving a %v for entity %d; end the chain, or raise Options.MaxChain",
			s.loop.options.MaxChain, p.request, l.to)
	}
	return nil
}

// handlerTick starts a handler's random numbers afresh after each command, from the count of those that succeeded, so
// that one that failed leaves no trace in them.
func (s *step) handlerTick(p *part) *Tick {
	if t := &s.turns[p.index]; t.round != s.round {
		t.round = s.round
		s.ticks[p.index] = s.newTick(stream{subsystem: p.name, commands: s.succeeded})
	}
	return &s.ticks[p.index]
}
