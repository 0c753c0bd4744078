package loader

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A Game is a folder of files, read and checked.
type Game struct {
	Schema     *schema.Schema // the components and the templates
	Warnings   []Fault
	Subsystems []Script // subsystems/*.sql, in name order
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
	Path string // within the game's folder
	Text string
}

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
	Progress Progress
}

// Load reads a game's folder. If its files have faults, the error is a [Faults] with all of them. Only [Check] looks
// into the SQL.
func Load(fsys fs.FS) (*Game, error) { return LoadWith(fsys, LoadOptions{}) }

// LoadWith is [Load] with options.
func LoadWith(fsys fs.FS, o LoadOptions) (*Game, error) {
	var r source.Report
	g, err := load(fsys, o.Progress, &r)
	if err != nil {
		return nil, err
	}
	if r.Failed() {
		return nil, listed(&r)
	}
	g.Warnings = listed(&r)
	return g, nil
}

// load returns what is sound of a game, or an error if the folder is not one at all.
func load(fsys fs.FS, progress Progress, r *source.Report) (*Game, error) {
	if _, err := fs.ReadDir(fsys, "."); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("cannot read the game's folder: %w", err)
	}
	files := gameFiles(fsys, r)
	if len(files) == 0 && r.Len() == 0 {
		return nil, ErrNoGame
	}
	if len(files) == 0 {
		r.FailFile(source.Place{Path: "."}, ErrNoGame)
	}
	c := readDeclarations(files, r)
	g := &Game{
		Schema:     c.schema,
		Subsystems: readScripts(files[subsystemFile], r),
		Migrations: migrationsFolder(fsys),
		setup:      readScripts(files[setupFile], r),
		objects:    readObjects(files[objectsFile], nil, c, progress, r),
		settings:   readSettings(files[settingsFile], r),
	}
	g.Seed = g.settings.seed
	g.Colour = g.settings.checkColour(c, r)
	for _, ref := range g.objects.outward {
		g.objects.failRef(ref, "", r)
	}
	if r.Failed() {
		noteEmpty(slices.Concat(files[componentsFile], files[templateFile]), r)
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

var declaredName = regexp.MustCompile(`name:\s*["']?([\pL\pN\pM_]+)`)

func readDeclarations(files map[role][]source.File, r *source.Report) *catalog {
	excused := map[string]bool{}
	var declarations []*declaration
	for _, file := range files[componentsFile] {
		found, parsed := readItems(file, r, readComponent)
		declarations = append(declarations, found...)
		if !parsed {
			data, _ := file.Bytes()
			for _, match := range declaredName.FindAllSubmatch(data, -1) {
				excused[ident.Fold(string(match[1]))] = true
			}
		}
	}
	for _, d := range declarations {
		delete(excused, ident.Fold(d.Name))
		for _, field := range d.untyped {
			excused[fieldKey(d.Name, field)] = true
		}
	}
	var drafts []*draft
	for _, file := range files[templateFile] {
		found, parsed := readItems(file, r, readTemplate)
		drafts = append(drafts, found...)
		if !parsed {
			excused[templateKey(stem(file.Path))] = true
		}
	}
	if r.Full() {
		return declare(nil, excused, r)
	}
	declarations = withoutDuplicates(declarations, r)
	inferFields(declarations, drafts, excused, r)
	c := declare(declarations, excused, r)
	c.addTemplates(drafts, r)
	return c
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
			scripts = append(scripts, Script{Name: stem(file.Path), Path: file.Path, Text: text})
		}
	}
	return scripts
}
