package store

import (
	"context"
	"fmt"

	"github.com/ecsql/ecsql/store/internal/file"
)

// Refresh moves a read-only world to the newest tick in its file. If there is a newer one it reads the whole file again,
// and observers and entity sets get the difference. For any other world it does nothing.
func (w *World) Refresh() error {
	if !w.options.ReadOnly {
		return nil
	}
	defer w.events.deliver()
	if err := w.takeTurn(context.Background()); err != nil {
		return err
	}
	defer w.turn.leave()
	if err := w.reload(); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	return nil
}

func (w *World) reload() error {
	if w.source.Replaced() {
		f, err := file.Open(w.path, true)
		if err != nil {
			return err
		}
		_ = w.source.Close() // It was only read.
		w.source = &source{File: f}
	}
	if outdated, err := w.source.outdated(); err != nil || !outdated {
		return err
	}
	before := w.image.World.Latest()
	defer before.Release()
	if err := w.reread(); err != nil {
		return err
	}
	w.events.add(w, before)
	return nil
}
