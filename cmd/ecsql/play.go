package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/watch"
)

// play runs the game's ticks on an open world, and prints their summary.
func (r *run) play(ctx context.Context, w *store.World) (err error) {
	var watcher *watch.Watcher
	onError := func(err error) error {
		if watcher == nil {
			return withRemedies(err)
		}
		return watcher.OnError(withRemedies(err))
	}
	loop, err := r.folder.newLoop(w, r.game.Subsystems, subsystems.Options{Rate: r.rate, OnError: onError})
	if err != nil {
		return err
	}
	if len(r.game.Subsystems) == 0 {
		fmt.Fprintf(os.Stderr, "warning: %s has no subsystems/*.sql, so its ticks change nothing\n", r.folder.dir)
	}
	if err := r.printHistory(w); err != nil {
		return err
	}
	if r.paused {
		loop.Pause()
		fmt.Fprintln(os.Stderr, "paused until the explorer steps or resumes")
	}
	if r.watch {
		watcher, err = r.startWatching(loop)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, watcher.Close()) }()
	}
	if r.serve {
		r.explorer.colour = cmp.Or(r.explorer.colour, r.game.Colour)
		server, listenErr := r.explorer.listen(r.db, w, loop)
		if listenErr != nil {
			return listenErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
	}

	before := w.Stats()
	start := time.Now()
	if r.given("ticks") {
		err = flatOut(ctx, loop, r.ticks, onError)
	} else {
		fmt.Fprintf(os.Stderr, "running at %v ticks a second until Ctrl-C\n", r.rate)
		err = loop.Run(ctx)
	}
	if err != nil && loop.Stats().Ticks == 0 {
		return err
	}
	return errors.Join(err, r.printSummary(before, loop, time.Since(start)))
}

func (r *run) startWatching(loop *subsystems.Loop) (*watch.Watcher, error) {
	options, err := r.folder.loadOptions()
	if err != nil {
		return nil, err
	}
	watcher, err := watch.Start(loop, r.game, r.folder.dir, watch.Options{Load: options, ModFolders: r.folder.folders().Mods, Rebalance: r.rebalance})
	if err == nil {
		fmt.Fprintf(os.Stderr, "watching %s for saved subsystems and templates\n", r.folder.dir)
	}
	return watcher, err
}

// flatOut steps until the loop has run so many ticks, those that the explorer stepped included. It treats onError as
// the loop's Run does.
func flatOut(ctx context.Context, loop *subsystems.Loop, ticks int64, onError func(error) error) error {
	defer loop.Stop()
	bar := newProgress()
	defer bar.clear()
	for done := int64(0); done < ticks; {
		bar.report("ticks", done, ticks)
		if ctx.Err() != nil {
			return fmt.Errorf("stopped after %d of %s", done, output.Count(ticks, "tick", "ticks"))
		}
		if loop.Paused() {
			time.Sleep(20 * time.Millisecond)
			done = loop.Stats().Ticks
			continue
		}
		err := loop.StepContext(ctx)
		if err == nil {
			done++
		} else if ctx.Err() == nil {
			bar.clear()
			if err := onError(err); err != nil {
				return err
			}
		}
	}
	return nil
}
