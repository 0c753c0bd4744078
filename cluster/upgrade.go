package cluster

import (
	"cmp"
	"context"
	"errors"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// changesHistory reports whether this process would keep another history than the zone does.
func (l *leader) changesHistory() (bool, error) {
	o := l.Store
	t, err := l.world.Timeline()
	if o.History == store.NoHistory || o.History == 0 && t.History == 0 {
		return t.History > 0, err
	}
	same := cmp.Or(o.History, t.History) == t.History && cmp.Or(o.HistoryBytes, t.MaxSavedBytes) == t.MaxSavedBytes &&
		cmp.Or(o.SampleEvery, t.SampleEvery) == t.SampleEvery
	return !same, err
}

// upgrade opens a standby's file again, with all of this process's options.
func (l *leader) upgrade(ctx context.Context, s *standby) error {
	var crossings []Crossing
	err := l.world.View(func(tx *store.Tx) error {
		crossings = Outbox(tx)
		return nil
	})
	if err == nil && len(crossings) > 0 && s.upgrade.Needed() {
		return sentinel.Errorf(ErrSchema, "it cannot be upgraded while entities are on their way to the zone %s; "+
			"run the old schema until they have arrived", crossings[0].Zone)
	}
	if err == nil && len(s.upgrade.Pending) > 0 {
		// A migration gives what it inserts the handles above all that the world has, which only a new range makes ours.
		err = errors.Join(door.Open(l.world).Promote(), l.renewHandles(ctx))
	}
	if err := errors.Join(err, l.world.Close()); err != nil {
		return err
	}
	o := l.Store
	o.From = ""
	l.world, err = store.Open(l.Path, o)
	return err
}
