package migrations_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

func list(name string, of schema.Type, values ...string) schema.Field {
	return schema.Field{Name: name, Type: schema.TypeList, Of: of, Values: values}
}

// typed reads a type such as "[]enum".
func typed(name, text string) schema.Field {
	of, isList := strings.CutPrefix(text, "[]")
	var values []string
	if of == "enum" {
		values = []string{"a", "b"}
	}
	if isList {
		return list(name, schema.Type(of), values...)
	}
	return field(name, schema.Type(of), values...)
}

func TestListsAndFloat32sConvert(t *testing.T) {
	const fails, tenth = "", "0.10000000149011612"
	for _, c := range []struct{ from, to, value, want string }{
		{"float32", "string", tenth, "0.1"}, {"float32", "string", "16777216", "16777216.0"},
		{"float32", "string", "1.0000001192092896", "1.0000001"}, {"float32", "string", "-3.4028234663852886e38", "-3.4028235e+38"},
		{"string", "float32", "'0.1'", tenth}, {"string", "float32", "'0.123456789012'", fails},
		{"int", "[]int", "9007199254740993", "[9007199254740993]"}, {"[]int", "int", "'[7]'", "7"},
		{"[]int", "int", "'[1,2]'", fails}, {"[]int", "int", "'[]'", fails},
		{"bool", "[]bool", "1", "[true]"}, {"[]bool", "bool", "'[true]'", "1"},
		{"float", "[]float", "0.1 + 0.2", "[0.30000000000000004]"}, {"float", "[]int", "2.5", fails},
		{"float32", "[]float32", tenth, "[0.1]"}, {"[]float32", "float32", "'[0.1]'", tenth},
		{"string", "[]string", `'["x"]'`, `["[\"x\"]"]`}, {"[]string", "string", `'["[1]"]'`, "[1]"},
		{"enum", "[]enum", "'b'", `["b"]`}, {"[]string", "[]enum", `'["a","c"]'`, fails},
		{"template", "[]template", "''", "[]"}, {"[]template", "template", `'["orc"]'`, "orc"},
		{"vec2", "[]vec2", "1, 2.5", "[[1.0,2.5]]"}, {"[]vec2", "vec3", "'[[1.0,2.5]]'", "1 2.5 0"},
		{"vec3", "[]vec2", "1, 2, 3", fails}, {"[]vec2", "[]vec3", "'[[1.0,2.0],[3.0,4.0]]'", "[[1.0,2.0,0.0],[3.0,4.0,0.0]]"},
		{"[]int", "[]string", "'[3,1]'", `["3","1"]`}, {"[]int", "[]float", "'[]'", "[]"}, {"[]float", "[]int", "'[1.0,1.5]'", fails},
		{"[]string", "[]string", `'["[1]"]'`, `["[1]"]`},
	} {
		t.Run(fmt.Sprintf("%s %s to %s", c.from, c.value, c.to), func(t *testing.T) {
			g := newGame(t, component("thing", typed("path", c.from), field("n", "int")))
			g.exec("INSERT INTO entity (handle) VALUES (7); INSERT INTO thing VALUES (7, " + c.value + ", 0)")
			to := component("thing", typed("path", c.to), field("n", "float"))
			g.declare(to)
			_, err := g.generate(migrations.Options{})
			g.ok(err)
			if err := g.upgrade(); c.want == fails {
				g.refused(err, migrations.ErrFailed, "entity 7: thing.path", "("+to.Fields[0].TypeName()+") cannot hold")
			} else {
				g.ok(err)
				g.want("SELECT "+strings.Join(to.Columns(to.Fields[0]), ", ")+" FROM thing", c.want)
			}
		})
	}
}

func TestTheValuesOfAnEnumInAListAreRenamedAndGuarded(t *testing.T) {
	g := newGame(t, component("mood", list("past", "enum", "calm", "cross")))
	g.exec(`INSERT INTO entity (handle) VALUES (1); INSERT INTO mood VALUES (1, '["cross","calm"]')`)
	g.declare(component("mood", list("past", "enum", "calm", "angry")))
	g.migrate(rename("mood.past.cross=angry"))
	g.want("SELECT past FROM mood", `["angry","calm"]`)

	g.declare(component("mood", list("past", "enum", "calm")))
	_, err := g.generate(migrations.Options{})
	g.ok(err)
	g.refused(g.upgrade(), migrations.ErrFailed, "entity 1: mood.past is ")
}

