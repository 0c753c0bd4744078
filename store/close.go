package store

import (
	"context"
	"errors"
	"fmt"
)

// Close waits for a running Update, saves what is not yet saved, and leaves the file's tables exact, so that other tools
// may read and edit them. The world is closed even if that fails. A second Close does nothing.
func (w *World) Close() error {
	if err := w.takeTurn(context.Background()); errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.release(); err != nil {
		return fmt.Errorf("closing %s: %w", w.path, err)
	}
	return nil
}

// release lets go of whatever Open has taken.
func (w *World) release() error {
	w.closed.Store(true)
	errs := []error{w.saver.close()}
	if w.sql != nil {
		errs = append(errs, w.sql.Close())
	}
	if w.source != nil {
		errs = append(errs, w.source.Close())
	}
	if w.lock != nil {
		errs = append(errs, w.lock.Release())
	}
	return errors.Join(errs...)
}
