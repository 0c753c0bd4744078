package loader

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/pressly/goose/v3"
	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// settings are what ecsql.yaml says.
type settings struct {
	seed       *int64
	tick       int64
	nextHandle schema.Handle
	// migrations are those that the world had had when its objects were exported.
	migrations   []string
	migrationsAt place
}

func printSettings(c store.Counters, migrations []string) []byte {
	text := fmt.Appendf(nil, "tick: %d\nseed: %d\nnext_handle: %d\n", c.Tick, c.Seed, c.NextHandle)
	if len(migrations) > 0 {
		text = append(text, "migrations:\n"...)
	}
	for _, name := range migrations {
		text = fmt.Appendf(text, "  - %s\n", scalarText(name, false))
	}
	return text
}

func readSettings(fsys fs.FS, paths []string, r *report) (s settings) {
	seen := map[string]place{}
	for _, path := range paths {
		readYAML(fsys, path, r, func(f *file, root *yaml.Node) {
			document, _ := f.record(root, settingsName, "tick", "seed", "next_handle", "migrations")
			for _, p := range document.keys {
				if first, twice := seen[p.name]; twice {
					r.fail(f.at(p.key), "%q is given twice; the first is at %v", p.name, first)
				}
				seen[p.name] = f.at(p.key)
			}
			s.read(document)
		})
	}
	return s
}

func (s *settings) read(r record) {
	if seed, ok := typed[int64](r, "seed", schema.TypeInt); ok {
		s.seed = &seed
	}
	if tick, ok := typed[int64](r, "tick", schema.TypeInt); ok {
		if s.tick = tick; tick < 0 {
			r.fail(r.place("tick"), "tick is %d, below its min of 0", tick)
		}
	}
	if next, ok := typed[int64](r, "next_handle", schema.TypeInt); ok {
		if s.nextHandle = schema.Handle(next); next < 1 || s.nextHandle > schema.MaxHandle+1 {
			r.fail(r.place("next_handle"), "next_handle is %d, but must be from 1 to %d", next, schema.MaxHandle+1)
		}
	}
	if p, ok := r.given("migrations"); ok {
		s.migrations, s.migrationsAt = r.names(p.value), r.at(p.key)
	}
}

// lacking returns those of some migrations that are not among others. As in a save, the number tells them apart.
func lacking(some, others []string) []string {
	number := func(name string) int64 {
		n, _ := goose.NumericComponent(name) // 0 is no migration's.
		return n
	}
	return slices.DeleteFunc(slices.Clone(some), func(name string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return number(other) == number(name) })
	})
}

// checkMigrations refuses a new world whose migrations are not those of the exported one. With fewer, the game would
// later run some over the objects a second time; with more, it would never run them.
func (s *settings) checkMigrations(had []string) error {
	if len(s.migrations) == 0 {
		return nil
	} else if missing := lacking(s.migrations, had); len(missing) > 0 {
		return s.migrationsAt.fault(nil, "the exported world had had %s, which this one lacks; copy the game's migrations folder here", spell(missing))
	} else if later := lacking(had, s.migrations); len(later) > 0 {
		return s.migrationsAt.fault(nil, "a build would not run %s on these objects, which were exported earlier; "+
			"build with only the listed migrations and upgrade the result, or add to the list if the objects are up to date", spell(later))
	}
	return nil
}

func spell(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}
