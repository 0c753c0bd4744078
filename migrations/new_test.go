package migrations_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

var health = component("health", field("hp", "int"))

func rename(renames ...string) migrations.Options { return migrations.Options{Renames: renames} }

func TestConversionsKeepAValueOrFailByName(t *testing.T) {
	const fails = ""
	for _, c := range []struct {
		from, to    schema.Type
		value, want string
	}{
		{"float", "int", "2.0", "2"}, {"float", "int", "2.5", fails}, {"float", "int", "9223372036854775808.0", fails},
		{"int", "float", "7", "7.0"}, {"int", "float", "9007199254740993", fails},
		{"int", "int32", "2147483648", fails}, {"int", "bool", "2", fails}, {"bool", "string", "1", "'true'"},
		{"int", "float32", "16777217", fails}, {"float", "float32", "1e39", fails},
		{"float", "float32", "16777219.5", "16777220.0"},
		{"float", "string", "0.1 + 0.2", "'0.30000000000000004'"},
		{"string", "int", "'12'", "12"}, {"string", "int", "'12 apples'", fails}, {"string", "int", "''", fails},
		{"string", "int", "'1.5'", fails}, {"string", "int", "'12' || char(0) || '3'", fails},
		{"string", "float", "'1.5'", "1.5"}, {"string", "bool", "'False'", "0"}, {"string", "bool", "'maybe'", fails},
		{"string", "enum", "'b'", "'b'"}, {"string", "enum", "'c'", fails}, {"int", "enum", "0", fails},
		{"string", "bytes", "'a' || char(0) || 'b'", "X'610062'"}, {"bytes", "string", "x'6869'", "'hi'"},
		{"int", "ref", "0", "NULL"}, {"int", "ref", "7", "7"}, {"int", "ref", "8", fails}, {"ref", "int", "NULL", "0"},
	} {
		t.Run(fmt.Sprintf("%s %s to %s", c.from, c.value, c.to), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, component("thing", field("v", c.from)))
			g.exec("INSERT INTO entity (handle) VALUES (7); INSERT INTO thing VALUES (7, " + c.value + ")")
			to := field("v", c.to)
			if c.to == "enum" {
				to.Values = []string{"a", "b"}
			}
			g.declare(component("thing", to))
			_, err := g.generate(migrations.Options{AllowDrop: c.to == "float32"})
			g.ok(err)
			if err := g.upgrade(); c.want == fails {
				g.refused(err, migrations.ErrFailed, "00002_next.sql:", "entity 7: thing.v is ", "("+string(c.to)+") cannot hold")
			} else {
				g.ok(err)
				g.want("SELECT quote(v) FROM thing", c.want)
			}
		})
	}
}

func TestRowsThatNoLongerFitFailByName(t *testing.T) {
	number := func(name, min, max string) schema.Field {
		return schema.Field{Name: name, Type: "int", Min: min, Max: max}
	}
	a, b := field("a", "int"), field("b", "int")
	for want, c := range map[string]struct {
		old, new schema.Component
		rows     string
	}{
		"entity 2: c.a is 120, above its max of 100": {component("c", a), component("c", number("a", "", "100")), "(1, 5), (2, 120)"},
		"entity 1: c.a is 5, above its max of 0":     {component("c", a), component("c", number("a", "", "b"), b), "(1, 5)"},
		"entity 1: c.b is 0, below its min of 1":     {component("c", a), component("c", a, number("b", "1", "")), "(1, 5)"},
		"entity 2: c.a is 'y'":                       {component("c", field("a", "enum", "x", "y")), component("c", field("a", "enum", "x")), "(1, 'x'), (2, 'y')"},
		"entity 2: c.a_z is 3.0":                     {component("c", field("a", "vec3")), component("c", field("a", "vec2")), "(1, 1, 2, 0), (2, 1, 2, 3)"},
		"entities 1 and 2 have the same c.a and b": {
			component("c", a, b), schema.Component{Name: "c", Fields: []schema.Field{a, b}, Unique: [][]string{{"a", "b"}}}, "(1, 5, 6), (2, 5, 6)",
		},
		"entity 2 has 2 instances of c": {schema.Component{Name: "c", Multiple: true}, component("c"), "(1, 0), (2, 0), (2, 1)"},
	} {
		g := newGame(t, c.old)
		g.exec("INSERT INTO entity (handle) VALUES (1), (2); INSERT INTO c VALUES " + c.rows)
		g.declare(c.new)
		_, err := g.generate(migrations.Options{})
		g.ok(err)
		g.refused(g.upgrade(), migrations.ErrFailed, want)
	}
}

