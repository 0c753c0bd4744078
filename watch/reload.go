package watch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// reload reads the files, brings the game up to them, and reports on that.
func (w *Watcher) reload() {
	game, err := loader.LoadWith(os.DirFS(w.dirs.Game), w.options.Load)
	w.mu.Lock()
	defer w.mu.Unlock()
	var r Reload
	if err == nil {
		r, err = w.adopt(game)
	}
	if errors.Is(err, store.ErrClosed) {
		return
	}
	r.Err = w.placed(err)
	changed := len(r.Subsystems)+len(r.Templates) > 0
	switch {
	case w.state == stalled && changed:
		w.state = sound
		r.Resumed = true
		defer w.loop.Resume()
	case w.state == stalled && w.loop.Paused():
		r.Paused = true
	case err != nil:
		w.state = faulty
	case w.state == faulty:
		w.state = sound
		changed = true // The user wants to hear that the fault is gone.
	}
	if changed || err != nil || len(r.Warnings) > 0 {
		w.options.Report(r)
	}
}

// adopt gives the world a game's templates, and the loop its SQL.
func (w *Watcher) adopt(game *loader.Game) (r Reload, err error) {
	if names := changedComponents(w.running.Schema, game.Schema); len(names) > 0 {
		return r, fmt.Errorf("the declaration of %s has changed, which %w", strings.Join(names, ", "), ErrRestart)
	}
	scripts := changedScripts(w.scripts, game.Subsystems)
	if len(scripts) > 0 {
		// A loop that never runs finds the faults of the SQL before the templates are touched.
		trial := subsystems.NewLoop(w.loop.World(), subsystems.Options{})
		if err := trial.Add(w.subsystemsOf(game.Subsystems)...); err != nil {
			return r, err
		}
	}

	// The templates go first, since new SQL may spawn from a new one.
	if templates := changedTemplates(w.running.Schema, game.Schema); len(templates) > 0 {
		r.Rebalanced, err = w.setTemplates(game.Schema.Templates())
		if err != nil {
			return r, fmt.Errorf("cannot change the templates %s: %w", strings.Join(templates, ", "), err)
		}
		r.Templates = templates
	}
	r.Warnings = w.dirs.Place(newWarnings(w.running.Warnings, game.Warnings))
	w.running = game

	if len(scripts) > 0 {
		if err := w.setScripts(game.Subsystems); err != nil {
			return r, err
		}
		r.Subsystems = scripts
	}
	return r, nil
}

func (w *Watcher) setTemplates(templates []schema.Template) (rebalanced int, err error) {
	change := func(tx *store.Tx) error {
		old := tx.Schema()
		tx.SetTemplates(templates...)
		if w.options.Rebalance {
			rebalanced = tx.Rebalance(old)
		}
		return nil
	}
	err = w.loop.World().Update(func(tx *store.Tx) error {
		return tx.TryAs(store.Cause{Name: "reload"}, change)
	})
	if err != nil {
		return 0, err
	}
	return rebalanced, nil
}

func (w *Watcher) setScripts(scripts []loader.Script) error {
	var old []string
	for _, s := range w.scripts {
		old = append(old, s.Name)
	}
	if err := door.Open(w.loop).ReplaceGroup(old, w.subsystemsOf(scripts)...); err != nil {
		return err
	}
	w.previous, w.scripts = w.scripts, scripts
	w.canUndo = true
	return nil
}

func (w *Watcher) subsystemsOf(scripts []loader.Script) []subsystems.Subsystem {
	all := make([]subsystems.Subsystem, len(scripts))
	for i, s := range scripts {
		all[i] = w.options.Subsystem(s)
	}
	return all
}

// OnError fits [subsystems.Options.OnError], and keeps a game going whose tick a subsystem has failed. If the last
// reload of SQL changed that subsystem, it is undone. Otherwise the loop is paused until a reload changes something.
// Either is reported. Any other error is returned as it is, which ends the loop's Run.
func (w *Watcher) OnError(err error) error {
	failed, ok := errors.AsType[*subsystems.TickError](err)
	if !ok || len(failed.Subsystems) == 0 {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.undo(failed.Subsystems) {
		w.state = faulty
		w.options.Report(Reload{Err: err})
		return nil
	}
	w.loop.Pause()
	w.state = stalled
	w.options.Report(Reload{Err: err, Paused: true})
	return nil
}

// undo takes back the last reload of SQL if that changed one of the suspects, and reports whether it did.
func (w *Watcher) undo(suspects []string) bool {
	reloaded := changedScripts(w.previous, w.scripts)
	if !w.canUndo || !slices.ContainsFunc(suspects, func(name string) bool { return slices.Contains(reloaded, name) }) {
		return false
	}
	err := w.setScripts(w.previous)
	w.canUndo = false
	return err == nil
}

// placed gives the loader's faults paths that lead to their files.
func (w *Watcher) placed(err error) error {
	if faults, ok := errors.AsType[loader.Faults](err); ok {
		return loader.Faults(w.dirs.Place(faults))
	}
	return err
}
