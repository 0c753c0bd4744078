package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Refresh moves a read-only world to the newest tick in its file, and observers and entity sets get the difference.
// Beside a running game with a history and no unloaded entities it applies what changed, and otherwise it loads the file
// again. For a world that can write, and one opened with [Options.At], it does nothing.
func (w *World) Refresh() error {
	if !w.options.ReadOnly || !w.options.At.IsZero() {
		return nil
	}
	defer w.events.deliver()
	if err := w.takeTurn(context.Background()); err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.refresh(); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	return nil
}

func (w *World) refresh() error {
	if w.source.Replaced() {
		if err := w.source.reopen(w.path); err != nil {
			return err
		}
	}
	outdated, err := w.source.outdated()
	if err != nil || !outdated {
		return err
	}
	before := w.image.World.Latest()
	defer before.Release()
	epoch := w.Epoch()
	wentBack, err := w.advance(before)
	if errors.Is(err, history.ErrNoTrail) {
		wentBack, err = w.reload(before)
	}
	if err != nil {
		return err
	}
	if wentBack {
		w.renewEpoch()
	}
	w.announce(before, epoch, &account{cause: Cause{Kind: ByUpdate}, endsEpoch: wentBack})
	return nil
}

// advance follows the file's history. That has all that changed only while the same run of the game has held the file,
// since other tools may edit it in between. Unloaded entities are read from the file as it is, which no step starts from.
func (w *World) advance(before *state.Version) (wentBack bool, err error) {
	src := w.source
	if !w.hasHistory() || src.found == nil || src.bench != nil || before.HasUnloaded() {
		return false, history.ErrNoTrail
	}
	stamp, err := src.Stamp()
	if err != nil {
		return false, err
	}
	if !lock.Held(src.Path) {
		return false, history.ErrNoTrail
	}
	readers := src.readers.Load()
	readers.Hold(0)
	readers.Renew()
	d := w.image.World.Begin()
	var moved history.Moved
	err = w.historyFile().Use(func(db *history.DB) (err error) {
		moved, err = db.Advance(context.Background(), d, w.tail)
		return err
	})
	if err == nil {
		err = checkRules(d, false)
	}
	if err != nil { // Loading works where the history does not, and else says best what is wrong.
		return false, history.ErrNoTrail
	}
	d.Publish().Release()
	w.tail = moved.Tail
	src.stamp = stamp
	return moved.Rewound, nil
}

// reload reads the whole file again, and reports whether what it holds is known not to follow from what it held.
func (w *World) reload(before *state.Version) (wentBack bool, err error) {
	replaced := w.source.found == nil
	session := w.tail.Session
	if err := w.reread(); err != nil {
		return false, err
	}
	if err := w.findHistory(); err != nil {
		w.options.logger().Warn("the file's history cannot be read", "path", w.path, "error", err)
	}
	after := w.image.World.Latest()
	defer after.Release()
	lower := after.Version <= before.Version || after.Tick < before.Tick || after.NextHandle < before.NextHandle
	return replaced || lower || w.tail.Session != session, nil
}
