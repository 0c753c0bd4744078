package durability

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// awkward is text that means something to SQL, goose, YAML, JSON, Go, a format string, a URL or a file system.
var awkward = []string{
	"'", `"`, "`", "'); DROP TABLE entity; --", "a;\nb;", "/* open", "*/ func init() {}", "\nfunc init() {}\n//go:generate x",
	"a\x00b", "\x00", "NULL", "none", "select", "order", "group", "rowid", "func", "type", "?1", ":dt", "%s%d", `\`, `\u0000`,
	"../up", "/abs", `..\up`, "a b", " padded ", "a\r\nb\r", "\t", "# not: [a, comment}", "- x", "~", "010", "yes", "(1, 2)",
	"\n-- +goose Down\n", "\n-- ecsql:component {}\n", "-- +goose ENVSUB ON", "${HOME}", "\ufeff", "\u2028\u0085", "é世😀",
}

// A place is where text can stand in declarations.
type place func(text string, c *schema.Component, t *schema.Template)

var places = map[string]place{
	"a component's name": func(text string, c *schema.Component, t *schema.Template) { c.Name, t.Parts[0].Component = text, text },
	"a field's name":     func(text string, c *schema.Component, _ *schema.Template) { c.Fields[0].Name = text },
	"a template's name":  func(text string, _ *schema.Component, t *schema.Template) { t.Name = text },
	"an enum's value": func(text string, c *schema.Component, _ *schema.Template) {
		c.Fields[1].Values, c.Fields[1].Default = []string{"plain", text}, text
	},
	"a class, descriptions, defaults and a template's values": func(text string, c *schema.Component, t *schema.Template) {
		c.Class = text
		c.Description = text
		c.Fields[0].Description = text
		t.Description = text
		c.Fields[0].Default = text
		c.Fields[2].Default = schema.Bytes(text)
		t.Parts[0].Values = schema.Values{"other": text}
	},
}

// declarations has a component and a template for each text that can stand in a place. It fails the test unless each of
// the others is refused by a message that quotes it.
func declarations(t *testing.T, put place) (components []schema.Component, templates []schema.Template) {
	for i, text := range awkward {
		c := schema.Component{Name: fmt.Sprint("note", i), Fields: []schema.Field{
			{Name: "text", Type: schema.TypeString, Default: "", Index: true},
			{Name: "mood", Type: schema.TypeEnum, Values: []string{"plain"}, Default: "plain"},
			{Name: "blob", Type: schema.TypeBytes, Default: schema.Bytes("")}, {Name: "other", Type: schema.TypeString, Default: ""},
		}}
		template := schema.Template{Name: fmt.Sprint("thing", i), Parts: []schema.Part{{Component: c.Name}}}
		put(text, &c, &template)
		s, err := schema.New(c)
		if err == nil {
			_, err = s.WithTemplates(template)
		}
		if err == nil {
			components, templates = append(components, c), append(templates, template)
		} else if !strings.Contains(err.Error(), strconv.Quote(text)) {
			t.Errorf("%q is refused with %v", text, err)
		}
	}
	return components, templates
}

func schemaOf(t *testing.T, components []schema.Component, templates []schema.Template) *schema.Schema {
	t.Helper()
	s, err := schema.New(components...)
	must(t, err)
	s, err = s.WithTemplates(templates...)
	must(t, err)
	return s
}

// contents returns the declarations and the values of the world at path, which it opens and closes.
func contents(t *testing.T, path string, o store.Options) map[string]any {
	t.Helper()
	w, err := store.Open(path, o)
	must(t, err)
	all := map[string]any{"components": w.Schema().Components(), "templates": w.Schema().Templates()}
	must(t, errors.Join(w.View(func(tx *store.Tx) error {
		for h := range tx.Entities(store.Condition{}) {
			e := tx.Entity(h)
			for _, name := range e.Components() {
				all[fmt.Sprintf("%d %s %s", h, e.Template(), name)] = e.List(name)
			}
		}
		return nil
	}), w.Close()))
	return all
}

func same(t *testing.T, stage string, want, got map[string]any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(schema.Component{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s changed text (-want +got):\n%s", stage, diff)
	}
}

func TestTextStaysText(t *testing.T) {
	for name, put := range places {
		t.Run(name, func(t *testing.T) {
			components, templates := declarations(t, put)
			o := store.Options{Schema: schemaOf(t, components, templates), Init: func(tx *store.Tx) error {
				for i, template := range templates {
					tx.SpawnFrom(template.Name)
					text := awkward[i]
					_, _ = tx.Exec(`INSERT INTO "`+components[i].Name+`" (handle, other, blob) VALUES (?, ?, ?)`,
						tx.SpawnFrom(templates[(i+1)%len(templates)].Name), text, []byte(text))
				}
				return nil
			}}
			want, path := contents(t, store.Memory, o), newPath(t)
			contents(t, path, o)
			same(t, "the file", want, contents(t, path, store.Options{}))
			must(t, errors.Join(store.Check(path)...))
			same(t, "an export", want, exported(t, path))
			generated(t, o.Schema)
			same(t, "a migration", want, migrated(t, path, components, templates))
		})
	}
}

func exported(t *testing.T, path string) map[string]any {
	root := t.TempDir()
	dir := filepath.Join(root, "game")
	w, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	must(t, errors.Join(w.View(func(tx *store.Tx) error { _, err := loader.Export(tx, dir, loader.ExportOptions{}); return err }), w.Close()))
	if names(t, dir) != "game" {
		t.Errorf("the export wrote %s", names(t, dir))
	}
	game, err := loader.Load(os.DirFS(dir))
	must(t, err)
	return contents(t, store.Memory, store.Options{Schema: game.Schema, Init: game.Populate})
}

// migrated takes the world through migrations that rebuild every table, and back.
func migrated(t *testing.T, path string, components []schema.Component, templates []schema.Template) map[string]any {
	dir, listed := t.TempDir(), slices.Clone(components)
	for i := range listed {
		listed[i].Multiple = true
	}
	if _, err := migrations.New(dir, "../up", migrations.Options{Schema: schemaOf(t, components, templates)}); err == nil {
		t.Error("a path can name a migration")
	}
	for _, step := range [][]schema.Component{components, listed, components} {
		_, err := migrations.New(dir, "step", migrations.Options{Schema: schemaOf(t, step, templates)})
		must(t, err)
	}
	return contents(t, path, store.Options{Schema: schemaOf(t, components, templates), Migrations: os.DirFS(dir)})
}

// generated fails the test if text has become code or a directive in the generated Go, or an enum's value has changed.
func generated(t *testing.T, s *schema.Schema) {
	source, err := loader.Generate(s, "game")
	must(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), "game.go", source, 0)
	must(t, err)
	literals := map[string]bool{}
	for node := range ast.Preorder(file) {
		if f, ok := node.(*ast.FuncDecl); ok && f.Name.Name == "init" {
			t.Error("the generated code has a func init")
		} else if literal, ok := node.(*ast.BasicLit); ok {
			text, _ := strconv.Unquote(literal.Value)
			literals[text] = true
		}
	}
	for line := range strings.Lines(string(source)) {
		if strings.HasPrefix(strings.TrimSpace(line), "//go:") {
			t.Errorf("the generated code has the directive %s", line)
		}
	}
	for _, c := range s.Components() {
		for _, f := range c.Fields {
			if i := slices.IndexFunc(f.Values, func(value string) bool { return !literals[value] }); i >= 0 {
				t.Errorf("the generated code lacks the value %q", f.Values[i])
			}
		}
	}
}

func TestPathsStayPaths(t *testing.T) {
	all := []string{"a b", "100%", "%41%00", "a#b", "it's;", "é世", "-wal", "a&mode=memory"}
	if runtime.GOOS != "windows" {
		all = append(all, "what?mode=ro", "file:x", ":memory:", `a\b"`, "two\nlines")
	}
	var o oracle
	for _, name := range all {
		dir := filepath.Join(t.TempDir(), name)
		must(t, os.Mkdir(dir, 0o755))
		path := filepath.Join(dir, name)
		g := playing(t, path, store.Options{}, 2)
		must(t, errors.Join(g.Backup(path+" copy"), g.Close()))
		o.expect(t, path+" copy", 2, 2)
		if names(t, path) != name+" "+name+" copy" || names(t, dir) != name {
			t.Errorf("a world named %q left %q", name, names(t, path))
		}
	}
	path := newPath(t)
	if _, err := openGame(path+"\x00.bak", store.Options{}); err == nil || names(t, path) != "" {
		t.Errorf("a path with a NUL gave %v, and left %q", err, names(t, path))
	}
}
