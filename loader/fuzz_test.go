package loader

import (
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

var mistyped = flag.Int("mistyped", 100, "how many mistyped games to load")

// FuzzLoad checks that files either get faults with places, or build into a world that survives an export.
// Give it -fuzzminimizetime 1x, or it spends its time on shrinking.
func FuzzLoad(f *testing.F) {
	for _, change := range typedAs {
		f.Add(change(fleet["fleet.components"]), change(fleet["barge.template"]), change(fleet["harbour.gameobjects"]))
	}
	f.Add("- name: look\n- name: position", "parent: barge\ncomponents:\n- look: {a: 1, b: !unset }", "- &a [*a]\n- {<<: 1}")
	f.Add("- name: hull\n- name: sail\n- {name: flag, storage: transient, singleton: true}\n"+
		"- {name: oar, multiple: true, unique: [[a, b]], fields: [{name: a, type: int, min: 1}, {name: b, type: ref, on_delete: remove}]}",
		"components: [oar: !unset , position: none]", "- {handle: 1, template: barge, components: [oar: [{a: 1, b: 1}, {a: 2}], flag]}")
	f.Fuzz(func(t *testing.T, components, template, objects string) {
		loadsOrSaysWhere(t, harbour.with(files{"fleet.components": components, "barge.template": template, "harbour.gameobjects": objects}))
	})
}

// TestMistypedFiles makes a few slips at a time in sound files. Whole words get further than the fuzzer's bytes do.
func TestMistypedFiles(t *testing.T) {
	names, styles := slices.Sorted(maps.Keys(harbour)), slices.Sorted(maps.Keys(typedAs))
	word := regexp.MustCompile(`(?s)[\pL\pN_]+| +|.`)
	slips := append(strings.Fields(`none ~ !unset &a *a <<: --- # #f00 | > ? " ' [] {} 0 -1 1e39 010 9007199254740992 ref enum bytes vec3
		hot transient position unique singleton multiple required on_delete despawn min max default parent`), "\t", "\n", "\u00a0", "")
	for seed := range *mistyped {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		name := names[r.IntN(len(names))]
		words := word.FindAllString(typedAs[styles[r.IntN(len(styles))]](harbour[name]), -1)
		for range 1 + r.IntN(3) {
			slip, i := slips[r.IntN(len(slips))], r.IntN(len(words))
			words[i] = []string{slip, words[i] + slip, slip + " " + words[i], words[r.IntN(len(words))]}[r.IntN(4)]
		}
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel() // An export mostly waits for the disk.
			loadsOrSaysWhere(t, harbour.with(files{name: strings.Join(words, "")}))
		})
	}
}

func loadsOrSaysWhere(t *testing.T, game files) {
	defer func() {
		if t.Failed() {
			t.Logf("the files are %q", game)
		}
	}()
	g, err := Load(game.fs())
	if err == nil {
		roundTrip(t, open(t, store.Options{Schema: g.Schema, Init: g.Populate}))
		return
	}
	faults, _ := errors.AsType[Faults](err)
	if len(faults) == 0 {
		t.Errorf("the error names no place: %v", err)
	}
	for _, fault := range faults {
		if text, ok := game[fault.Path]; fault.Path != "." && (!ok || fault.Line > 2+strings.Count(text, "\n")+strings.Count(text, "\r")) {
			t.Errorf("there is no such place: %v", fault)
		}
	}
}
