package migrations_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

var pairs = flag.Int("pairs", 20, "how many random pairs of schemas to migrate between")

// The names are few, so that they collide, swap, and are shared by components and their fields.
var (
	componentNames = []string{"group", "order", "Hull", "wind", "été", "old"}
	fieldNames     = []string{"group", "wind", "rows", "select", "maxHP", "b", "x", "instance"}
	awkward        = []string{"it's", "a; -- b;", "+goose Up", `"`, "plain"}
	types          = []schema.Type{"bool", "int", "int32", "float", "float32", "string", "bytes", "enum", "vec2", "vec3", "ref", "template", "list"}
	// Each of these holds the values of the other, as sample makes them, and SQL prints them alike.
	wider = map[schema.Type][]schema.Type{
		"bool": {"int", "float"}, "int": {"int32", "float", "string", "float32", "ref"}, "int32": {"int", "string"},
		"float": {"float32", "string"}, "float32": {"float"}, "enum": {"string"}, "vec2": {"vec3"}, "ref": {"int"},
		"template": {"string"},
	}
)

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

// decorate draws all of a field but its name and type, such that every sample fits.
func (d dice) decorate(name string, t schema.Type, c schema.Component) schema.Field {
	f := schema.Field{Name: name, Type: t, Index: c.Storage != schema.Hot && d.oneIn(4)}
	switch t {
	case "enum":
		f.Values = slices.Clone(awkward)
		d.Shuffle(len(f.Values), func(i, j int) { f.Values[i], f.Values[j] = f.Values[j], f.Values[i] })
	case "string":
		f.Default = pick(d, append([]string{"line;\n-- +goose Down\n", "nul\x00"}, awkward...))
	case "list":
		f.Of, f.Index = "string", false
		f.Default = []string{pick(d, awkward)}
	case "ref":
		f.OnDelete = pick(d, []schema.OnDelete{schema.Clear, schema.Remove, schema.Despawn, schema.Restrict})
	case "int", "int32", "float", "float32":
		f.Default = d.IntN(3)
		f.Min, f.Max = pick(d, []string{"", "0", "-5"}), pick(d, []string{"", "10", "99"})
	}
	f.Description = pick(d, awkward)
	return f
}

func (d dice) shell(name string) schema.Component {
	storage := pick(d, []schema.Storage{schema.Persistent, schema.Persistent, schema.Persistent, schema.Hot, schema.Transient})
	return schema.Component{Name: name, Storage: storage, Multiple: storage != schema.Hot && d.oneIn(4)}
}

func (d dice) addFields(c *schema.Component, free []string) {
	for _, name := range free {
		if d.oneIn(3) {
			c.Fields = append(c.Fields, d.decorate(name, pick(d, types), *c))
		}
	}
}

// names returns the name that each old one gets, if it survives, and those that nothing has or had.
func (d dice) names(old, pool []string) (next map[string]string, free []string) {
	next, open := map[string]string{}, slices.Clone(pool)
	for _, name := range old {
		to := name
		if d.oneIn(6) {
			continue
		} else if d.oneIn(3) || !slices.Contains(open, name) {
			to = pick(d, open)
		}
		next[name], open = to, slices.DeleteFunc(open, func(n string) bool { return n == to })
	}
	return next, slices.DeleteFunc(open, func(n string) bool { return slices.Contains(old, n) && next[n] == "" })
}

// A survivor is a field whose values must last.
type survivor struct {
	oldIn, newIn schema.Component
	old, new     schema.Field
}

func (d dice) fresh(names []string) (components []schema.Component) {
	for _, name := range names {
		for c := d.shell(name); !d.oneIn(8); c = d.shell(name) {
			d.addFields(&c, fieldNames)
			if _, err := schema.New(c); err == nil {
				components = append(components, c)
				break
			}
		}
	}
	return components
}

func (d dice) evolve(olds []schema.Component) (news []schema.Component, renames []string, survivors []survivor) {
	var oldNames []string
	for _, c := range olds {
		oldNames = append(oldNames, c.Name)
	}
	names, free := d.names(oldNames, componentNames)
	for _, old := range olds {
		for names[old.Name] != "" {
			c, more, kept := d.evolveOne(old, names[old.Name])
			if _, err := schema.New(c); err == nil {
				news = append(news, c)
				renames = append(renames, more...)
				survivors = append(survivors, kept...)
				break
			}
		}
	}
	return append(news, d.fresh(free)...), renames, survivors
}

