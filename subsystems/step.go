package subsystems

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A step is the state of one transaction of a loop. A loop reuses it, so that a steady tick grows no buffer.
type step struct {
	loop *Loop
	progress

	turns   []turn // by part
	calls   []*call
	queues  map[reflect.Type]*channels
	letters []letter // the requests of this step, in the order sent

	// Method values are made once, since making one allocates.
	body   func(*store.Tx) error
	guard  func(component string) error
	undo   func()
	unsend func()
}

// A stepKind says what a step runs.
type stepKind uint8

const (
	wholeTick stepKind = iota
	allCommands
	namedCommands
)

// progress is the part of a step that starts from zero each time.
type progress struct {
	kind stepKind
	plan *plan
	tx   *store.Tx

	began bool // the world let the transaction start
	ended bool // all has run but the commit
	undid bool // it was rolled back

	number  int64 // of the tick, or of the last one
	version int64 // that it started from
	start   time.Time
	ticks   []Tick

	current *part     // nil while a command or the commit runs
	since   time.Time // when it became current
	census  census    // likewise

	round     int // how many commands have run
	succeeded int // of those
	served    int // how many letters have had their turn
	tally

	commandTime, commitTime time.Duration
}

// A tally is what a failed command or isolated subsystem must not add to.
type tally struct {
	chained int   // requests that handlers sent
	dropped int64 // requests that no handler took
}

// A turn is what one subsystem did in a step.
type turn struct {
	time      time.Duration
	wrote     []string        // components
	spawned   [2]store.Handle // its spawns are among the handles from the first up to the second
	despawned bool
	failure   error // if it is isolated
	round     int   // of a handler: the one for which its Tick was made
}

// errNoneSucceeded rolls back a step without a tick that has nothing to commit.
var errNoneSucceeded = errors.New("no command succeeded")

// stepKey finds the step in the context of its transaction.
type stepKey struct{}

// stepOf returns the step that a transaction belongs to, or fails the transaction.
func stepOf(tx *store.Tx, caller string) *step {
	tx.Len() // Any read fails a transaction that has ended, or that a parallel body must not use.
	if tx.Err() != nil {
		return nil
	}
	s, _ := tx.Context().Value(stepKey{}).(*step)
	if s == nil {
		tx.Fail(outsideTick(caller))
	}
	return s
}

// confirm reports whether the transaction that a queued call was given is the tick's, and fails it if not. Another
// can lead to the step by borrowing the tick's context.
func (s *step) confirm(tx *store.Tx, caller string) bool {
	if tx != s.tx {
		tx.Fail(outsideTick(caller))
	}
	return tx == s.tx
}

func outsideTick(caller string) error { return misuse("%s works only in a tick of a loop", caller) }

func newStep(l *Loop) *step {
	s := &step{loop: l, queues: map[reflect.Type]*channels{}}
	s.body = s.play
	s.guard = s.permit
	s.undo = func() { s.undid = true }
	s.unsend = s.dropLastLetter
	return s
}

// release lets go of all that belonged to the transaction.
func (s *step) release() {
	for _, c := range s.queues {
		c.clear()
	}
	clear(s.calls)
	s.calls = s.calls[:0]
	s.letters = s.letters[:0]
	s.tx = nil
	s.ticks = nil
}

func (s *step) dt() float64 { return 1 / s.loop.options.Rate }

func (s *step) transact(ctx context.Context) error {
	ctx = context.WithValue(ctx, stepKey{}, s)
	if s.kind == wholeTick {
		return s.loop.world.Tick(ctx, s.dt(), s.body)
	}
	err := s.loop.world.UpdateContext(ctx, s.body)
	if errors.Is(err, errNoneSucceeded) {
		return nil
	}
	return err
}

// play is the body of the transaction.
func (s *step) play(tx *store.Tx) error {
	s.begin(tx)
	if err := s.runCommands(); err != nil {
		return err
	}
	if s.kind == wholeTick {
		if err := s.runSubsystems(); err != nil {
			return err
		}
	} else if s.succeeded == 0 {
		return errNoneSucceeded
	}
	s.switchTo(nil)
	s.ended = true
	return nil
}

func (s *step) runSubsystems() error {
	for _, p := range s.plan.parts {
		if p.run == nil {
			continue
		}
		if err := s.takeTurn(p); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) begin(tx *store.Tx) {
	s.loop.takeWork(s)
	s.tx = tx
	s.began = true
	s.start = time.Now()
	s.since = s.start
	s.number = tx.Counters().Tick
	s.version = tx.Counters().Version
	tx.OnRollback(s.undo)
	if s.kind != wholeTick {
		door.Open(tx).SetDT(s.dt())
	}

	count := len(s.plan.parts)
	s.turns = slices.Grow(s.turns[:0], count)[:count]
	s.ticks = make([]Tick, count) // These are new, so that a Tick that someone keeps never reaches a later transaction.
	for i, p := range s.plan.parts {
		s.turns[i] = turn{wrote: s.turns[i].wrote[:0]}
		s.ticks[i] = s.newTick(stream{subsystem: p.name})
	}
}

func (s *step) newTick(random stream) Tick {
	if s.kind != wholeTick {
		random.commit = s.version + 1
	}
	return Tick{Tx: s.tx, DT: s.dt(), Number: s.number, stream: random}
}

// outcome returns the fault of a call: the one that stuck to the transaction, unless it returned its own.
func (s *step) outcome(returned error) error {
	if returned != nil {
		return returned
	}
	return s.tx.Err()
}

// charge gives the time since the last charge to whatever is running.
func (s *step) charge() {
	now := time.Now()
	switch spent := now.Sub(s.since); {
	case s.current != nil:
		s.turns[s.current.index].time += spent
	case s.ended:
		s.commitTime += spent
	default:
		s.commandTime += spent
	}
	s.since = now
}

// switchTo makes a subsystem, or none, answer for the time and the writes from now on.
func (s *step) switchTo(p *part) {
	s.charge()
	s.takeCensus()
	s.current = p
	if p != nil {
		s.tx.Guard(s.guard)
	} else {
		s.tx.Guard(nil)
	}
}

// explain turns the error of the transaction into that of the step.
func (s *step) explain(err error) error {
	switch {
	case err == nil || !s.began:
		return err
	case s.kind != wholeTick:
		return fmt.Errorf("the commands after tick %d were undone: %w", s.number, err)
	}
	return &TickError{s.number, s.suspects(err), err}
}

// abandoned returns what became of a step that a panic cut short: nil if that came from an observer, after the commit.
func (s *step) abandoned() error {
	if s.ended && !s.undid {
		return nil
	}
	return s.explain(ErrPanic)
}
