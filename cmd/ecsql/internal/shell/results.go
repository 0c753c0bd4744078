package shell

import "github.com/ecsql/ecsql/internal/console"

// results hand what a game answers to each job's display in turn.
type results struct {
	jobs   []job // those that are not done
	writes []written
}

// A written is the outcome of a write, which is true only if its transaction succeeds.
type written struct {
	display *display
	outcome console.Outcome
}

func (r *results) showWrites() error {
	for _, w := range r.writes {
		if err := w.display.Done(w.outcome); err != nil {
			return err
		}
	}
	return nil
}

func (r *results) display() *display {
	if len(r.jobs) == 0 {
		return nil
	}
	return r.jobs[0].display
}

func (r *results) Start(columns []string) error {
	if d := r.display(); d != nil {
		return d.Start(columns)
	}
	return nil
}

func (r *results) Row(values []any) error {
	if d := r.display(); d != nil {
		return d.Row(values)
	}
	return nil
}

func (r *results) Done(outcome console.Outcome) error {
	d := r.display()
	r.jobs = r.jobs[min(1, len(r.jobs)):]
	switch {
	case d == nil:
		return nil
	case d.step.Writes():
		r.writes = append(r.writes, written{d, outcome})
		return nil
	}
	return d.Done(outcome)
}

func (r *results) abandon() {
	if d := r.display(); d != nil {
		d.abandon()
	}
}
