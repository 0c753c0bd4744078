package loader

import (
	"errors"
	"testing"

	"github.com/ecsql/ecsql/store"
)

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
		g, err := Load(harbour.with(files{"fleet.components": components, "barge.template": template, "harbour.gameobjects": objects}).fs())
		if err == nil {
			roundTrip(t, open(t, store.Options{Schema: g.Schema, Init: g.Populate}))
		} else if faults, _ := errors.AsType[Faults](err); len(faults) == 0 {
			t.Errorf("the error names no place: %v", err)
		}
	})
}
