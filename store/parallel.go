package store

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/store/internal/state"
)

// Parallel calls fn once for each node, on up to [Options.Goroutines] goroutines, and waits for all. Package subsystems
// builds its workers on it.
//
// Each call must use the inner Tx that it is given, which reads the world as it was before Parallel, and has no SQL and
// no Try. It may set and remove the components of its node's entities, despawn any entity, and [Tx.Queue] anything else.
// When all have returned, the writes are applied and then the despawns and the queued functions, both in the order of
// the nodes. So the result does not depend on the goroutines.
//
// If any call fails, nothing is applied, and the fault of the first node sticks to tx and is returned. If that is a
// panic, it goes on up from here.
func (tx *Tx) Parallel(nodes []Node, fn func(i int, inner *Tx) error) error {
	if s := tx.reading(); s != nil {
		if tx.draft != nil {
			tx.draft.CatchUp()
		}
		tx.apply(tx.fork(s, len(nodes), func(i int, inner *Tx) error {
			if inner.queue != nil {
				inner.queue.confine(s, nodes[i])
			}
			return fn(i, inner)
		}))
	}
	return tx.Err()
}

// eachParallel gives each goroutine several stretches of pages, so that none is left with all the work. The stretches
// are in the order of the loop, and so are their queues, however they were cut.
func (tx *Tx) eachParallel(terms []state.Term, c Condition, body func(*Tx, *state.Cursor)) {
	l := tx.loop(terms, c, state.ByEntity)
	if l == nil {
		return
	}
	queues := func() []*queue {
		defer tx.endLoop(l)
		before := tx.view
		if tx.draft != nil {
			tx.draft.CatchUp()
		}
		if d := tx.draft; slices.ContainsFunc(terms, func(t state.Term) bool { return t.Write }) {
			mark := d.Mark()
			defer d.Keep(mark)
			before = &mark.Snapshot
		}
		batches := l.Batches()
		n := min(len(batches), 4*tx.world.goroutines())
		return tx.fork(before, n, func(i int, inner *Tx) error {
			for j := i * len(batches) / n; j < (i+1)*len(batches)/n && inner.Err() == nil; j++ {
				body(inner, &batches[j])
			}
			return nil
		})
	}()
	tx.apply(queues)
}

func (w *World) goroutines() int { return cmp.Or(w.options.Goroutines, runtime.GOMAXPROCS(0)) }

// A task is one call of a parallel body.
type task struct {
	tx       Tx
	panicked any
}

// fork runs n tasks that read view, and returns their queues, or none after a fault.
func (tx *Tx) fork(view *state.Snapshot, n int, fn func(i int, inner *Tx) error) []*queue {
	if tx.queue != nil {
		tx.Fail(misuse("a parallel body cannot start another"))
		return nil
	}
	tasks, queues := make([]task, n), tx.spareQueues(n)
	for i := range tasks {
		inner := &tasks[i].tx
		*inner = Tx{world: tx.world, ctx: tx.ctx, base: tx.base, view: view, inner: true}
		if queues != nil {
			inner.queue = queues[i]
		}
	}
	own := tx.view
	tx.view = nil
	tx.runTasks(tasks, fn)
	tx.view = own
	for i := range tasks {
		if err := tasks[i].tx.Err(); tasks[i].panicked != nil && err == nil {
			panic(tasks[i].panicked)
		} else if err != nil {
			tx.Fail(err)
			return nil
		}
	}
	return queues
}

// runTasks starts them in order, and none after one has failed. So the first that would fail always runs.
func (tx *Tx) runTasks(tasks []task, fn func(i int, inner *Tx) error) {
	var (
		next   atomic.Int64
		failed atomic.Bool
		wg     sync.WaitGroup
	)
	for range min(len(tasks), tx.world.goroutines()) {
		wg.Go(func() {
			if tx.draft != nil {
				defer tx.world.turn.join()()
			}
			for !failed.Load() {
				i := int(next.Add(1) - 1)
				if i >= len(tasks) {
					return
				}
				if !tasks[i].run(i, fn) {
					failed.Store(true)
				}
			}
		})
	}
	wg.Wait()
}

func (t *task) run(i int, fn func(i int, inner *Tx) error) (ok bool) {
	returned := false
	defer func() {
		t.tx.closeSQL()
		t.tx.view = nil
		t.tx.ended = true
		t.panicked = recover()
		if t.panicked == nil && !returned {
			t.tx.Fail(errors.New("a parallel body ended its goroutine"))
		} else if e, ok := t.panicked.(runtime.Error); ok {
			t.panicked = tracedError{e, debug.Stack()}
		}
	}()
	err := t.tx.outcome(fn(i, &t.tx))
	t.tx.setFault(err)
	returned = true
	return err == nil
}

// A tracedError keeps the place of a run-time error, which would be lost with its goroutine.
type tracedError struct {
	cause runtime.Error
	stack []byte
}

func (e tracedError) Error() string { return fmt.Sprintf("%v\n\n%s", e.cause, e.stack) }
func (e tracedError) Unwrap() error { return e.cause }
func (tracedError) RuntimeError()   {}
