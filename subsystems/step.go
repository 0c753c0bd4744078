package subsystems

import (
	"reflect"
	"slices"
	"time"

	"github.com/ecsql/ecsql/store"
)

// A step is the state of one tick. A loop reuses it, so that a steady tick grows no buffer.
type step struct {
	loop  *Loop
	plan  *plan
	tx    *store.Tx
	began bool // the world let the tick start
	undid bool // and then rolled it back
	ended bool // every subsystem has run

	number  int64
	current *part     // nil while a command or the commit runs
	since   time.Time // when it became current
	turns   []turn    // by part
	ticks   []Tick    // by part
	census  census    // when it became current

	commandTime, commitTime time.Duration
	tally

	commands []command
	writes   []write
	queues   map[reflect.Type]*channels
	letters  []letter // the requests of this tick, in the order sent
	served   int      // how many of them have had their turn

	// Method values are made once, since making one allocates.
	play   func(*store.Tx) error
	guard  func(component string) error
	undo   func()
	unsend func()
}

// A tally is what a failed command must not add to.
type tally struct {
	chained int   // requests that handlers sent
	dropped int64 // requests that no handler took
}

// A turn is what one subsystem did in a tick.
type turn struct {
	time      time.Duration
	spawned   [2]store.Handle // its spawns are among the handles from the first up to the second
	despawned bool
}

// stepKey finds the step in the context of its transaction.
type stepKey struct{}

// stepOf returns the step that a transaction belongs to, or fails the transaction.
func stepOf(tx *store.Tx, caller string) *step {
	// Any read fails a transaction that has ended, or that a parallel body must not use.
	if tx.Len(); tx.Err() != nil {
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
	s.play, s.guard, s.unsend = s.playTick, s.permit, s.dropLastLetter
	s.undo = func() { s.undid = true }
	return s
}

func (s *step) reset(pl *plan) {
	s.plan, s.began, s.undid, s.ended, s.current = pl, false, false, false, nil
	s.commandTime, s.commitTime, s.tally = 0, 0, tally{}
	s.turns = slices.Grow(s.turns[:0], len(pl.parts))[:len(pl.parts)]
	clear(s.turns)
}

// release lets go of all that belonged to the tick.
func (s *step) release() {
	clear(s.commands)
	for _, c := range s.queues {
		c.clear()
	}
	s.commands, s.writes, s.letters, s.served = s.commands[:0], s.writes[:0], s.letters[:0], 0
	s.tx, s.ticks = nil, nil
}

// playTick is the body of a tick's transaction.
func (s *step) playTick(tx *store.Tx) error {
	s.begin(tx)
	if err := s.runCommands(); err != nil {
		return err
	}
	for _, p := range s.plan.parts {
		if p.run == nil {
			continue
		}
		s.switchTo(p)
		if err := s.outcome(p.run(&s.ticks[p.index])); err != nil {
			return err
		}
		if err := s.serveRequests(); err != nil {
			return err
		}
	}
	s.switchTo(nil)
	s.ended = true
	return nil
}

func (s *step) begin(tx *store.Tx) {
	s.tx, s.began, s.number, s.since = tx, true, tx.Counters().Tick, time.Now()
	tx.OnRollback(s.undo)
	// These are new each time, so that a Tick that someone keeps never reaches a later transaction.
	s.ticks = make([]Tick, len(s.plan.parts))
	for i, p := range s.plan.parts {
		s.ticks[i] = s.newTick(stream{subsystem: p.name})
	}
}

func (s *step) newTick(random stream) Tick {
	return Tick{Tx: s.tx, DT: 1 / s.loop.options.Rate, Number: s.number, stream: random}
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
	if s.current = p; p != nil {
		s.tx.Guard(s.guard)
	} else {
		s.tx.Guard(nil)
	}
}

// explain turns the error of the transaction into that of the tick.
func (s *step) explain(err error) error {
	if err == nil || !s.began {
		return err
	}
	return &TickError{s.number, s.suspects(err), err}
}

// abandoned returns what became of a tick that a panic cut short: nil if that came from an observer, after the commit.
func (s *step) abandoned() error {
	if s.ended && !s.undid {
		return nil
	}
	return s.explain(ErrPanic)
}
