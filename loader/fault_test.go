package loader

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
)

func faultsOf(f files) Faults {
	g, err := Load(f.fs())
	if err == nil {
		return g.Warnings
	}
	faults, _ := errors.AsType[Faults](err)
	return faults
}

// wantFaults checks that there is one fault for each pattern, in order. A * in a pattern stands for any text.
func wantFaults(t testing.TB, got Faults, patterns ...string) {
	t.Helper()
	matches := len(got) == len(patterns)
	for i := 0; matches && i < len(got); i++ {
		rest := got[i].Error()
		for j, piece := range strings.Split(patterns[i], "*") {
			before, after, found := strings.Cut(rest, piece)
			matches, rest = matches && found && (j > 0 || before == ""), after
		}
	}
	if !matches {
		t.Errorf("got\n%v\nwant\n%s", got, strings.Join(patterns, "\n"))
	}
}

func TestEachFaultIsNamedOnce(t *testing.T) {
	flag := func(line string) string { return "components:\n  - flag:\n      " + line }
	for _, c := range [][3]string{
		{"a.template", "components:\n  - hull:\n        maxplate: 3", `3:9: hull has no field "maxplate"; did you mean "maxPlates"?`},
		{"a.template", "components:\n\t- hull:\n\t\t\tmaxplate: 3", `3:4: hull has no field`},
		{"a.template", "components: [hul]", `1:14: there is no component "hul"; did you mean "hull"?`},
		{"a.template", "parnet: ship", `1:1: a template has no key "parnet"; did you mean "parent"?`},
		{"a.template", "parent: shipp", `1:1: *did you mean "ship"?`},
		{"a.template", "parent: a", `1:1: its parents form a cycle: a -> a`},
		{"a.template", "name: b", `1:1: the template is named "b", but its file "a"`},
		{"a.template", "parent: ship\nparent: barge", `2:1: "parent" is given twice; the first is at a.template:1:1`},
		{"z/ship.template", "name: ship", `1:1: template "ship" is declared twice; the first is at ship.template:1:1`},
		{"z/Ship.template", "name: Ship", `1:1: warning: *differs only in case`},
		{"a.template", "components: [hull, position: none]", `1:14: hull requires position`},
		{"a.template", "components: [sail, sail]", `1:20: sail is listed twice; the first is at a.template:1:14`},
		{"a.template", "components: [hull: {plates: 1.5}]", `1:29: hull.plates: "1.5" is not an int`},
		{"a.template", "components: [hull: {plates: 010}]", `1:29: *ambiguous`},
		{"a.template", "components: [hull: {plates: 21}]", `1:21: hull.plates is 21, above its max of 20`},
		{"a.template", "components: [hull: {plates:1}]", `1:21: *put a space after the colon`},
		{"a.template", "components: [flag: {size: 1,5}]", `1:27: *"1,5" is ambiguous`},
		{"a.template", "components: [flag: {label: red, white}]", `1:33: *holds a comma in quotes`},
		{"a.template", "components: [turret]", `1:14: turret.side has no default`},
		{"a.template", "components: [turret: {side: af}]", `1:29: *did you mean "aft"?`},
		{"a.template", "components: [hull: [{plates: 1}]]", `1:20: hull is not multiple`},
		{"a.template", flag("size: 1,5"), `3:13: *ambiguous`},
		{"a.template", flag("size:"), `3:7: flag.size has no value`},
		{"a.template", flag("label: #ff0000"), `3:7: *YAML takes #ff0000 for a comment`},
		{"a.template", flag("label: Room #5"), `3:14: warning: *YAML takes #5 for a comment`},
		{"a.template", flag("label: !wow"), `3:14: *for a tag`},
		{"a.template", flag("label: ! wow"), `3:14: *for a tag`},
		{"a.template", flag("label: !!wow"), `3:14: *for a tag`},
		{"a.template", flag("label: &co ltd"), `3:14: warning: flag.label is "ltd", since YAML takes &co for an anchor`},
		{"a.template", flag("label: Комната #5\n      size: 1"), `3:14: warning: *YAML takes #5 for a comment`},
		{"a.template", flag("size:1\n      # why\n      label: a"), `3:7: put a space after the colon`},
		{"a.template", flag("size: 1\n    label: a"), `4:5: *to set that field of flag, indent it`},
		{"a.template", "components:\n  - hull\n      plates: 3", `2:3: hull needs a colon`},
		{"a.template", "components:\n  - flag: {wind: [1, 2], label: #ff0000}\n  - hull", `2:3: YAML takes #ff0000 and the rest`},
		{"a.template", "components: [flag: {label: 'a', size: 1}, turret: [#f00]]", `1:1: YAML takes #f00 and the rest`},
		{"a.template", "components: [flag: {label: deck , 2}]", `1:35: *holds a comma in quotes`},
		{"a.template", "components: [hull: {plates: 1.000}]", `1:29: *ambiguous`},
		{"a.template", "parent: ship\n// why\n", `2:1: a comment starts with #`},
		{"z.components", "- name: a\n  fields:\n  - name: b\n    type: enum\n    values:\n    - #f00\n    - blue", `6:6: *YAML takes #f00 for a comment`},
		{"z.components", "- name: a\n  fields:\n  - b: int", `3:5: a field has no key "b"`},
		{"z.components", "- name: a\n  fields:\n  - {name: b}\n  - {name: c, type: int, max: b}", `3:5: a.b needs a type`},
		{"z.components", "- {name: a, fields: [{type: int}]}", `1:22: a field needs a name`},
		{"z.components", "- nmae: a", `1:3: *did you mean "name"?`},
		{"a.template", flag("label: [wip]"), `3:14: *put it in quotes`},
		{"a.template", flag("wind: {x: 1}"), `3:13: *both x and y`},
		{"a.template", flag("wind: [1, 2, 3]"), `3:13: *not a vec2`},
		{"a.template", flag("label: caf\xe9"), `3:17: *not UTF-8`},
		{"a.template", flag("label: a\x1b"), `3:15: *U+001B`},
		{"a.template", flag("label: a\n      size: 1\n     raised: no\n      wind: 1, 2"), `5:6: this is not valid YAML`},
		{"a.template", flag("label: \"a\n      size: 1\n"), `3:7: *close the quote`},
		{"a.template", "components:\n  - flag:\n      wind:\n\t\tx: 1", `4:1: *how wide a tab is`},
		{"a.template", "a: &a [*a]", `1:8: the alias`},
		{"a.template", "a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), `1:*limit of 64`},
		{"a.template", "```yaml\nname: a\n```", `1:1: *Markdown fence`},
		{"a.template", "name: a\n<<<<<<< HEAD\nparent: ship\n=======\n>>>>>>> b", `2:1: a merge conflict`},
		{"a.template", "components:\n  - position: 1,5, 2", `2:15: *ambiguous`},
		{"a.template", "components: [position: [1, -2,5]]", `1:24: *ambiguous`},
		{"a.template", "components: [position: {position: (1,5, 2)}]", `1:35: *ambiguous`},
		{"z.gameobjects", "- components: [hull: !unset ]", `1:22: hull: only a template`},
		{"a.templates", "", ` warning: *"a.template"`},
		{"z.components", "- name: Hull", `1:3: *twice; the first is "hull" at fleet.components:1:3`},
		{"z.components", "- name: entity", `1:3: *reserved`},
		{"z.components", "- {name: a, storage: hott}", `1:13: *did you mean "hot"?`},
		{"z.components", "- {name: a, required: hul}", `1:13: *did you mean "hull"?`},
		{"z.components", "- {name: a, unique: [b, c], fields: []}", `1:21: unique is ambiguous`},
		{"z.components", "- name: a\n  fields:\n  - {name: b, type: flaot}", `3:15: *did you mean "float"?`},
		{"z.components", "- name: a\n  fields:\n  - {name: b, type: int, default: 0, min: 1}", `3:26: *below its min`},
		{"z.components", "- name: a\n  fields:\n  - {name: b, type: int}\n  - {name: B, type: int}", `4:6: *first is at z.components:3:6`},
		{"z.gameobjects", "- handle: 7", `1:3: handle 7 is used twice; the first is at harbour.gameobjects:1:3`},
		{"z.gameobjects", "- handle: 0", `1:3: a handle is from 1`},
		{"z.gameobjects", "- handle: 9007199254740993", `1:11: *not a handle`},
		{"z.gameobjects", "- template: barg", `1:3: *did you mean "barge"?`},
		{"z.gameobjects", "- components: [flag: {owner: 8}]", `1:23: flag.owner is 8, but nothing has that handle`},
		{"z.gameobjects", "- {template: ship, components: [position: none]}", `1:33: hull requires position`},
		{"z.gameobjects", "- {template: barge, components: [hull: {plates: 61}]}", `1:41: hull.plates is 61, above its max of 60`},
		{"z.gameobjects", "- components: [turret: [{side: aft}, {}]]", `1:38: turret.side has no default`},
		{"ecsql.yaml", "tick: -1", `1:1: tick is -1`},
		{"ecsql.yaml", "sead: 1", `1:1: *did you mean "seed"?`},
	} {
		t.Run(c[2], func(t *testing.T) { wantFaults(t, faultsOf(fleet.with(files{c[0]: c[1]})), c[0]+":"+c[2]) })
	}
}

func TestOneRunReportsEveryFaultAndNoEchoes(t *testing.T) {
	wantFaults(t, faultsOf(files{
		"a.components": "- name: hull\n  fields:\n  - {name: a, type: itn}\n  - {name: b, type: int, default: 1, max: a}\n" +
			"- {name: near}\n- {name: sun, singleton: true, required: near, fields: [{name: id, type: int, unique: true}]}\n- name: open",
		"b.components":  "- name: lost\n  oops",
		"a.template":    "parent: b\ncomponents: [hull: {a: 1, b: x}, near, lost, open: {v: 1}]",
		"b.template":    "parent: a\ncomponents: [open: {v: fast}]",
		"c.template":    "parent: a",
		"d.template":    "components: [sun: {id: !unset }]",
		"a.gameobjects": "- template: c\n  components: [hull: {c: 1}]\n- {template: d, components: [sun: 1]}\n- components: [sun: 1]",
		"b.gameobjects": "- template: d",
	}),
		`a.components:3:15: *no type "itn"`,
		`a.components:5:4: *reserved`,
		`a.gameobjects:2:23: hull has no field "c"`,
		`a.gameobjects:4:16: sun is a singleton, and the object at a.gameobjects:3:30`,
		`a.gameobjects:4:16: sun.id must be unique, but 1 is also at a.gameobjects:3:30`,
		`a.template:2:30: hull.b: "x" is not an int`,
		`b.components:2:3: this is not valid YAML`,
		`b.gameobjects:1:3: sun.id has no default`,
		`b.gameobjects:1:3: sun is a singleton`,
		`b.template:1:1: its parents form a cycle: b -> a -> b`,
		`b.template:2:21: open.v looks like a string here, but like a float at a.template:2:53`,
	)
}

func TestUnsetTransientFieldsStartAtZero(t *testing.T) {
	wantFaults(t, faultsOf(files{
		"a.components":  "- {name: seat, storage: transient, fields: [{name: row, type: int, min: 1}, {name: id, type: int, unique: true}]}",
		"a.template":    "components: [seat: !unset ]",
		"a.gameobjects": "- template: a\n- {template: a, components: [seat: {row: 1, id: 0}]}",
	}), "a.gameobjects:1:3: seat.row is 0, below its min", "a.gameobjects:2:45: seat.id must be unique")
}

func TestAnEmptyFileIsNamedBesideAFault(t *testing.T) {
	wantFaults(t, faultsOf(fleet.with(files{"barge.template": ""})), `barge.template: warning: *empty`, `harbour.gameobjects:2:3: *no template "barge"`)
}

func TestLimits(t *testing.T) {
	bomb := "- &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("- &a%d [*a%d, *a%[2]d]\n", i+1, i)
	}
	wantFaults(t, faultsOf(files{"a.gameobjects": bomb}), "a.gameobjects:*limit of 5000000 values")
	wantFaults(t, faultsOf(files{"a.template": strings.Repeat("a", yamltext.MaxPieceBytes+1)}), "a.template:1:1: *limit of 16 MiB")

	dir := t.TempDir()
	sparse := filepath.Join(dir, "a.gameobjects")
	if err := errors.Join(os.WriteFile(sparse, nil, 0o666), os.Truncate(sparse, source.MaxFileBytes+1)); err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]string{dir: "limit of 128 MiB", t.TempDir(): "has no .components", filepath.Join(dir, "gone"): "cannot read"} {
		if _, err := Load(os.DirFS(folder)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
