package subsystems

import (
	"cmp"
	"context"
	"errors"
	"sync"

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
	// OnError is called by Run with the error of a failed tick or save. If it returns nil, Run goes on and tries that
	// tick again at its next step. Otherwise Run returns what it returned. Without it, Run returns the first error.
	OnError func(error) error
}

// A Loop runs subsystems over a world, one transaction to a tick. Its methods are safe to call from any goroutine.
type Loop struct {
	world   *store.World
	options Options
	resumed chan struct{} // wakes a paused Run

	// The world's one writer is what keeps ticks apart. This lock is never held while a user's code runs.
	mu       sync.Mutex
	plan     *plan
	err      error // of the options or of Add
	spare    *step
	commands []command
	endRun   func() // nil unless Run is running
	paused   bool
	stopped  bool
	meter    meter
	writes   map[write]struct{}
}

// NewLoop returns a loop without subsystems. If the options are not valid, Add, Step and Run say so.
func NewLoop(w *store.World, o Options) *Loop {
	o.Rate = cmp.Or(o.Rate, 60)
	o.MaxCatchUp = max(cmp.Or(o.MaxCatchUp, 5), 0)
	o.MaxChain = cmp.Or(o.MaxChain, 1_000_000)
	l := &Loop{world: w, options: o, resumed: make(chan struct{}, 1), plan: &plan{}, writes: map[write]struct{}{}}
	if valid := o.Rate >= 1e-6 && o.Rate <= 1e9; !valid {
		l.err = misuse("the rate is %v, but must be from 0.000001 to 1000000000 ticks a second", o.Rate)
	} else if o.MaxChain < 0 {
		l.err = misuse("MaxChain is %d, but must not be negative", o.MaxChain)
	}
	return l
}

// World returns the loop's world.
func (l *Loop) World() *store.World { return l.world }

// Add appends subsystems, which run in the order added, from the next tick on. If one has a fault, none is added. The
// error also sticks to the loop, so that Step and Run return it rather than play a game with a part missing.
func (l *Loop) Add(subsystems ...Subsystem) error {
	parts, faults := make([]*part, len(subsystems)), make([]error, len(subsystems))
	for i, s := range subsystems {
		parts[i], faults[i] = s.bind(l.world)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err = errors.Join(l.err, errors.Join(faults...)); l.err != nil {
		return l.err
	}
	next, err := l.plan.with(parts)
	if l.err = err; err == nil {
		l.plan = next
		l.meter.add(parts)
	}
	return err
}

// Step runs one tick now, even if the loop is paused: the waiting commands, then each subsystem, then the commit. A tick
// that fails is undone and gives a [*TickError]. One that panics is undone too, and the panic goes on up.
func (l *Loop) Step() error { return l.StepContext(context.Background()) }

// StepContext is [Loop.Step] with a context, which interrupts the tick's SQL and so fails it.
func (l *Loop) StepContext(ctx context.Context) (err error) {
	s, err := l.takeStep()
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
	err = s.explain(l.world.Tick(context.WithValue(ctx, stepKey{}, s), 1/l.options.Rate, s.play))
	returned = true
	if !s.began && ctx.Err() == nil && !errors.Is(err, store.ErrMisuse) {
		l.refuseCommands(err) // The world is closed, is read-only or cannot save, so there may be no later tick.
	}
	return err
}

func (l *Loop) takeStep() (*step, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	s := l.spare
	if s == nil {
		s = newStep(l)
	}
	l.spare, l.stopped = nil, false
	s.reset(l.plan)
	return s, nil
}

// finish counts a step, answers its commands, and keeps its buffers for the next.
func (l *Loop) finish(s *step, err error) {
	s.charge()
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.began {
		l.meter.record(s, err)
	}
	for _, w := range s.writes {
		l.writes[w] = struct{}{}
	}
	for _, c := range s.commands {
		c.answer <- cmp.Or(c.err, err)
	}
	s.release()
	l.spare = s
}
