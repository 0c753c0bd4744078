package loader

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A Game is a folder of files, read and checked.
type Game struct {
	gameDoor

	Schema     *schema.Schema // the components and the templates
	Warnings   []Fault
	Subsystems []Script // subsystems/*.sql, in name order, with those of the mods among them
	Migrations fs.FS    // the folder migrations; nil if there is none
	Seed       *int64   // from ecsql.yaml; if nil, Populate leaves the world's seed alone
	Colour     string   // from ecsql.yaml: the component.field that first colours the explorer's map, or ""
	Progress   Progress // is told how far Populate has come

	settings settings
	objects  *objectSet
	setup    []Script
}

// A Script is a file of SQL.
type Script struct {
	Name string // of the file, without its folder and extension
	Path string // within its folder
	Text string
	Mod  string // whose folder it is in; empty for the game's own
}

func (s Script) place() source.Place { return source.Place{Mod: s.Mod, Path: s.Path} }

// Progress is told now and then how far a long step has come. It may be nil.
type Progress func(step string, done, total int64)

func (p Progress) report(step string, done, total int64) {
	if p != nil && total > 0 {
		p(step, done, total)
	}
}

// ErrNoGame is returned for a folder without a single file that a game would have.
var ErrNoGame = errors.New("the folder has no .components, .template or .gameobjects files")

// LoadOptions are those of [LoadWith].
type LoadOptions struct {
	loadDoor
	// Mods add their files to the game's, in order.
	Mods []Mod
	// Components are those that the game declares in Go, with [schema.Of], for its templates and objects to use. One that
	// a file declares too gives only the types of its fields of type go. If Components is nil, they are those that the
	// newest migration says were declared in Go; an empty list says that there are none.
	Components []schema.Component
	Progress   Progress

	stored      *schema.Schema
	skipObjects bool
}

// Load reads a game's folder. If its files have faults, the error is a [Faults] with all of them. Only [Check] looks
// into the SQL.
func Load(fsys fs.FS) (*Game, error) { return LoadWith(fsys, LoadOptions{}) }

// LoadWith is [Load] with options.
func LoadWith(fsys fs.FS, o LoadOptions) (*Game, error) {
	g, r, err := load(fsys, o)
	if err != nil {
		return nil, err
	}
	if r.Failed() {
		return nil, listed(r)
	}
	g.Warnings = listed(r)
	return g, nil
}

// load returns what is sound of a game with the faults of the rest, or an error if the folder is not a game at all.
func load(fsys fs.FS, o LoadOptions) (g *Game, r *source.Report, err error) {
	r = source.Collect(func(r *source.Report) { g, err = readGame(fsys, o, r) })
	return g, r, err
}

func readGame(fsys fs.FS, o LoadOptions, r *source.Report) (*Game, error) {
	folders, err := layers(fsys, o.Mods)
	if err != nil {
		return nil, err
	}
	files := sortFiles(folders[0], r)
	if len(files) == 0 && r.Len() == 0 {
		return nil, ErrNoGame
	}
	if len(files) == 0 {
		r.FailFile(source.Place{Path: "."}, ErrNoGame)
	}
	for _, mod := range o.Mods {
		files.addMod(mod, r)
	}
	if o.skipObjects {
		delete(files, objectsFile)
	}
	g := &Game{
		Subsystems: mergeSubsystems(readScripts(files[subsystemFile], r), r),
		Migrations: migrationsFolder(fsys),
		setup:      readScripts(files[setupFile], r),
		settings:   readSettings(files[settingsFile], r),
	}
	mods := slices.Concat(g.settings.mods, loadedMods(o.Mods))
	c := readDeclarations(files, mods, goComponents{given: o.Components, migrations: g.Migrations, stored: o.stored}, r)
	g.Schema = c.schema
	g.Seed = g.settings.seed
	g.Colour = g.settings.checkColour(c, r)
	g.objects = &objectSet{catalog: c, files: files[objectsFile], stream: newStream()}
	g.objects.read(o.Progress, r)
	for _, ref := range g.objects.outward {
		g.objects.failRef(ref, "", r)
	}
	if r.Failed() {
		noteEmpty(slices.Concat(files[componentsFile], files[templateFile], files[sheetFile]), r)
	}
	return g, nil
}

// noteEmpty points out empty files, which are fine by themselves but may be why something is not declared.
func noteEmpty(files []source.File, r *source.Report) {
	for _, file := range files {
		if data, err := file.Bytes(); err == nil && len(bytes.TrimSpace(data)) == 0 {
			r.Warn(file.Place(), "this file is empty, so it declares nothing")
		}
	}
}

// readItems returns what read makes of each item of each document, and whether the file could be parsed.
func readItems[T any](file source.File, r *source.Report, read func(*yamltext.File, *yamltext.Node) *T) (found []*T, parsed bool) {
	parsed = yamltext.Read(file, r, func(f *yamltext.File, root *yamltext.Node) {
		for _, item := range yamltext.Items(root) {
			if r.Full() {
				return
			}
			if one := read(f, item); one != nil {
				found = append(found, one)
			}
		}
	})
	return found, parsed
}

func readScripts(files []source.File, r *source.Report) (scripts []Script) {
	for _, file := range files {
		if text, ok := file.SQL(r); ok {
			scripts = append(scripts, Script{Name: stem(file.Path), Path: file.Path, Text: text, Mod: file.Mod})
		}
	}
	return scripts
}
