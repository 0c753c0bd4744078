package console

import (
	"errors"
	"strings"

	"github.com/ecsql/ecsql/store"
)

// A restoration is what a step of [Restore] puts back.
type restoration struct {
	handle store.Handle
	past   *store.Snapshot
}

// Prepare does the slow part of a step that needs no transaction, so that no other writer waits for it: it reads the past
// for a restore. Call it before the step's transaction, and release after that.
func (s *Step) Prepare(w *store.World) (release func(), err error) {
	if s.Action != Restore {
		return func() {}, nil
	}
	words := strings.Fields(s.Text)
	if len(words) < 2 {
		return nil, errors.New("usage: .restore HANDLE TICK|TIME")
	}
	handle, err := ParseHandle(words[0])
	if err != nil {
		return nil, err
	}
	moment, err := store.ParseMoment(strings.Trim(strings.Join(words[1:], " "), `'"`))
	if err != nil {
		return nil, err
	}
	past, err := w.At(moment)
	if err != nil {
		return nil, err
	}
	s.restoration = restoration{handle, past}
	return past.Close, nil
}

func (r restoration) apply(tx *store.Tx) (Outcome, error) {
	if err := tx.Restore(r.past, r.handle); err != nil {
		return Outcome{}, err
	}
	return Outcome{Restored: r.handle, Tick: r.past.Counters().Tick}, nil
}

// Labelled returns fn with its writes put down to the shell, in the world's history.
func Labelled(fn func(*store.Tx) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		return tx.TryAs(store.Cause{Name: "shell"}, fn)
	}
}