func TestDataIsDroppedOnlyWhenAllowed(t *testing.T) {
	speed := component("speed", field("v", "float"))
	for want, components := range map[string][]schema.Component{
		"health.hp (int) is dropped":   {component("health", field("current", "int")), speed},
		"health is dropped":            {speed},
		"from persistent to transient": {{Name: "health", Storage: schema.Transient, Fields: health.Fields}, speed},
		"speed.v (float) is dropped":   {health, component("speed", field("v", "vec2"))},
		"rounds its values":            {health, component("speed", field("v", "float32"))},
	} {
		g := newGame(t, health, speed)
		g.declare(components...)
		_, err := g.generate(migrations.Options{})
		g.refused(err, migrations.ErrDrop, want, "--rename", "--allow-drop")
		if files, _ := os.ReadDir(g.dir); len(files) != 1 {
			t.Errorf("a refusal left %d files", len(files))
		}
		if text := g.migrate(migrations.Options{AllowDrop: true}); strings.Contains(text, "+goose Down") || strings.Contains(text, "ecs_") {
			t.Errorf("want no Down part and no table of the engine:\n%s", text)
		}
	}
}

func TestFloatsAndTheVectorOfTheirColumnsKeepTheirValues(t *testing.T) {
	floats := component("speed", field("x", "float"), field("y", "float"), field("aim_x", "float"), field("aim_y", "float"))
	g := newGame(t, floats)
	g.exec("INSERT INTO entity (handle) VALUES (1); INSERT INTO speed VALUES (1, 2, 3, 4, 5)")
	g.declare(component("speed", field("speed", "vec2"), field("aim", "vec3")))
	g.migrate(migrations.Options{})
	g.want("SELECT * FROM speed", "1 2 3 4 5 0")

	g.declare(floats)
	_, err := g.generate(migrations.Options{})
	g.refused(err, migrations.ErrDrop, ":\n  speed.aim (vec3) is dropped\nIf") // for its z
	g.migrate(migrations.Options{AllowDrop: true})
	g.want("SELECT * FROM speed", "1 2 3 4 5")
}

func TestARequirementWithoutASoundDefaultFailsByName(t *testing.T) {
	g := newGame(t, component("ship"))
	g.exec("INSERT INTO entity (handle) VALUES (7); INSERT INTO ship VALUES (7)")
	g.declare(schema.Component{Name: "ship", Required: []string{"crew"}}, component("crew", schema.Field{Name: "size", Type: "int", Min: "1"}))
	_, err := g.generate(migrations.Options{})
	g.ok(err)
	g.refused(g.upgrade(), migrations.ErrFailed, "entity 7 needs crew, but without a default crew.size is 0, below its min of 1")
}

