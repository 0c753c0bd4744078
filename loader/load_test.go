package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
)

type files map[string]string

func (f files) fs() fs.FS {
	folder := fstest.MapFS{}
	for name, text := range f {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder
}

func (f files) with(more files) files {
	out := files{}
	for _, set := range []files{f, more} {
		for name, text := range set {
			out[name] = text
		}
	}
	return out
}

func (f files) without(name string) files {
	out := f.with(nil)
	delete(out, name)
	return out
}

var fleet = files{
	"fleet.components": `- name: hull
  description: |
    Keeps the water out,
      mostly
  required: position
  fields:
    - {name: maxPlates, type: int, default: 20, min: 1}
    - {name: plates, type: int, default: 20, max: maxPlates}
- name: flag
  fields:
    - name: label
      type: string
      default: plain
    - {name: size, type: float, default: 1.5}
    - {name: wind, type: vec2, default: [1, 2]}
    - {name: raised, type: bool, default: true}
    - {name: owner, type: ref}
- name: turret
  multiple: true
  fields:
    - {name: side, type: enum, values: [port, aft]}
- name: sail
  fields: []
`,
	"ship.template": `name: ship
description: Floats
parent: none
components:
  - hull
  - sail
  - flag:
      label: free port
      size: 2.5
`,
	"barge.template": `name: barge
parent: ship
components:
  - hull: {maxPlates: 60, plates: 60}
  - sail: none
  - turret: [{side: port}, {side: aft}]
`,
	"harbour.gameobjects": `- handle: 7
  template: barge
  components:
    - position:
        position: (7, 2, 0)
    - flag:
        label: 港の旗
        owner: 9
- handle: 9
  template: ship
`,
	"ecsql.yaml":            "tick: 5\nseed: -3\nnext_handle: 20\n",
	"subsystems/10_rot.sql": "UPDATE hull\n  SET plates = plates - 1;",
	"migrations/001_a.sql":  "-- +goose Up\nSELECT 1;",
}

func mustLoad(t testing.TB, f files) *Game {
	t.Helper()
	g, err := Load(f.fs())
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// contents prints all that was read from a game's YAML.
func contents(t testing.TB, g *Game) string {
	declared, err := g.Schema.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	out := fmt.Sprintln(string(declared), g.settings.tick, *g.Seed, g.settings.nextHandle, g.Warnings)
	for _, o := range g.objects.objects {
		out += fmt.Sprintln(o.handle, o.recipe.name, o.steps)
	}
	return out
}

func wide(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func reindent(spaces, with string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if rest := strings.TrimLeft(line, " "); rest != "mostly" && !strings.HasPrefix(rest, "Keeps") {
				lines[i] = strings.ReplaceAll(line[:len(line)-len(rest)], spaces, with) + rest
			}
		}
		return strings.Join(lines, "\n")
	}
}

var savedAs = map[string]func(string) string{
	"CRLF":           strings.NewReplacer("\n", "\r\n").Replace,
	"CR":             strings.NewReplacer("\n", "\r").Replace,
	"BOM":            func(s string) string { return "\ufeff" + s },
	"UTF-16LE":       func(s string) string { return wide("\ufeff"+s, false) },
	"UTF-16BE":       func(s string) string { return wide("\ufeff"+s, true) },
	"UTF-16 bare":    func(s string) string { return wide(s, false) },
	"no-break space": reindent(" ", "\u00a0"),
}

var typedAs = map[string]func(string) string{
	"tabs of 2":        reindent("  ", "\t"),
	"tabs of 4":        reindent("    ", "\t"),
	"tabs of 8":        reindent("        ", "\t"),
	"no-break colons":  strings.NewReplacer(": ", ":\u00a0", ", ", ",\u00a0", "- ", "-\u00a0").Replace,
	"no final newline": strings.TrimSpace,
	"comments":         func(s string) string { return "# top\n\n" + strings.ReplaceAll(s, "}\n", "} # note\n") + "\t# end\n" },
	"documents": func(s string) string {
		return "---\n" + strings.ReplaceAll(s, "\n- ", "\n---\n- ") + "...\n---\n"
	},
	"case":         strings.NewReplacer("none", "None", "type: int", "Type: INT", "true", "TRUE", "components:", "Components:").Replace,
	"type names":   strings.NewReplacer(": int,", ": long,", "float", "double", "bool", "boolean", "string", "text").Replace,
	"quoted":       strings.NewReplacer(": 60", `: "60"`, "2.5", "'2.5'", "handle: 7", `"handle": "7"`, "tick: 5", `tick: "5"`).Replace,
	"bare vector":  strings.NewReplacer("(7, 2, 0)", "7, 2", "[1, 2]", "1, 2").Replace,
	"list vector":  strings.NewReplacer("(7, 2, 0)", "[7, 2]", "[1, 2]", "(1, 2)").Replace,
	"map vector":   strings.NewReplacer("(7, 2, 0)", "{y: 2, x: 7}", "[1, 2]", "{X: 1, Y: 2}").Replace,
	"braces":       strings.NewReplacer("\n        position: (7, 2, 0)", " {position: (7,2,0)}").Replace,
	"shorthand":    strings.NewReplacer("\n        position: (7, 2, 0)", " {x: 7, y: 2}").Replace,
	"level fields": strings.NewReplacer("\n      label: free", "\n    label: free", "\n      size", "\n    size").Replace,
	"merges": strings.NewReplacer("- {name: maxPlates, type: int, default: 20, min: 1}",
		"- {<<: &int {type: int, default: 20, name: x}, name: maxPlates, min: 1}", "plates, type: int, default: 20", "plates, <<: [*int]").Replace,
}

func TestOrdinaryFilesLoadAsCleanOnes(t *testing.T) {
	clean := mustLoad(t, fleet)
	for _, variants := range []map[string]func(string) string{savedAs, typedAs} {
		for name, change := range variants {
			t.Run(name, func(t *testing.T) {
				changed := files{"empty.gameobjects": "", "empty.template": "# later\n", ".hidden/bad.components": "{", "._x.template": "\x00"}
				for path, text := range fleet {
					if savedAs[name] != nil || !strings.HasSuffix(path, ".sql") {
						text = change(text)
					}
					changed[strings.Replace(path, ".template", ".Template", 1)] = text
				}
				g := mustLoad(t, changed)
				if diff := cmp.Diff(contents(t, clean), contents(t, g)); diff != "" {
					t.Error(diff)
				}
				if diff := cmp.Diff(clean.Subsystems, g.Subsystems); diff != "" {
					t.Error(diff)
				}
				if text, _ := fs.ReadFile(g.Migrations, "001_a.sql"); string(text) != changed["migrations/001_a.sql"] {
					t.Errorf("migration is %q", text)
				}
			})
		}
	}
}

func templateValue(t *testing.T, g *Game, template, component, field string) any {
	t.Helper()
	resolved, err := g.Schema.Resolve(template)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range resolved.Parts {
		if p.Component == component {
			return p.Values[field]
		}
	}
	return nil
}

func TestStringsKeepWhatWasTyped(t *testing.T) {
	typed := map[string]string{
		`"#ff0000"`: "#ff0000", `"null"`: "null", "": "", "a\u00a0b": "a\u00a0b", "\"a:\u00a0b\"": "a:\u00a0b", "x # note": "x",
		"|\n        a\n        \tb": "a\n\tb\n", "|\n\t\ta\n\t\t\tb": "a\n\tb\n",
	}
	for _, text := range []string{"no", "010", "1.10", "none", "1,5", "0x1F", "2001-01-01", "1e3", "True", ".inf"} {
		typed[text] = text
	}
	for text, want := range typed {
		g := mustLoad(t, fleet.with(files{"a.template": "components:\n  - flag:\n      label: " + text}))
		if got := templateValue(t, g, "a", "flag", "label"); got != want || len(g.Warnings) > 0 {
			t.Errorf("%q reads as %q, with warnings %v", text, got, g.Warnings)
		}
	}
}

func TestNoneInQuotesIsTextForALoneString(t *testing.T) {
	g := mustLoad(t, files{
		"a.components": "- {name: motto, fields: [{name: text, type: string}]}",
		"a.template":   "components: [motto: 'none']",
		"b.template":   "parent: a\ncomponents: [motto: none]",
	})
	if a, b := templateValue(t, g, "a", "motto", "text"), templateValue(t, g, "b", "motto", "text"); a != "none" || b != nil {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestAFileSystemMayTakeAccentsApart(t *testing.T) {
	mustLoad(t, files{"cafe\u0301.template": "parent: none", "a.gameobjects": "- template: caf\u00e9"})
}

func TestBaseTemplateReachesDescendants(t *testing.T) {
	family := fleet.with(files{"t0.template": "parent: ship\ncomponents:\n  - flag: {size: 9}"})
	for i := 1; i <= 100; i++ {
		family[fmt.Sprintf("t%d.template", i)] = fmt.Sprintf("parent: t%d", i-1)
	}
	family["ship.template"] = strings.NewReplacer("free port", "edited", "2.5", "4").Replace(family["ship.template"])
	g := mustLoad(t, family)
	if label, size := templateValue(t, g, "t100", "flag", "label"), templateValue(t, g, "t100", "flag", "size"); label != "edited" || size != 9.0 {
		t.Errorf("label is %v and size %v", label, size)
	}
}

func TestInferredFields(t *testing.T) {
	g := mustLoad(t, files{
		"a.components": "- name: look",
		"a.template":   "components:\n  - look: {zoom: '2', at: [1, 2], on: True, file: a.png, box: (1, 2)}",
		"b.template":   "components:\n  - look:\n      at: 1, 2, 3\n      box: 64,64",
		"c.template":   "components: [look]",
	})
	look, _ := g.Schema.Component("look")
	want := []schema.Field{
		{Name: "at", Type: schema.TypeVec3, Default: schema.Vec3{}}, {Name: "box", Type: schema.TypeVec2, Default: schema.Vec2{}},
		{Name: "file", Type: schema.TypeString, Default: ""}, {Name: "on", Type: schema.TypeBool, Default: false},
		{Name: "zoom", Type: schema.TypeFloat, Default: 0.0},
	}
	if diff := cmp.Diff(want, look.Fields); diff != "" {
		t.Error(diff)
	}
	pasted := "- name: look\n  fields:\n"
	for _, warning := range g.Warnings {
		_, line, _ := strings.Cut(warning.Message, `"fields:" `)
		pasted += "    " + line + "\n"
	}
	declared, _ := mustLoad(t, files{"a.components": pasted}).Schema.Component("look")
	if diff := cmp.Diff(want, declared.Fields); diff != "" {
		t.Errorf("pasting the warnings: %s", diff)
	}
}

func TestLongListsAreParsedInPieces(t *testing.T) {
	const item, count = "- template: ship # padding padding padding padding padding padding padding padding\n", 7000
	list := strings.Repeat(item, count)
	for name, text := range map[string]string{
		"plain":  "- {}\n" + list + "- {}\n",
		"anchor": "- &a {template: ship}\n" + list + "- *a\n",
		"quoted": list + "- components: [flag: {label: \"a\n" + list + "\"}]\n- {}\n",
	} {
		if got := len(mustLoad(t, fleet.with(files{"harbour.gameobjects": text})).objects.objects); got != count+2 {
			t.Errorf("%s: %d objects", name, got)
		}
	}
	for _, last := range []string{"- template: raft\n", "- a: b: c\n"} {
		_, err := Load(fleet.with(files{"harbour.gameobjects": list + last}).fs())
		if faults, _ := errors.AsType[Faults](err); len(faults) != 1 || faults[0].Line != count+1 {
			t.Errorf("got %v", err)
		}
	}
}
