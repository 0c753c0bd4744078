package loader

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

// ExportOptions say what [Export] writes.
type ExportOptions struct {
	Where    store.Condition // the zero value is every entity; any other sees only the loaded ones
	Progress Progress
}

// Exported says what [Export] wrote.
type Exported struct {
	Entities, Files int
	// Warnings name all that keeps the folder from building into the same world: views, lookup tables and applied
	// migrations, which it does not hold; refs to entities that Where left out; a zone's outbox; and game files that were
	// there before.
	Warnings []Fault
}

const (
	objectsPerFile    = 1000
	objectFileBytes   = 32 << 20 // beyond which a node continues in another file
	unloadedFileBytes = 8 << 20
	componentsName    = "world.components"
	templatesFolder   = "templates"
	objectsFolder     = "objects"
	unloadedName      = "unloaded"
	unplacedName      = "unplaced"
)

// Export writes the world as tx sees it into dir, as a game's folder that builds into a world with the same digest.
// The same world gives the same bytes.
//
// It replaces an earlier export in dir and touches no other file. If one is in its way, the error wraps
// [io/fs.ErrExist]. Nothing in dir changes until all is written, but undoing tx does not undo the export.
func Export(tx *store.Tx, dir string, o ExportOptions) (Exported, error) {
	handles := slices.Sorted(tx.Entities(o.Where))
	if err := tx.Err(); err != nil {
		return Exported{}, err
	}
	out, err := newStaging(dir)
	if err != nil {
		return Exported{}, err
	}
	defer out.discard()
	e := exporter{differ: newDiffer(tx, handles, o.Where == store.Condition{}), out: out, progress: o.Progress}
	// The unloaded go first: beside a running game, they can be had as of tx only for a few seconds after it was read.
	for _, step := range []func() error{e.unloaded, e.declarations, e.templates, e.objects, e.settings, e.warnOfExtras, tx.Err, out.publish} {
		if err := step(); err != nil {
			return Exported{}, err
		}
	}
	e.warnOfRefs()
	e.warnOfStrangers()
	e.warnOfCrossings()
	return Exported{Entities: e.done, Files: len(out.names), Warnings: listed(&e.Report)}, nil
}

type exporter struct {
	*differ
	source.Report
	out      *staging
	progress Progress

	done, unloadedDone int // entities that have been written
}

func (e *exporter) declarations() error {
	var text bytes.Buffer
	for _, k := range e.kinds {
		start := text.Len()
		printComponent(&text, k)
		if text.Len()-start > yamltext.MaxItemBytes {
			return tooLarge("component " + k.Name)
		}
	}
	return e.out.write(componentsName, text.Bytes())
}

func (e *exporter) settings() error {
	return e.out.write(settingsName, printSettings(e.tx, len(e.outward) > 0))
}