func TestAViewThatNamesARenamedValueIsPointedOut(t *testing.T) {
	g := newGame(t, component("mood", field("kind", "enum", "calm", "cross")))
	g.byHand(2, "CREATE VIEW foes AS SELECT handle FROM mood WHERE kind = 'cross';\nCREATE VIEW pairs AS SELECT 1 FROM mood cross JOIN entity;")
	g.declare(component("mood", field("kind", "enum", "calm", "angry")))
	file, err := g.generate(rename("mood.kind.cross=angry"))
	g.ok(err)
	if len(file.Changes) != 2 || !strings.HasPrefix(file.Changes[1], "warning: the view foes still says 'cross'") {
		t.Errorf("the changes are %q", file.Changes)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	g := newGame(t, health, component("mana", field("points", "int")))
	_, err := g.generate(migrations.Options{})
	g.refused(err, migrations.ErrNoChange)
	g.declare(component("health", field("current", "int")), component("mana", field("points", "int")))
	for text, want := range map[string]string{
		"health.hp":                           "OLD=NEW",
		"helth.hp=current":                    `did you mean "health"`,
		"health.hp=curent":                    `in the declarations, health has no field "curent"; did you mean "current"`,
		"hp=current":                          "name its component too: health.hp=current",
		"health.hp=mana.points":               "cannot move a field",
		"health=position":                     "built in",
		"health.hp.a=b":                       "must be an enum",
		"health.hp=current health.hp=current": "renamed twice",
		"health=mana mana=mana":               "cannot both become mana",
	} {
		_, err := g.generate(rename(strings.Fields(text)...))
		g.refused(err, nil, want)
	}
	for _, name := range []string{"", "../up", "a'b", "a\nb;"} {
		_, err := migrations.New(g.dir, name, migrations.Options{Schema: g.declared, AllowDrop: true})
		g.refused(err, nil, "cannot name a migration")
	}
}

func TestRebuildKeepsReferrersViewsAndIndexes(t *testing.T) {
	input := schema.Component{Name: "input", Storage: schema.Transient, Fields: []schema.Field{field("key", "int")}}
	g := newGame(t, health, input, component("target", field("who", "ref")))
	g.byHand(2, `PRAGMA foreign_keys = ON;
		CREATE TABLE medal (owner INTEGER REFERENCES health (handle) ON DELETE CASCADE);
		CREATE VIEW hurt AS SELECT handle, hp AS points FROM health WHERE hp < 10 AND 'a; -- b' <> '';
		CREATE VIEW live AS SELECT hp, key, noise(1) FROM near(0, 0, 5) JOIN health USING (handle) JOIN input USING (handle);
		CREATE INDEX by_hp ON health (hp);`)
	g.ok(g.upgrade())
	g.exec(`INSERT INTO entity (handle) VALUES (1), (2); INSERT INTO health VALUES (1, 5), (2, 50);
		INSERT INTO target VALUES (1, 2); INSERT INTO medal VALUES (1), (2)`)

	input.Name = "keys"
	g.declare(component("life", field("current", "float")), input, component("target", field("who", "ref")))
	g.migrate(rename("life.hp=current", "health=life", "input=keys"))
	g.want("SELECT * FROM life", "1 5", "2 50")
	g.want("SELECT * FROM target", "1 2")
	g.want("SELECT * FROM medal", "1", "2")
	g.want("SELECT * FROM hurt", "1 5")
	g.want(`SELECT "table" FROM pragma_foreign_key_list('medal')`, "life")
	g.want("SELECT name FROM pragma_index_info('by_hp')", "current")
	g.want(`SELECT sql LIKE '%"current"%JOIN "life"%JOIN "keys"%' FROM sqlite_schema WHERE name = 'live'`, "1")

	g.declare(component("life"), input, component("target", field("who", "ref")))
	g.byHand(4, "DROP INDEX by_hp;")
	_, err := g.generate(migrations.Options{AllowDrop: true})
	g.refused(err, nil, "the view hurt would stop working", "--empty")
}

func TestNewRequirementsAreFilledIn(t *testing.T) {
	g := newGame(t, health, component("burning"))
	g.exec("INSERT INTO entity (handle) VALUES (1), (2), (3); INSERT INTO burning VALUES (1), (2); INSERT INTO health VALUES (2, 9)")
	g.declare(
		schema.Component{Name: "burning", Required: []string{"health"}},
		schema.Component{Name: "health", Required: []string{"scar"}, Fields: []schema.Field{{Name: "hp", Type: "int", Default: 3}}},
		schema.Component{Name: "scar", Multiple: true})
	g.migrate(migrations.Options{})
	g.want("SELECT * FROM health", "1 3", "2 9")
	g.want("SELECT * FROM scar", "1 0", "2 0")
}

func TestTemplatesFollowRenamesAndFillWhatWasTransient(t *testing.T) {
	mood := component("mood", field("kind", "enum", "calm", "cross"))
	g := newGame(t, mood, schema.Component{Name: "health", Storage: schema.Transient, Fields: health.Fields})
	var err error
	g.saved, err = g.saved.WithTemplates(schema.Template{Name: "retired", Parts: []schema.Part{{Component: "mood", Values: schema.Values{"kind": "cross"}}}})
	g.ok(err)
	g.exec("INSERT INTO entity (handle, template) VALUES (1, 'orc'), (2, 'retired'); INSERT INTO mood VALUES (1, 'calm'), (2, 'cross')")

	g.declare(health, component("temper", field("state", "enum", "angry", "calm")))
	g.declared, err = g.declared.WithTemplates(schema.Template{Name: "orc", Parts: []schema.Part{{Component: "health", Values: schema.Values{"hp": 12}}}})
	g.ok(err)
	g.migrate(rename("mood=temper", "mood.kind=state", "temper.state.cross=angry"))
	g.want("SELECT * FROM temper", "1 calm", "2 angry")
	g.want("SELECT * FROM health", "1 12")
	retired, err := g.saved.Resolve("retired")
	g.ok(err)
	if retired.Parts[1].Component != "temper" || retired.Parts[1].Values["state"] != "angry" {
		t.Errorf("the save's own template is %+v", retired)
	}
}
