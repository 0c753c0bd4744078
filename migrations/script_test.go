package migrations_test

import (
	"strings"
	"testing"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

func TestAMigrationIsReadAsSQL(t *testing.T) {
	const set = "UPDATE sign SET text = "
	for text, want := range map[string]string{
		set + "'a';\n/*\nDELETE FROM sign WHERE 0;\nDELETE FROM sign;\n-- */": "a",
		set + "'a';\n/* The end. */":                                          "a",
		set + "'a'; /* never closed\nDELETE FROM sign;":                       "a",
		set + "'a -- b';":  "a -- b",
		set + "'a;\n\nb';": "a;\n\nb",
		set + "'\n-- +goose Down\n-- ecsql:what\n-- goose Down\n'":                                                     "\n-- +goose Down\n-- ecsql:what\n-- goose Down\n",
		set + "'a'; " + set + "text || 'b' -- no semicolon":                                                            "ab",
		"/*\n-- +goose Down\nDROP TABLE sign;\n*/\n" + set + "'a';":                                                    "a",
		"-- It's as +goose would have it.\n" + set + "'a';":                                                            "a",
		set + "'a';\n\t-- +goose Down\nDELETE FROM sign; isn't SQL":                                                    "a",
		"-- +goose StatementBegin\n" + set + "'a'\n-- +goose StatementEnd\n" + set + "text || 'b';":                    "ab",
		"CREATE TEMP TRIGGER t AFTER INSERT ON entity BEGIN\n" + set + "'a';\nEND;\nINSERT INTO entity DEFAULT VALUES": "a",
	} {
		g := newGame(t, component("sign", field("text", "string")))
		g.exec("INSERT INTO entity (handle) VALUES (1); INSERT INTO sign VALUES (1, 'old')")
		g.byHand(2, text)
		if err := g.upgrade(); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		g.want("SELECT text FROM sign", want)
	}
}

func TestAScriptsFaultsHaveTheirLines(t *testing.T) {
	g := newGame(t, health)
	g.write("2_bad.sql", "DELETE FROM health;\n-- +goose Up\n")
	g.refused(g.upgrade(), migrations.ErrBadFile, "2_bad.sql:2: ", "before all statements")
	g.write("2_bad.sql", "-- +goose Up\n/* a remark\n-- ecsql:declarations 1\n")
	g.refused(g.upgrade(), migrations.ErrBadFile, "2_bad.sql:2: ", "never closed")
	g.write("2_bad.sql", "-- +goose Up\nSELECT 1;\n/* ;\n */ SELECT 1; SELECT\nnothing;")
	g.refused(g.upgrade(), migrations.ErrFailed, "2_bad.sql:4: ")
}

func TestNoDownPartIsWritten(t *testing.T) {
	g := newGame(t, health)
	g.declare(health, component("tag"))
	if text := g.baseline() + g.migrate(migrations.Options{}); strings.Contains(text, "Down") {
		t.Error(text)
	}
}

func TestAddingFieldsTouchesNoRow(t *testing.T) {
	mana := schema.Field{Name: "mana", Type: "int", Default: 1, Max: "most"}
	more := component("health", mana, field("hp", "int"), schema.Field{Name: "most", Type: "int", Default: 5},
		field("aim", "vec2"), field("foe", "ref"), schema.Field{Name: "motto", Type: "string", Default: "a\nb"}, list("path", "vec2"))
	for _, withMigrations := range []bool{false, true} {
		g := emptyGame(t)
		g.declare(health)
		if withMigrations {
			g.migrate(migrations.Options{})
		}
		g.ok(g.upgrade())
		// A scan would find that the second row breaks its table's types.
		g.exec(`INSERT INTO entity (handle) VALUES (1), (2); INSERT INTO health VALUES (1, 7);
			PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'hp" INTEGER', 'hp" ANY'); PRAGMA writable_schema = RESET;
			INSERT INTO health VALUES (2, 'trap');
			PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'hp" ANY', 'hp" INTEGER'); PRAGMA writable_schema = RESET`)
		g.declare(more, component("tag"))
		if withMigrations {
			g.migrate(migrations.Options{})
		} else {
			g.ok(g.upgrade())
		}
		g.want("SELECT mana, hp, most, aim_y, foe, motto, path FROM health WHERE handle = 1", "1 7 5 0 <nil> a\nb []")
		if g.last.Wrote("health") || g.last.Wrote("entity") {
			t.Error("adding fields counts as a write")
		}
	}
}

func TestAMigrationSeesColumnsInTheDeclaredOrder(t *testing.T) {
	g := newGame(t, health)
	g.exec("INSERT INTO entity (handle) VALUES (1)")
	g.declare(component("health", field("armour", "int"), field("hp", "int")), component("tag"))
	g.migrate(migrations.Options{})
	g.byHand(3, "INSERT INTO health VALUES (1, 2, 30);")
	g.ok(g.upgrade())
	g.want("SELECT armour, hp FROM health", "2 30")
	if !g.last.Wrote("health") || g.last.Wrote("tag") {
		t.Error("want health written, and tag not")
	}
}