func (e *exporter) templates() error {
	twins := map[string]int{}
	for _, t := range e.schema.Templates() {
		var text bytes.Buffer
		e.printTemplate(&text, t)
		if text.Len() > yamltext.MaxItemBytes {
			return tooLarge(fmt.Sprintf("template %q", t.Name))
		}
		// Names that some file systems cannot tell apart go into folders of their own.
		folder := templatesFolder
		twins[foldPath(t.Name)]++
		if twins[foldPath(t.Name)] > 1 {
			folder = fmt.Sprintf("%s/%d", folder, twins[foldPath(t.Name)])
		}
		if err := e.out.write(folder+"/"+t.Name+".template", text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func tooLarge(what string) error {
	return fmt.Errorf("%s cannot be exported: its text would not load within the limit of %d MiB", what, yamltext.MaxPieceBytes>>20)
}

// objects builds a tree of its own, so that the files do not depend on how the world's is tuned.
func (e *exporter) objects() error {
	position, err := store.Bind[store.Position](e.tx.World())
	if err != nil {
		return err
	}
	var (
		points   []spatial.Point
		unplaced []schema.Handle
		saved    = e.kind("position").Storage != schema.Transient
	)
	for _, h := range e.handles {
		if at, ok := position.Get(e.tx, h); ok && saved {
			points = append(points, spatial.Point{X: at.X, Y: at.Y, ID: int64(h)})
		} else {
			unplaced = append(unplaced, h)
		}
	}
	tree, err := spatial.New(points, spatial.Options{Capacity: objectsPerFile})
	if err == nil {
		err = e.node(tree.Root())
	}
	if err == nil && (len(unplaced) > 0 || len(points) == 0) { // An export of nothing must still import.
		err = e.objectFile(unplacedName, unplaced)
	}
	return err
}

func (e *exporter) node(n spatial.Node) error {
	if quarters, split := n.Children(); split {
		for _, quarter := range quarters {
			if err := e.node(quarter); err != nil {
				return err
			}
		}
		return nil
	}
	if n.Len() == 0 {
		return nil
	}
	handles := make([]schema.Handle, 0, n.Len())
	for point := range n.All(nil) {
		handles = append(handles, schema.Handle(point.ID))
	}
	slices.Sort(handles)
	return e.objectFile(n.Path(), handles)
}

func (e *exporter) objectFile(stem string, handles []schema.Handle) error {
	out := objectWriter{out: e.out, limit: objectFileBytes, name: func(n int) string {
		if n == 1 {
			return stem
		}
		return fmt.Sprintf("%s-%d", stem, n)
	}}
	for _, h := range handles {
		if err := e.object(&out, e.tx.Entity(h), residence.Loaded); err != nil {
			return err
		}
		if loaded := e.done - e.unloadedDone; loaded%1024 == 0 || loaded == len(e.handles) {
			e.progress.report("writing objects", int64(loaded), int64(len(e.handles)))
		}
	}
	return out.flush()
}

// unloaded writes the unloaded entities as they come from the file. Their files sort in the order of their handles.
func (e *exporter) unloaded() error {
	out := objectWriter{out: e.out, limit: unloadedFileBytes, name: func(n int) string { return fmt.Sprintf("%s-%05d", unloadedName, n) }}
	for entity := range e.tx.UnloadedEntities() {
		if !e.whole {
			e.Warn(source.Place{Path: objectsFolder}, "the export leaves out the unloaded entities, since a condition sees only loaded ones")
			break
		}
		if err := e.object(&out, entity, door.Open(entity).Residence()); err != nil {
			return err
		}
		if e.done%1024 == 0 {
			e.progress.report("writing unloaded objects", int64(entity.Handle()), int64(e.tx.Counters().NextHandle))
		}
	}
	e.unloadedDone = e.done
	if out.text.Len() == 0 {
		return nil
	}
	return out.flush()
}

// An objectWriter writes the objects of one name, to as many files as their size takes.
type objectWriter struct {
	out   *staging
	name  func(n int) string // of the nth file, from 1
	limit int
	text  bytes.Buffer
	files int
}

func (w *objectWriter) makeRoom() error {
	if w.text.Len() < w.limit {
		return nil
	}
	return w.flush()
}

func (w *objectWriter) flush() error {
	w.files++
	defer w.text.Reset()
	return w.out.write(objectsFolder+"/"+w.name(w.files)+".gameobjects", w.text.Bytes())
}

func (e *exporter) object(out *objectWriter, entity store.Entity, where residence.Kind) error {
	recipe, err := e.recipe(entity.Template())
	if err == nil {
		err = out.makeRoom()
	}
	if err != nil {
		return err
	}
	start := out.text.Len()
	printObject(&out.text, entity.Handle(), recipe, where, e.difference(entity, recipe, where))
	if out.text.Len()-start > yamltext.MaxItemBytes {
		return tooLarge(fmt.Sprintf("entity %d", entity.Handle()))
	}
	e.done++
	return e.tx.Context().Err()
}
