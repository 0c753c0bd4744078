package subsystems

import (
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A schedule says when a subsystem runs, and what its failure undoes.
type schedule struct {
	every    int64 // 0 for every tick
	when     []func(*Tick) (bool, error)
	isolated bool
}

// Every returns the subsystem to be run only in the ticks whose number is a multiple of n. Its DT, and :dt in its SQL,
// are n times as long. The number is the world's, so a game that is resumed or rewound keeps its rhythm.
func (s Subsystem) Every(n int) Subsystem {
	return s.scheduled("Every", func(p *part) error {
		if n < 1 {
			return misuse("Every(%d) needs a number of ticks, which is 1 or more", n)
		}
		p.every = int64(n)
		return nil
	})
}

// When returns the subsystem to be run only in the ticks in which holds returns true. That is asked when the
// subsystem's turn comes, and should read nothing but the world. Several conditions must all hold.
func (s Subsystem) When(holds func(*Tick) bool) Subsystem {
	return s.scheduled("When", func(p *part) error {
		if holds == nil {
			return misuse("When has no function")
		}
		p.when = append(p.when, func(t *Tick) (bool, error) { return holds(t), nil })
		return nil
	})
}

// Isolated returns the subsystem to be run in a Try, together with the handlers of its requests. Its rules are checked
// at its end. If it fails or panics, it alone is undone: the tick goes on, and the failure is counted in [Stats] and
// logged to the world's logger.
func (s Subsystem) Isolated() Subsystem {
	return s.scheduled("Isolated", func(p *part) error {
		p.isolated = true
		return nil
	})
}

func (s Subsystem) scheduled(method string, change func(*part) error) Subsystem {
	return s.amended(func(_ *store.World, p *part) error {
		if p.run == nil {
			return misuse("%s is for a subsystem that has a turn in the tick; a handler or a command runs when it is called", method)
		}
		return change(p)
	})
}

// takeTurn runs a subsystem and its requests, if it is due.
func (s *step) takeTurn(p *part) error {
	if p.every > 1 && s.number%p.every != 0 {
		return nil
	}
	s.switchTo(p)
	if !p.isolated {
		return s.runSubsystem(p)
	}
	err := s.attempt(func() error { return s.runSubsystem(p) })
	if err == nil {
		return nil
	}
	// An interruption is not the game's doing, so a tick that went on without the subsystem could not be replayed.
	if s.tx.Context().Err() != nil {
		return err
	}
	if s.current != p {
		err = inSubsystem(s.current.name, err)
	}
	s.turns[p.index].failure = err
	return nil
}

func (s *step) runSubsystem(p *part) error {
	if err := s.runIfWanted(p); err != nil {
		return err
	}
	door.Open(s.tx).Clamp()
	if s.served == len(s.letters) {
		return nil
	}
	if err := s.serveRequests(); err != nil {
		return err
	}
	door.Open(s.tx).Clamp()
	return nil
}

func (s *step) runIfWanted(p *part) error {
	t := &s.ticks[p.index]
	if p.every > 1 {
		t.DT = float64(p.every) / s.loop.options.Rate
		door.Open(s.tx).SetDT(t.DT)
		defer door.Open(s.tx).SetDT(s.dt())
	}
	for _, holds := range p.when {
		wanted, err := holds(t)
		if err != nil || !wanted {
			return s.outcome(err)
		}
	}
	return s.outcome(p.run(t))
}
