package subsystems

import (
	"iter"
	"reflect"

	"github.com/ecsql/ecsql/store"
)

// Emit publishes an event of any type, which [Events] gives to whatever runs later in the same tick. It is gone when
// the tick ends, or when a Try that emitted it fails. From a worker or a parallel loop, pass that goroutine's
// transaction: the event is then published when they are all done, in a fixed order.
func Emit[E any](tx *store.Tx, event E) {
	s := stepOf(tx, "Emit")
	if s == nil {
		return
	}
	if tx != s.tx {
		emitLater(s, tx, event)
		return
	}
	q := queueOf[E](&s.channelsOf(reflect.TypeFor[E]()).events)
	q.values = append(q.values, event)
	tx.OnRollback(q.undo)
}

// emitLater is apart from Emit so that only a queued event is copied to the heap.
func emitLater[E any](s *step, tx *store.Tx, event E) {
	tx.Queue(func(outer *store.Tx) {
		if s.confirm(outer, "Emit") {
			Emit(outer, event)
		}
	})
}

// Events returns the events of exactly the type E that were emitted in this tick before the loop over them starts, in
// order. Reading them does not use them up.
func Events[E any](tx *store.Tx) iter.Seq[E] {
	return func(yield func(E) bool) {
		q := emitted[E](tx)
		for i, n := 0, q.len(); i < min(n, q.len()); i++ {
			if !yield(q.values[i]) {
				return
			}
		}
	}
}

// emitted changes nothing, since workers call it side by side. It may return nil.
func emitted[E any](tx *store.Tx) (q *typedQueue[E]) {
	if s := stepOf(tx, "Events"); s != nil {
		if c := s.queues[reflect.TypeFor[E]()]; c != nil {
			q, _ = c.events.(*typedQueue[E])
		}
	}
	return q
}

// channels are the queues of one Go type. Each is nil until it is used.
type channels struct{ events, requests queue }

func (s *step) channelsOf(t reflect.Type) *channels {
	c := s.queues[t]
	if c == nil {
		c = &channels{}
		s.queues[t] = c
	}
	return c
}

func (c *channels) clear() {
	for _, q := range [...]queue{c.events, c.requests} {
		if q != nil {
			q.truncate(0)
		}
	}
}

// A queue is a typedQueue of any type.
type queue interface{ truncate(length int) }

// A typedQueue holds values as they are, where an interface would allocate for each.
type typedQueue[T any] struct {
	values []T
	undo   func() // drops the last
}

func queueOf[T any](place *queue) *typedQueue[T] {
	if *place == nil {
		q := &typedQueue[T]{}
		q.undo = func() { q.truncate(len(q.values) - 1) }
		*place = q
	}
	return (*place).(*typedQueue[T])
}

func (q *typedQueue[T]) len() int {
	if q == nil {
		return 0
	}
	return len(q.values)
}

func (q *typedQueue[T]) truncate(length int) {
	clear(q.values[length:])
	q.values = q.values[:length]
}
