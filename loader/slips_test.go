package loader

import (
	"runtime"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/loader/internal/source"
)

func TestSlipsKeepTheirMeaningAndBringAWarning(t *testing.T) {
	game := files{
		"a.components": `- {name: crate, fields: [{name: size, type: vec3, default: [1, 1, 0]}, {name: key, type: string, default: ""}, {name: seal, type: bytes, default: ""}]}
- {name: sign, fields: [{name: text, type: string, default: ""}]}`,
		"big.template": "components: [crate: {size: [4, 5, 6]}]",
	}
	for _, c := range []struct{ object, query, value, warning string }{
		{"{template: big, components: [crate: {size: {x: 8, y: 9}}]}", "SELECT size_z FROM crate", "0", "crate.size has no z here, so it becomes 0 and does not stay 6"},
		{"{template: big, components: [crate: {size: [8, 9]}]}", "SELECT size_z FROM crate", "0", "no z here"},
		{"{template: big, components: [crate: {size: (8, 9)}]}", "SELECT size_z FROM crate", "0", "no z here"},
		{"{template: big, components: [crate: {size: (8, 9, 0)}]}", "SELECT size_z FROM crate", "0", ""},
		{"components: [crate: {size: {x: 8, y: 9}}]", "SELECT size_z FROM crate", "0", ""},
		{"components: [crate: {key: null}]", "SELECT key FROM crate", "null", `crate.key is the text "null"`},
		{"components: [crate: {key: ~}]", "SELECT key FROM crate", "~", `crate.key is the text "~"`},
		{"components: [crate: {seal: null}]", "SELECT hex(seal) FROM crate", "9EE965", `crate.seal is the text "null"`},
		{"components: [sign: null]", "SELECT text FROM sign", "", ""},
		{"components:\n  - sign:\n      text:Welcome", "SELECT text FROM sign", "text:Welcome", "put a space after the colon"},
		{"components: [sign: 'text:Welcome']", "SELECT text FROM sign", "text:Welcome", ""},
		{"components:\n  - sign: http://example.com", "SELECT text FROM sign", "http://example.com", ""},
	} {
		t.Run(c.object, func(t *testing.T) {
			game := game.with(files{"a.gameobjects": "- " + c.object})
			wantRows(t, build(t, game.fs()), c.query, c.value)
			if c.warning == "" {
				wantFaults(t, faultsOf(game))
			} else {
				wantFaults(t, faultsOf(game), "a.gameobjects:*warning: *"+c.warning)
			}
		})
	}
	wantFaults(t, faultsOf(game.with(files{"flat.template": "parent: big\ncomponents: [crate: {size: {x: 8, y: 9}}]"})), "flat.template:2:22: warning: *stay 6")
}

func TestAVectorMayStandInAListInBrackets(t *testing.T) {
	game := files{"a.components": "- {name: tag, fields: []}"}
	for components, want := range map[string]string{
		"[position: (2, -3)]":              "2 -3 0",
		"[position: (2, 3.5, 4), tag]":     "2 3.5 4",
		"[tag,\n  position: (2,\n  3, 4)]": "2 3 4",
	} {
		w := build(t, game.with(files{"a.gameobjects": "- components: " + components}).fs())
		wantRows(t, w, "SELECT format('%g %g %g', x, y, z) FROM position", want)
	}
	wantFaults(t, faultsOf(game.with(files{"a.gameobjects": "- components: [position: (1,5, 2)]"})), "a.gameobjects:1:26: *ambiguous")
	wantFaults(t, faultsOf(game.with(files{"a.gameobjects": "- components: [position: (2, tag]"})), "a.gameobjects:1:26: *is not a vec3")
}

// What is allocated shows how much was read.
func TestReadingStopsAtTheLimitOfFaults(t *testing.T) {
	const size = 8 << 20
	many := func(item string) string { return strings.Repeat(item, size/len(item)) }
	for name, game := range map[string]files{
		"a list":     {"a.components": many("- {a: 1}\n")},
		"JSON":       {"a.gameobjects": "[" + many(`{"]": 1}, `) + "{}]"},
		"a template": {"a.template": "components:\n" + many("  - x\n")},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		faults := faultsOf(game)
		runtime.ReadMemStats(&after)
		if len(faults) != source.MaxFaults+1 || !strings.Contains(faults[source.MaxFaults].Message, "the list stops") {
			t.Errorf("%s has %d faults", name, len(faults))
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 30*size {
			t.Errorf("%s took %d MB to refuse", name, allocated>>20)
		}
	}
}

func TestASoundFileIsReadBeyondItsSample(t *testing.T) {
	object := `{"components": [{"flag": {"label": "` + strings.Repeat("a", 2000) + `"}}]},` + "\n"
	g := mustLoad(t, fleet.with(files{"harbour.gameobjects": "[" + strings.Repeat(object, 1100) + "{}]"}))
	if got := len(g.objects.objects); got != 1101 {
		t.Errorf("got %d objects", got)
	}
}
