package loader

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var frost = files{
	"frost.components": `- {name: chill, required: health, fields: [{name: degrees, type: int, default: 3}, {name: source, type: ref}]}
- {name: weapon, patch: true, fields: [{name: kind, values: [icicle]}]}`,
	"bat.template":           "patch: true\ncomponents: [chill, loot: {corpse: bag}, wings: none]",
	"more.templates.csv":     "name,parent,patch,weapon.kind,health.max\nyeti,beast,,icicle,\nbeast,,TRUE,,40",
	"frost.gameobjects":      "- {template: yeti, components: [chill: {source: queen}]}",
	"setup/a.sql":            "UPDATE chill SET degrees = degrees * 2",
	"subsystems/15_cold.sql": "UPDATE chill SET degrees = degrees + 1",
}

var lair = dungeon.with(files{
	"a.gameobjects":       "- {name: queen, template: bat, children: none}",
	"setup/z.sql":         "UPDATE health SET regen = 2",
	"subsystems/10_a.sql": "SELECT 1",
	"subsystems/20_b.sql": "SELECT 2",
})

func TestAModAddsFilesOfEveryKind(t *testing.T) {
	mods := []Mod{{Name: "frost", FS: frost.fs()}, {Name: "hard", FS: files{"yeti.template": "patch: true\nparent: flying"}.fs()}}
	g := must(LoadWith(lair.fs(), LoadOptions{Mods: mods}))(t)
	var order []string
	for _, s := range g.Subsystems {
		order = append(order, s.Mod+"/"+s.Name)
	}
	got := []any{order, g.Schema.Mods(), must(g.Schema.Component("chill"))(t).Mod, must(g.Schema.Component("weapon"))(t).Fields[0].ModValues, templateValue(t, g, "beast", "health", "max")}
	want := []any{[]string{"/10_a", "frost/15_cold", "/20_b"}, []schema.Mod{{Name: "frost"}, {Name: "hard"}}, "frost", map[string]string{"icicle": "frost"}, int64(40)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	w := open(t, store.Options{Schema: g.Schema, Init: g.Populate})
	wantRows(t, w, "SELECT template || kind || max || degrees || coalesce(source, '-') FROM entity JOIN weapon USING (handle) "+
		"JOIN health USING (handle) JOIN chill USING (handle) ORDER BY handle", "batclaw56-", "yetiicicle561")
	wantRows(t, w, "SELECT drops || corpse FROM loot", `["coin","bag"]bag`)
	wantRows(t, w, "SELECT handle FROM wings", "2")
	roundTrip(t, w)
	wantFaults(t, must(Check(lair.fs(), CheckOptions{Mods: mods}))(t))
}

func TestEachFaultOfAModHasItsPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"bat.template", "parent: beast", `m/bat.template:1:1: template "bat" is declared twice; the first is at bat.template:1:1; *"patch: true"`},
		{"bats.template", "patch: true", `m/bats.template:1:1: this is a patch, but *did you mean "bat"?`},
		{"late.template", "patch: true", `m/late.template:1:1: this is a patch, but`},
		{"bat.template", "patch: true\ncomponents: [health: {max: 0}]", `m/bat.template:2:23: health.max is 0`},
		{"beast.template", "patch: true\nparent: nobody", `m/beast.template:2:1: parent: *"nobody"`},
		{"a.components", "- {name: wings, fields: []}", `m/a.components:1:4: *twice; the first is "wings" at a.components:20:4`},
		{"a.components", "- {name: wing, patch: true}", `m/a.components:1:16: this is a patch, but`},
		{"a.components", "- {name: weapon, patch: true, storage: hot}", `m/a.components:1:31: *not change its storage`},
		{"a.components", "- {name: weapon, patch: true, fields: [{name: label, values: [a]}]}", `m/a.components:1:41: weapon has no enum "label"`},
		{"a.gameobjects", "- name: queen", `m/a.gameobjects:1:3: *the first is at a.gameobjects:1:4`},
		{"subsystems/10_a.sql", "SELECT 1", `m/subsystems/10_a.sql: *twice; the first is at subsystems/10_a.sql`},
		{"subsystems/x.sql", "SELECT oops", `m/subsystems/x.sql:1:8: *oops`},
		{"notes.txt", "", `m: the folder has no`},
		{"migrations/001_a.sql", "", `m/migrations/001_a.sql: warning: a mod's migrations are not run`},
	} {
		t.Run(c[2], func(t *testing.T) {
			mods := []Mod{{Name: "m", FS: files{c[0]: c[1]}.fs()}, {Name: "later", FS: files{"late.template": "parent: none"}.fs()}}
			wantFaults(t, must(Check(lair.fs(), CheckOptions{Mods: mods}))(t), c[2])
		})
	}

	dir := t.TempDir()
	lair.with(files{"mods/m/x.template": "parent: none"}).writeTo(t, dir)
	inside := Mod{Name: "m", FS: os.DirFS(filepath.Join(dir, "mods", "m"))}
	wantFaults(t, must(Check(os.DirFS(dir), CheckOptions{Mods: []Mod{inside}}))(t), "m: this mod's folder is mods/m, *move it out")
	for want, mods := range map[string][]Mod{"given twice": {inside, inside}, "needs a name": {{FS: inside.FS}}, "cannot read": {{Name: "m", FS: os.DirFS(dir + "x")}}} {
		if _, err := LoadWith(lair.fs(), LoadOptions{Mods: mods}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
