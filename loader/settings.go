package loader

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pressly/goose/v3"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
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
	migrationsAt source.Place
	mods         []modListing // those that the exported world had had
	world        string       // the ID of the exported world, if refs lead out of the export
	colour       string
	colourAt     source.Place
}

// printSettings names the world only where that is needed, so that worlds which hold the same export as the same bytes.
func printSettings(tx *store.Tx, nameWorld bool) []byte {
	c := tx.Counters()
	text := fmt.Appendf(nil, "tick: %d\nseed: %d\nnext_handle: %d\n", c.Tick, c.Seed, c.NextHandle)
	text = appendList(text, "migrations", tx.World().Migrations())
	mods := map[bool][]string{}
	for _, mod := range tx.Schema().Mods() {
		mods[mod.Absent] = append(mods[mod.Absent], mod.Name)
	}
	text = appendList(text, "mods", mods[false])
	text = appendList(text, "absent_mods", mods[true])
	if id := tx.World().ID(); nameWorld && id != "" {
		text = fmt.Appendf(text, "world: %s\n", yamltext.Quote(id, false))
	}
	return text
}

func appendList(text []byte, key string, names []string) []byte {
	if len(names) > 0 {
		text = append(text, key+":\n"...)
	}
	for _, name := range names {
		text = fmt.Appendf(text, "  - %s\n", yamltext.Quote(name, false))
	}
	return text
}

func readSettings(files []source.File, r *source.Report) (s settings) {
	seen := map[string]source.Place{}
	for _, file := range files {
		yamltext.Read(file, r, func(f *yamltext.File, root *yamltext.Node) {
			document, _ := f.Record(root, settingsName, "tick", "seed", "next_handle", "migrations", "mods", "absent_mods", "world", "colour", "color")
			for _, p := range document.Keys {
				if first, twice := seen[p.Name]; twice {
					r.Fail(f.At(p.Key), "%q is given twice; the first is at %v", p.Name, first)
				}
				seen[p.Name] = f.At(p.Key)
			}
			s.read(document)
		})
	}
	return s
}

func (s *settings) read(r yamltext.Record) {
	if seed, ok := typed[int64](r, "seed", schema.TypeInt); ok {
		s.seed = &seed
	}
	if tick, ok := typed[int64](r, "tick", schema.TypeInt); ok {
		s.tick = tick
		if tick < 0 {
			r.Fail(r.Place("tick"), "tick is %d, below its min of 0", tick)
		}
	}
	if next, ok := typed[int64](r, "next_handle", schema.TypeInt); ok {
		s.nextHandle = schema.Handle(next)
		if next < 1 || s.nextHandle > schema.MaxHandle+1 {
			r.Fail(r.Place("next_handle"), "next_handle is %d, but must be from 1 to %d", next, schema.MaxHandle+1)
		}
	}
	for _, key := range []string{"mods", "absent_mods"} {
		for _, name := range r.List(key) {
			s.mods = append(s.mods, modListing{schema.Mod{Name: name, Absent: key == "absent_mods"}, r.Place(key)})
		}
	}
	s.world = cmp.Or(r.Word("world"), s.world)
	for _, key := range []string{"colour", "color"} {
		if colour := r.Word(key); colour != "" {
			s.colour = colour
			s.colourAt = r.Place(key)
		}
	}
	if p, ok := r.Given("migrations"); ok {
		s.migrations = r.Names(p.Value)
		s.migrationsAt = r.At(p.Key)
	}
}

// checkColour returns the field that colours the map, spelled as it is declared.
func (s *settings) checkColour(c *catalog, r *source.Report) string {
	if s.colour == "" {
		return ""
	}
	k, field, ok := c.findField(s.colour, s.colourAt, r)
	if !ok {
		return ""
	}
	return k.labels[field]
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
	}
	if missing := lacking(s.migrations, had); len(missing) > 0 {
		return faultAt(s.migrationsAt, nil, "the exported world had had %s, which this one lacks; copy the game's migrations folder here", spell(missing))
	}
	if later := lacking(had, s.migrations); len(later) > 0 {
		return faultAt(s.migrationsAt, nil, "a build would not run %s on these objects, which were exported earlier; "+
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
