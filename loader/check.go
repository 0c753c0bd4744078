package loader

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

// CheckOptions are those of [Check].
type CheckOptions struct {
	// Loop, if set, says whether these subsystems can be in one loop on w. It is how the command has package subsystems
	// check their names and what they own. Check adds one at a time, and blames the last.
	Loop     func(w *store.World, subsystems []Script) error
	Progress Progress
}

// Check returns every fault and warning of a game's folder, in the order of their places. Beyond what [Load] does, it
// replays the migrations, prepares each statement of SQL, and builds the world in memory. The error is for a folder
// that is no game at all.
func Check(fsys fs.FS, o CheckOptions) ([]Fault, error) {
	var r report
	g, err := load(fsys, o.Progress, &r)
	if err != nil {
		return nil, err
	}
	g.Progress = o.Progress
	if name := g.goMigration(); name != "" {
		r.warn(place{path: path.Join(migrationsName, name)}, "only the game's own program can run this, so no SQL was checked")
	} else if g.checkSQL(o, &r); !r.failed {
		g.checkBuild(&r)
	}
	return r.sorted(), nil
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
	*report
	world      *store.World
	lacksViews bool // the game has migrations, which could not be replayed
}

func (g *Game) checkSQL(o CheckOptions, r *report) {
	c := sqlChecker{catalog: g.objects.catalog, report: r}
	if g.Migrations != nil && c.whole() { // They cannot be compared with a part of the declarations.
		c.open(migrationsName, store.Options{Schema: g.Schema, Migrations: g.Migrations})
	}
	if c.world == nil {
		c.lacksViews = g.Migrations != nil
		if c.open(".", store.Options{Schema: g.Schema}); c.world == nil {
			return
		}
	}
	defer c.world.Close()
	for _, script := range g.setup {
		c.prepare(script, true)
	}
	var sound []Script
	for _, script := range g.Subsystems {
		if !c.prepare(script, false) || o.Loop == nil || !c.whole() {
			continue
		} else if err := o.Loop(c.world, append(sound, script)); err != nil {
			r.add(script.fault(err))
		} else {
			sound = append(sound, script)
		}
	}
}

func (c *sqlChecker) open(blame string, o store.Options) {
	var err error
	if c.world, err = store.Open(store.Memory, o); err != nil {
		c.failOpen(blame, err)
	}
}

// failOpen reports why a world could not be made, without the path that Open puts in front.
func (r *report) failOpen(blame string, err error) {
	for _, err := range unjoin(cmp.Or(errors.Unwrap(err), err)) {
		r.failWith(place{path: blame}, err, "%v", err)
	}
}

// prepare reports whether all the statements of a script prepare. Setup may use random() and the clock.
func (c *sqlChecker) prepare(script Script, setup bool) (sound bool) {
	sound = true
	for _, statement := range sqltext.Split(script.Text) {
		_, err := c.world.Prepare(script.Path, statement.Text)
		switch sound = sound && err == nil; {
		case err == nil, setup && errors.Is(err, store.ErrUnsteady):
		case c.excuses(statement.Text), c.lacksViews && strings.Contains(err.Error(), "no such table"):
		default:
			f := script.fault(err)
			f.Line, f.Column = sqltext.PlaceWithin(script.Text, statement.Offset, f.Line, f.Column)
			c.add(f)
		}
	}
	return sound
}

// excuses reports whether SQL names a component that a fault has taken out, or taken a field from.
func (c *catalog) excuses(sql string) bool {
	damaged := map[string]bool{}
	for key := range c.excused {
		component, _, _ := strings.Cut(key, ".")
		damaged[component] = true
	}
	for token := range sqltext.Tokens(sql) {
		if damaged[ident.Fold(strings.Trim(token.Text, "\"`[]"))] {
			return true
		}
	}
	return false
}

func (g *Game) checkBuild(r *report) {
	w, err := store.Open(store.Memory, store.Options{Schema: g.Schema, Migrations: g.Migrations, Init: g.Populate, Progress: g.Progress})
	if err == nil {
		err = w.Close()
	}
	if fault, ok := errors.AsType[Fault](err); ok {
		r.add(fault)
	} else if err != nil && len(g.setup) > 0 { // The objects were sound, and rules are checked after the last script.
		r.failOpen(path.Dir(g.setup[0].Path), err)
	} else if err != nil {
		r.failOpen(".", err)
	}
}