func (g *game) withTemplates(s *schema.Schema, templates ...schema.Template) *schema.Schema {
	g.Helper()
	s, err := s.WithTemplates(templates...)
	g.ok(err)
	return s
}

func giving(name, component string, values schema.Values) schema.Template {
	return schema.Template{Name: name, Parts: []schema.Part{{Component: component, Values: values}}}
}

func TestTemplatesAreRenamedEverywhere(t *testing.T) {
	nest := component("nest", field("lays", "template"), list("guards", "template"))
	g := newGame(t, nest)
	retired := giving("retired", "nest", schema.Values{"lays": "orc", "guards": []string{"orc", "elf"}})
	retired.Parent, retired.Children = "orc", []schema.Child{{Template: "orc"}}
	g.saved = g.withTemplates(g.saved, schema.Template{Name: "orc"}, schema.Template{Name: "elf"}, retired)
	g.exec(`INSERT INTO entity (handle, template) VALUES (1, 'orc'), (2, 'elf'), (3, NULL);
		INSERT INTO nest VALUES (1, 'orc', '["elf","orc",""]'), (2, '', '[]')`)

	g.declared = g.withTemplates(g.declared, schema.Template{Name: "brute"}, schema.Template{Name: "elf"})
	for text, want := range map[string]string{"orc": "OLD=NEW", "orc=brut": `did you mean "brute"`, "elf=brute": "still have it", "a/b=elf": "cannot name"} {
		_, err := g.generate(migrations.Options{RenameTemplates: []string{text}})
		g.refused(err, nil, want)
	}
	g.migrate(migrations.Options{RenameTemplates: []string{"orc=brute"}})
	g.want("SELECT template FROM entity", "brute", "elf", "<nil>")
	g.want("SELECT lays, guards FROM nest", `brute ["elf","brute",""]`, " []")
	kept, _ := g.saved.Resolve("retired")
	got := fmt.Sprint(len(g.saved.Templates()), kept.AllParents(), kept.Children[0].Template, kept.Parts[0].Values)
	if want := `3 [brute]brutemap[guards:["brute","elf"] lays:brute]`; got != want {
		t.Errorf("the save's own template is %s, want %s", got, want)
	}
}

func TestWhatAKeptTemplateLosesIsTold(t *testing.T) {
	g := newGame(t, component("temper", field("kind", "enum", "tame", "wild"), field("bites", "int")))
	g.saved = g.withTemplates(g.saved, giving("boar", "temper", schema.Values{"kind": "wild", "bites": 2}), giving("wolf", "temper", schema.Values{"kind": "wild"}))
	g.declare(component("temper", field("kind", "enum", "tame"), list("bites", "int")))
	g.declared = g.withTemplates(g.declared, schema.Template{Name: "wolf"})
	g.migrate(migrations.Options{})
	want := []string{`the template "boar", which only the save has, loses the value "wild" of temper.kind, which no longer fits`}
	if !slices.Equal(g.last.Changes, want) {
		t.Errorf("the changes are %q", g.last.Changes)
	}
	if boar, _ := g.saved.Resolve("boar"); boar.Parts[1].Values["bites"] != schema.ListOf[int64](2) {
		t.Errorf("the boar is %v", boar)
	}
}

func TestAnEnumWithoutADefaultIsNotSaidToHaveOne(t *testing.T) {
	g := newGame(t, component("mood", field("kind", "enum", "calm")))
	g.declare(component("mood", field("kind", "enum", "asleep", "calm")))
	file, err := g.generate(migrations.Options{})
	g.ok(err)
	want := []string{`mood.kind starts as its first value, which is now "asleep" and was "calm"`, `mood.kind gains the value "asleep"`}
	if !slices.Equal(file.Changes, want) {
		t.Errorf("the changes are %q", file.Changes)
	}
}

func TestIndexesOverSeveralFieldsFollowRenames(t *testing.T) {
	score := component("score", field("league", "int"), field("points", "int"))
	g := newGame(t, score)
	score.Indexes = [][]string{{"league", "points"}}
	g.declare(score)
	g.migrate(migrations.Options{})
	g.declare(schema.Component{Name: "score", Fields: []schema.Field{field("tier", "int"), field("points", "int")}, Indexes: [][]string{{"tier", "points"}}})
	g.migrate(rename("score.league=tier"))
	g.want(`SELECT name, "unique" FROM pragma_index_list('score')`, "score.tier.points 0")
}
