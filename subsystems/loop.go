package subsystems

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// Options configure a [Loop]. The zero value of each means its default.
type Options struct {
	// Rate is the number of ticks in a second, from 0.000001 to 1,000,000,000. The default is 60.
	Rate float64
	// MaxCatchUp is how many ticks Run may be behind the clock, and make up for without a rest. Time beyond that is
	// given up, so the game slows down. The default is 5; a negative number means none.
	MaxCatchUp int
	// MaxChain is how many requests handlers may send in one tick before it fails with [ErrEndlessChain]. The default
	// is 1,000,000.
	MaxChain int
	// MaxQueue is how many named commands may wait to be run. One more gets [ErrQueueFull]. The default is 10,000.
	MaxQueue int
	// CommandsBetweenTicks has Run take named commands as they come, as it does while paused, so that none waits for
	// the next tick. A command can then not count on a subsystem hearing its events, and may overtake a function that
	// was given to Submit.
	CommandsBetweenTicks bool
	// OnError is called by Run with the error of a failed tick or save. If it returns nil, Run goes on and tries that
	// tick again at its next step. Otherwise Run returns what it returned. Without it, Run returns the first error.
	OnError func(error) error
}

func (o Options) check() error {
	switch {
	case !(o.Rate >= 1e-6 && o.Rate <= 1e9):
		return misuse("the rate is %v, but must be from 0.000001 to 1000000000 ticks a second", o.Rate)
	case o.MaxChain < 0:
		return misuse("MaxChain is %d, but must not be negative", o.MaxChain)
	case o.MaxQueue < 0:
		return misuse("MaxQueue is %d, but must not be negative", o.MaxQueue)
	}
	return nil
}

// A Loop runs subsystems over a world, one transaction to a tick. Its methods are safe to call from any goroutine.
type Loop struct {
	loopDoor

	world   *store.World
	options Options
	wake    chan struct{} // tells Run that it was paused or resumed, or has a command to run without a tick

	// The world's one writer is what keeps ticks apart. This lock is never held while a user's code runs.
	mu      sync.Mutex
	plan    *plan
	err     error // of the options, or of an Add before the start
	spare   *step
	waiting backlog
	meter   meter

	started bool   // it has stepped or run
	endRun  func() // nil unless Run is running
	paused  bool
	stopped bool
	why     error // it stopped, if not because it was told to
}

// NewLoop returns a loop without subsystems. If the options are not valid, Add, Step and Run say so.
func NewLoop(w *store.World, o Options) *Loop {
	o.Rate = cmp.Or(o.Rate, 60)
	o.MaxCatchUp = max(cmp.Or(o.MaxCatchUp, 5), 0)
	o.MaxChain = cmp.Or(o.MaxChain, 1_000_000)
	o.MaxQueue = cmp.Or(o.MaxQueue, 10_000)
	return &Loop{world: w, options: o, wake: make(chan struct{}, 1), plan: newPlan(), err: o.check()}
}

// World returns the loop's world.
func (l *Loop) World() *store.World { return l.world }

// Rate returns the number of ticks in a second.
func (l *Loop) Rate() float64 { return l.options.Rate }

// Step runs one tick now, even if the loop is paused: the waiting commands, then each subsystem, then the commit. A tick
// that fails is undone and gives a [*TickError]. One that panics is undone too, and the panic goes on up.
func (l *Loop) Step() error { return l.StepContext(context.Background()) }

// StepContext is [Loop.Step] with a context, which interrupts the tick's SQL and so fails it.
func (l *Loop) StepContext(ctx context.Context) error { return l.advance(ctx, wholeTick) }

// RunCommands runs the waiting commands and their requests now, in a transaction of their own. No other subsystem runs
// and no time passes, so it is how a game that calls Step itself takes orders while it is paused. The events that the
// commands emit reach no subsystem.
//
// The commands' own faults go to their callers. The error is that of the transaction.
func (l *Loop) RunCommands(ctx context.Context) error { return l.advance(ctx, allCommands) }

// advance runs one transaction of the loop.
func (l *Loop) advance(ctx context.Context, kind stepKind) (err error) {
	s, err := l.takeStep(kind)
	if err != nil {
		l.refuseCommands(err)
		return err
	}
	returned := false
	defer func() {
		if !returned {
			err = s.abandoned()
		}
		l.finish(s, err)
	}()
	err = s.explain(s.transact(ctx))
	returned = true
	if !s.began && ctx.Err() == nil && !errors.Is(err, store.ErrMisuse) {
		l.refuseCommands(err) // The world is closed, is read-only or cannot save, so there may be no later tick.
	}
	return err
}

func (l *Loop) takeStep(kind stepKind) (*step, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	s := l.spare
	if s == nil {
		s = newStep(l)
	}
	l.spare = nil
	l.restartLocked()
	s.progress = progress{kind: kind}
	return s, nil
}

// takeWork gives a step the plan and the waiting commands. It takes them together, so that the plan has every command
// that was added before it was called.
func (l *Loop) takeWork(s *step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.plan.frozen = true
	s.plan = l.plan
	s.calls = l.waiting.take(s.calls, s.kind == namedCommands)
}

// finish counts a step, answers its commands, and keeps its buffers for the next.
func (l *Loop) finish(s *step, err error) {
	if s.began {
		s.charge()
	}
	var entries []logEntry
	l.mu.Lock()
	if s.began {
		entries = l.meter.record(s, err)
	}
	unsaved := answerCalls(s.calls, err)
	s.release()
	l.spare = s
	l.mu.Unlock()
	if len(unsaved) > 0 {
		go l.answerOnceSaved(unsaved)
	}
	for _, entry := range entries {
		entry.write(door.Open(l.world).Logger())
	}
}
