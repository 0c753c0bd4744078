package loader

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// CheckOptions are those of [Check].
type CheckOptions struct {
	checkDoor
	// Loop, if set, says whether these subsystems can be in one loop on w. It is how the command has package subsystems
	// check their names and what they own. Check adds one at a time, and blames the last.
	Loop     func(w *store.World, subsystems []Script) error
	Progress Progress

	// These are as in [LoadOptions].
	Mods       []Mod
	Components []schema.Component

	stored *schema.Schema
}

// Check returns every fault and warning of a game's folder, in the order of their places. Beyond what [Load] does, it
// replays the migrations, prepares each statement of SQL, and builds the world in memory. The error is for a folder
// that is no game at all.
func Check(fsys fs.FS, o CheckOptions) ([]Fault, error) {
	g, r, err := load(fsys, LoadOptions{Mods: o.Mods, Components: o.Components, Progress: o.Progress, stored: o.stored})
	if err != nil {
		return nil, err
	}
	g.Progress = o.Progress
	if name := g.goMigration(); name != "" {
		r.Warn(source.Place{Path: path.Join(migrationsName, name)}, "only the game's own program can run this, so no SQL was checked")
		return listed(r), nil
	}
	g.checkSQL(o, r)
	if !r.Failed() {
		g.checkBuild(r)
	}
	return listed(r), nil
}

// goMigration returns the name of a migration in Go, or "".
func (g *Game) goMigration() string {
	if g.Migrations == nil {
		return ""
	}
	names, _ := fs.Glob(g.Migrations, "*.go")
	for _, name := range names {
		if _, err := goose.NumericComponent(name); err == nil && !strings.HasSuffix(name, "_test.go") {
			return name
		}
	}
	return ""
}

// An sqlChecker prepares a game's SQL in an empty world.
type sqlChecker struct {
	*catalog
	*source.Report
	world   *store.World
	missing map[string]bool // folded names of the tables that a fault has taken out, or taken a field from
}

func (g *Game) checkSQL(o CheckOptions, r *source.Report) {
	c := sqlChecker{catalog: g.objects.catalog, Report: r, missing: map[string]bool{}}
	for key := range c.excused {
		component, _, _ := strings.Cut(key, ".")
		c.missing[component] = true
	}
	if g.Migrations != nil && c.whole() { // They cannot be compared with a part of the declarations.
		c.open(migrationsName, store.Options{Schema: g.Schema, Migrations: g.Migrations})
	}
	if c.world == nil {
		c.excuseCreated(g.Migrations)
		c.open(".", store.Options{Schema: g.Schema})
	}
	if c.world == nil {
		return
	}
	defer c.world.Close()
	for _, script := range g.setup {
		c.prepare(script, true)
	}
	var sound []Script
	for _, script := range g.Subsystems {
		if !c.prepare(script, false) || o.Loop == nil || !c.whole() {
			continue
		}
		if err := o.Loop(c.world, append(sound, script)); err != nil {
			script.fault(err).addTo(r)
		} else {
			sound = append(sound, script)
		}
	}
}

func (c *sqlChecker) open(blame string, o store.Options) {
	var err error
	c.world, err = store.Open(store.Memory, o)
	if err != nil {
		failAll(c.Report, source.Place{Path: blame}, withoutPath(err))
	}
}

func failAll(r *source.Report, at source.Place, joined error) {
	for _, err := range unjoin(joined) {
		r.FailWith(at, err, "%v", err)
	}
}

// prepare reports whether all the statements of a script prepare. Setup may use random() and the clock.
func (c *sqlChecker) prepare(script Script, setup bool) (sound bool) {
	sound = true
	for _, statement := range sqltext.Split(script.Text) {
		_, err := c.world.Prepare(script.Path, statement.Text)
		sound = sound && err == nil
		switch {
		case err == nil, setup && errors.Is(err, store.ErrUnsteady):
		case c.excuses(statement.Text):
		default:
			f := script.fault(err)
			f.Line, f.Column = sqltext.PlaceWithin(script.Text, statement.Offset, f.Line, f.Column)
			f.addTo(c.Report)
		}
	}
	return sound
}

// excuseCreated notes the views and tables that migrations would have made, had they been replayed.
func (c *sqlChecker) excuseCreated(migrations fs.FS) {
	if migrations == nil {
		return
	}
	for _, name := range listFiles(migrations, ".", &source.Report{}) {
		text, _ := source.File{FS: migrations, Path: name}.Text(&source.Report{})
		named := false
		for word := range sqltext.Tokens(text) {
			switch {
			case word.Is("VIEW"), word.Is("TABLE"):
				named = true
			case word.Is("IF"), word.Is("NOT"), word.Is("EXISTS"):
			case named:
				named = false
				if c.kind(foldedName(word)) == nil {
					c.missing[foldedName(word)] = true
				}
			}
		}
	}
}

// excuses reports whether SQL names a table that is missing for a fault that has been told already.
func (c *sqlChecker) excuses(sql string) bool {
	for word := range sqltext.Tokens(sql) {
		if c.missing[foldedName(word)] {
			return true
		}
	}
	return false
}

func foldedName(word sqltext.Token) string { return ident.Fold(strings.Trim(word.Text, "\"`[]")) }

func (g *Game) checkBuild(r *source.Report) {
	err := g.Build("", func(*store.World) error { return nil })
	if fault, ok := errors.AsType[Fault](err); ok {
		fault.addTo(r)
	} else if err != nil && len(g.setup) > 0 { // The objects were sound, and rules are checked after the last script.
		failAll(r, source.Place{Mod: g.setup[0].Mod, Path: path.Dir(g.setup[0].Path)}, err)
	} else if err != nil {
		failAll(r, source.Place{Path: "."}, err)
	}
}