func (d dice) evolveOne(old schema.Component, name string) (c schema.Component, renames []string, survivors []survivor) {
	c = schema.Component{Name: name, Storage: old.Storage, Multiple: old.Multiple}
	gentle := d.oneIn(3) // only names change
	if !gentle {
		c = d.shell(name)
	}
	if name != old.Name {
		renames = append(renames, old.Name+"="+name)
	}
	var oldNames []string
	for _, f := range old.Fields {
		oldNames = append(oldNames, f.Name)
	}
	names, free := d.names(oldNames, fieldNames)
	for _, f := range old.Fields {
		next := f
		next.Name = names[f.Name]
		if next.Name == "" {
			continue
		} else if !gentle {
			next = d.decorate(next.Name, pick(d, append([]schema.Type{f.Type}, wider[f.Type]...)), c)
		}
		if next.Name != f.Name {
			renames = append(renames, old.Name+"."+f.Name+"="+next.Name)
		}
		c.Fields = append(c.Fields, next)
		if old.Storage != schema.Transient && c.Storage != schema.Transient {
			survivors = append(survivors, survivor{old, c, f, next})
		}
	}
	if !gentle {
		d.addFields(&c, free)
	}
	return c, renames, survivors
}

func (d dice) sample(t schema.Type) any {
	switch t {
	case "bool":
		return d.IntN(2)
	case "int", "int32", "ref":
		return 1 + d.IntN(9)
	case "list":
		return schema.ListOf(awkward[:d.IntN(len(awkward))]...)
	case "string", "enum", "template":
		return pick(d, awkward)
	case "bytes":
		return []byte{0, 0xff, byte(d.IntN(256))}
	}
	return float64(d.IntN(9)) + 0.25
}

func (g *game) fillRandomly(d dice, components []schema.Component) {
	g.exec("INSERT INTO entity (handle) SELECT value FROM json_each('[1,2,3,4,5,6,7,8,9]')")
	for _, c := range components {
		for handle := 1; handle <= 9 && c.Storage != schema.Transient; handle += 1 + d.IntN(3) {
			row := []any{handle}
			if c.Multiple {
				row = append(row, 0)
			}
			for _, f := range c.Fields {
				for range c.Columns(f) {
					row = append(row, d.sample(f.Type))
				}
			}
			g.exec("INSERT INTO "+sqltext.Quote(c.Name)+" VALUES (?"+strings.Repeat(", ?", len(row)-1)+")", row...)
		}
	}
}

const definitions = `SELECT name, sql FROM sqlite_schema WHERE tbl_name NOT GLOB 'ecs_*' ORDER BY name`

func selectField(c schema.Component, f schema.Field, lanes int) string {
	return fmt.Sprintf("SELECT handle, %s FROM %s ORDER BY handle", sqltext.QuoteAll(c.Columns(f)[:lanes]), sqltext.Quote(c.Name))
}

func TestRandomPairsGiveANewWorldsTablesAndKeepValues(t *testing.T) {
	compared := 0
	for seed := range *pairs {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { compared += migrateRandomPair(t, dice{rand.New(rand.NewPCG(uint64(seed), 6))}) })
	}
	t.Logf("%d pairs, %d fields compared", *pairs, compared)
}

func migrateRandomPair(t *testing.T, d dice) (compared int) {
	olds := d.fresh(componentNames[:1+d.IntN(4)])
	news, renames, survivors := d.evolve(olds)
	g := newGame(t, olds...)
	g.fillRandomly(d, olds)
	forward := map[string][]string{}
	for _, s := range survivors {
		lanes := len(s.oldIn.Columns(s.old))
		rows := g.rows(selectField(s.oldIn, s.old, lanes))
		forward[selectField(s.newIn, s.new, lanes)] = rows
	}

	g.declare(news...)
	file, err := g.generate(migrations.Options{Renames: renames, AllowDrop: true})
	if !errors.Is(err, migrations.ErrNoChange) {
		g.ok(err)
	}
	text, _ := os.ReadFile(file.Path)
	defer func() {
		if t.Failed() {
			t.Logf("%s", text)
		}
	}()
	g.ok(g.upgrade())
	created := emptyGame(t)
	for _, c := range g.declared.Components() {
		for _, statement := range c.DDL() {
			created.exec(statement)
		}
	}
	g.wantAll(created.rows(definitions), forward)
	return len(survivors)
}

// inAnyOrder sorts the columns of each table, since one that was added stands last.
func inAnyOrder(definitions []string) (sorted [][]string) {
	for _, text := range definitions {
		var parts []string
		part, depth := "", 0
		for t := range sqltext.Tokens(text) {
			if t.Is(")") {
				depth--
			}
			if depth == 1 && t.Is(",") || depth == 0 && t.IsAny("(", ")") {
				parts = append(parts, part)
				part = ""
			} else {
				part += t.Text + " "
			}
			if t.Is("(") {
				depth++
			}
		}
		if strings.Contains(text, "CREATE TABLE") {
			slices.Sort(parts)
		}
		sorted = append(sorted, append(parts, part))
	}
	return sorted
}

func (g *game) wantAll(tables []string, values map[string][]string) {
	g.Helper()
	if diff := cmp.Diff(inAnyOrder(tables), inAnyOrder(g.rows(definitions))); diff != "" {
		g.Errorf("the tables (-want +got):\n%s", diff)
	}
	for _, query := range slices.Sorted(maps.Keys(values)) {
		g.want(query, values[query]...)
	}
}
