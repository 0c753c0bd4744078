package loader

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
)

var dungeon = files{
	"a.components": `- name: health
  fields:
    - {name: max, type: int, default: 10, min: 1}
    - {name: regen, type: float, default: 0}
- name: route
  fields:
    - {name: path, type: list, of: vec2, default: []}
- name: loot
  fields:
    - {name: drops, type: list, of: template, default: []}
    - {name: odds, type: list, of: float, default: [1]}
    - {name: tags, type: list, of: string, default: none}
    - {name: corpse, type: template}
- name: weapon
  fields:
    - {name: kind, type: enum, values: [claw, blade], default: claw}
    - {name: label, type: string, default: ""}
- {name: carried, fields: [{name: by, type: ref, on_delete: despawn}]}
- {name: faction, fields: [{name: leader, type: ref}]}
- {name: wings, fields: []}`,
	"beast.template":  "abstract: true\ncomponents: [health: {max: 30, regen: 1}, weapon]",
	"flying.template": "abstract: true\ncomponents: [health: {max: 5}, wings]",
	"coin.template":   "components: [position: none]",
	"bag.template":    "children: [{template: coin, ref: carried.by}]",
	"bat.template": `parent: [beast, flying]
components:
  - loot: {drops: [coin, bag], corpse: coin}
children:
  - template: bag
    ref: carried.by
    components: [weapon: {label: sack}]`,
}

func TestParentsChildrenAndNames(t *testing.T) {
	w := build(t, dungeon.with(files{"a.gameobjects": `- {template: bat, components: [faction: queen]}
- {name: queen, handle: 2, template: bat, children: none, components: [faction: {leader: queen}]}`}).fs())
	wantRows(t, w, "SELECT handle || ' ' || max || ' ' || regen || ' ' || leader || ' ' || drops || corpse FROM health JOIN wings USING (handle) "+
		"JOIN faction USING (handle) JOIN loot USING (handle) ORDER BY handle", `2 5 1.0 2 ["coin","bag"]coin`, `3 5 1.0 2 ["coin","bag"]coin`)
	const carried = "SELECT handle || template || \"by\" || coalesce(label, '') FROM entity JOIN carried USING (handle) LEFT JOIN weapon USING (handle) ORDER BY handle"
	wantRows(t, w, carried, "4bag3sack", "5coin4")

	exported := roundTrip(t, w)
	done := must(importInto(t, w, exported.fs(), ImportOptions{Numbering: Renumber}))(t)
	if len(done.Entities) != 4 {
		t.Errorf("an export of 4 entities came back as %v", done.Entities)
	}
	done = must(importInto(t, w, files{"a.gameobjects": "- {name: purse, template: bag}"}.fs(), ImportOptions{}))(t)
	want := Imported{Entities: []schema.Handle{10, 11}, Names: map[string]schema.Handle{"purse": 10}, Handles: map[schema.Handle]schema.Handle{}}
	if diff := cmp.Diff(want, done); diff != "" {
		t.Error(diff)
	}
}

func TestAnOlderExportGetsNoChildren(t *testing.T) {
	earlier := export(t, build(t, dungeon.with(files{"bag.template": "parent: none", "a.gameobjects": "- template: bag"}).fs()))
	w := build(t, dungeon.fs())
	must(importInto(t, w, earlier.fs(), ImportOptions{}))(t)
	wantRows(t, w, "SELECT template FROM entity", "bag")
}

func TestListsAsTheyAreTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"route: [[1, 2], [3.5, 4]]":                   "[[1.0,2.0],[3.5,4.0]]",
		"route: [(1, 2), (3.5,4)]":                    "[[1.0,2.0],[3.5,4.0]]",
		"route: {path: [{x: 1, y: 2}, '3.5, 4']}":     "[[1.0,2.0],[3.5,4.0]]",
		"route:\n      - (1, 2)\n      - 3.5, 4":      "[[1.0,2.0],[3.5,4.0]]",
		"route:\n      path: (1, 2), (3.5, 4)":        "[[1.0,2.0],[3.5,4.0]]",
		"route: []":                                   "[]",
		"route: {path: none}":                         "[]",
		"loot: {tags: [no, 010, 'a, b', none, '']}":   `["no","010","a, b","none",""]`,
		"loot:\n      tags: a, b":                     `["a","b"]`,
		"loot:\n      tags: a":                        `["a"]`,
		"loot:\n      tags:\n      - a, b\n      - c": `["a, b","c"]`,
	} {
		t.Run(typed, func(t *testing.T) {
			w := build(t, dungeon.with(files{"a.gameobjects": "- components:\n  - " + typed}).fs())
			wantRows(t, w, "SELECT path FROM route UNION ALL SELECT tags FROM loot", want)
		})
	}
}

func TestEachFaultOfGameDataIsNamedOnce(t *testing.T) {
	game := dungeon.with(files{"uses.gameobjects": "- {name: boss, template: bat, components: [loot: {corpse: bag}]}"})
	for _, c := range [][3]string{
		{"beast.template", "parent: [coin, bat]", `beast.template:1:1: its parents form a cycle: beast -> bat -> beast`},
		{"z.template", "parent: [beast, flyng]", `z.template:1:1: *did you mean "flying"?`},
		{"coin.template", "children:\n- {template: bag, ref: carried.by}", `coin.template:2:3: *no end: coin -> bag -> coin`},
		{"z.template", "children:\n- {template: bag, ref: carried.by}\n- {template: con, ref: carried.by}", `z.template:3:3: *did you mean "coin"?`},
		{"z.template", "children:\n- {template: beast, ref: carried.by}", `z.template:2:3: *abstract`},
		{"z.template", "children:\n- {template: bag, ref: health.max}", `z.template:2:3: *health.max`},
		{"z.template", "children:\n- {template: bag, ref: carried.by, components: [health: {max: 0}]}", `z.template:2:58: *below its min`},
		{"z.template", "children: [bag]", `z.template:1:12: a child is written as keys and values`},
		{"z.template", "components: [loot: {drops: [coin, bg]}]", `z.template:1:21: *did you mean "bag"?`},
		{"z.template", "components: [faction: boss]", `z.template:1:23: *only an object can name another`},
		{"z.template", "patch: true", `z.template:1:1: this is a patch, but neither`},
		{"z.template", "components: [loot: {odds: [1, x]}]", `z.template:1:31: loot.odds: "x" is not a number`},
		{"z.template", "components: [loot: {odds: [0,5, 1]}]", `z.template:1:27: loot.odds is ambiguous`},
		{"z.template", "components:\n- loot:\n    odds: 0,5", `z.template:3:11: loot.odds is ambiguous`},
		{"z.template", "components: [loot: {odds: {a: 1}}]", `z.template:1:27: loot.odds takes a list`},
		{"z.template", "components:\n- loot:\n    tags:\n    - #f00", `z.template:4:*YAML takes #f00 for a comment`},
		{"z.components", "- {name: z, fields: [{name: a, type: list}]}", `z.components:1:22: `},
		{"z.components", "- {name: z, fields: [{name: a, type: list, of: ref}]}", `z.components:1:44: `},
		{"z.components", "- {name: z, fields: [{name: a, type: template, default: con}]}", `z.components:1:48: *did you mean "coin"?`},
		{"z.gameobjects", "- template: beast", `z.gameobjects:1:3: template "beast" is abstract`},
		{"z.gameobjects", "- components: [loot: {corpse: con}]", `z.gameobjects:1:23: loot.corpse: *did you mean "coin"?`},
		{"z.gameobjects", "- components: [faction: bos]", `z.gameobjects:1:16: faction.leader is "bos", but no object has that name; did you mean "boss"?`},
		{"z.gameobjects", "- name: boss", `z.gameobjects:1:3: the name "boss" is used twice; the first is at uses.gameobjects:1:4`},
		{"z.gameobjects", "- name: 7", `z.gameobjects:1:3: "7" cannot name an object`},
		{"z.gameobjects", "- children: [{template: bag}]", `z.gameobjects:1:3: an object can only say "children: none"`},
		{"levels/one/setup/a.sql", "SELECT 1", `levels/one/setup/a.sql: warning: this file is not read`},
		{"sql/a.sql", "SELECT 1", `sql/a.sql: warning: this file is not read`},
		{"items.template.csv", "name", `items.template.csv: warning: *"items.templates.csv"`},
	} {
		t.Run(c[2], func(t *testing.T) { wantFaults(t, faultsOf(game.with(files{c[0]: c[1]})), c[2]) })
	}
	wantFaults(t, faultsOf(game.with(files{"prices.csv": "\xff,name\n\"", "templates.csv": "x"})))
}

// Allocations stand for work, since they do not depend on the machine's load.
func TestWorkGrowsInStepWithTheData(t *testing.T) {
	lines := func(n int, line func(i int) string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(line(i) + "\n")
		}
		return text.String()
	}
	rows := func(n int, row func(i int) string) string { return "name,parent,health.max\n" + lines(n, row) }
	flat := func(i int) string { return fmt.Sprintf("t%d,beast,%d", i, i+1) }
	for name, game := range map[string]func(n int) files{
		"templates": func(n int) files {
			game := files{"t0.template": "parent: beast"}
			for i := 1; i < n; i++ {
				game[fmt.Sprintf("t%d.template", i)] = fmt.Sprintf("parent: t%d\ncomponents: [health: {max: %d}]", i-1, i)
			}
			return game
		},
		"rows": func(n int) files { return files{"a.templates.csv": rows(n, flat)} },
		"diamonds": func(n int) files {
			return files{"a.templates.csv": rows(n, func(i int) string { return fmt.Sprintf("t%d,t%d;t%d", i+2, i, i+1) }) + "t0\nt1,beast"}
		},
		"parents": func(n int) files {
			return files{"a.templates.csv": rows(n, flat), "z.template": "components: [health]\nparent:\n" + lines(n, func(i int) string { return fmt.Sprint("- t", i) })}
		},
		"children": func(n int) files {
			return files{"z.template": "children:\n" + strings.Repeat("- {template: bag, ref: carried.by}\n", n), "a.gameobjects": "- template: z"}
		},
		"names": func(n int) files {
			return files{"a.gameobjects": lines(n, func(i int) string { return fmt.Sprintf("- {name: n%d, components: [faction: n%d]}", i, (i+1)%n) })}
		},
		"faults": func(n int) files {
			return files{"a.templates.csv": rows(n, func(i int) string { return fmt.Sprintf("t%d,t%d", i+1, i) })}
		},
	} {
		t.Run(name, func(t *testing.T) {
			work := func(n int) float64 {
				fsys := dungeon.with(game(n)).fs()
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				faults := must(Check(fsys, CheckOptions{}))(t)
				runtime.ReadMemStats(&after)
				if (len(faults) > 0) != (name == "faults") {
					t.Errorf("the faults are %v", faults)
				}
				return float64(after.TotalAlloc - before.TotalAlloc)
			}
			if ratio := work(3000) / work(300); ratio > 14 {
				t.Errorf("ten times the data takes %.1f times the work", ratio)
			}
		})
	}
}

func TestAnAbstractTemplateLeavesFieldsToItsHeirs(t *testing.T) {
	game := files{
		"a.components":    "- {name: gun, fields: [{name: range, type: int}, {name: ammo, type: int}]}",
		"a.templates.csv": "name,parent,abstract,gun.range,gun.ammo\nfar,,x,9,\nfull,,x,,6\nfarther,far,x,20,",
	}
	for _, heir := range []string{"parent: [farther, full]", "parent: far\ncomponents: [gun: {ammo: !unset }]", "parent: far\ncomponents: [gun: none]"} {
		roundTrip(t, build(t, game.with(files{"z.template": heir}).fs()))
	}
	wantFaults(t, faultsOf(game.with(files{"z.template": "parent: farther", "zz.template": "parent: z"})), "z.template:1:1: gun.ammo has no default, and no parent gives it")
}
