package loader

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

var doors = files{
	"a.components": `- {name: door, fields: [{name: locked, type: bool, default: false}, {name: wood, type: enum, values: [oak, ash], default: oak}]}
- {name: hinge, multiple: true, fields: [{name: size, type: int, default: 1}, {name: rust, type: int, default: 0}]}
- {name: knob, fields: []}
- {name: bell, fields: []}`,
	"gate.template": "components: [door: {wood: ash}, hinge: [{size: 2}, {size: 3}], knob]",
	"a.gameobjects": `- components: [door, hinge: [{}, {rust: 4}]]
- template: gate
- {template: gate, components: [door: {locked: true}, hinge: [{size: 9}], knob: none]}`,
}

func (f files) replacing(name string, pairs ...string) files {
	return f.with(files{name: strings.NewReplacer(pairs...).Replace(f[name])})
}

func TestImportedObjectsKeepTheValuesThatWentUnsaid(t *testing.T) {
	w := build(t, doors.fs())
	parked := export(t, w)
	empty := doors.without("a.gameobjects")
	for name, later := range map[string]files{
		"defaults":       empty.replacing("a.components", "false", "true", "default: oak", "default: ash", "default: 1", "default: 7", "default: 0", "default: 8"),
		"no defaults":    empty.replacing("a.components", ", default: oak", ""),
		"values":         empty.replacing("gate.template", "wood: ash", "locked: true", "{size: 2}, ", ""),
		"components":     empty.with(files{"gate.template": "components: [bell]"}),
		"nothing at all": empty,
	} {
		t.Run(name, func(t *testing.T) {
			other := build(t, later.fs())
			wantFaults(t, must(importInto(t, other, parked.fs(), ImportOptions{}))(t).Warnings)
			if got, want := summarize(t, other).Digest, summarize(t, w).Digest; got != want {
				t.Errorf("the objects became\n%s", export(t, other)["objects/root.gameobjects"])
			}
		})
	}

	other := build(t, empty.replacing("a.components", "{name: knob,", "{name: knob, required: bell,").replacing("gate.template", "knob", "knob, bell").fs())
	must(importInto(t, other, parked.fs(), ImportOptions{}))(t)
	wantRows(t, other, "SELECT handle FROM bell", "2")

	_, err := importInto(t, build(t, empty.replacing("a.components", "oak", "elm").fs()), parked.fs(), ImportOptions{})
	faults, _ := errors.AsType[Faults](err)
	wantFaults(t, faults, `objects/root.gameobjects:6:7: door.wood cannot keep the value that it was exported with: "oak"`)

	done := must(importInto(t, build(t, empty.replacing("a.components", "locked", "shut").fs()), parked.replacing("objects/root.gameobjects", "locked", "shut").fs(), ImportOptions{}))(t)
	wantFaults(t, done.Warnings, "objects/root.gameobjects: warning: the world has no field door.locked")

	done = must(importInto(t, build(t, empty.fs()), parked.without(componentsName).fs(), ImportOptions{}))(t)
	wantFaults(t, done.Warnings, "objects/root.gameobjects: warning: *missing or faulty")
}

func TestRenumberingDoesNotTrustRefsOutOfAnExport(t *testing.T) {
	dir := t.TempDir()
	must(exportTo(build(t, harbour.fs()), dir, store.Only(7)))(t)
	other := func() *store.World { return build(t, harbour.fs()) }

	_, err := importInto(t, other(), os.DirFS(dir), ImportOptions{Numbering: Renumber})
	faults, _ := errors.AsType[Faults](err)
	wantFaults(t, faults, "objects/root.gameobjects:9:9: flag.owner is 9, *--apply-on-delete*--same-world")

	w := other()
	must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Renumber, ApplyOnDelete: true}))(t)
	wantRows(t, w, owners, "7>9", "9>", "20>")
	wantRows(t, w, "SELECT count(*) FROM entity", "3")

	w = other()
	must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Renumber, SameWorld: true}))(t)
	wantRows(t, w, owners, "7>9", "9>", "20>9")
}

func TestRenumberingRewritesARefThatAnExportedTemplateGave(t *testing.T) {
	w := build(t, harbour.replacing("ship.template", "size: 2.5", "owner: 9").fs())
	must(importInto(t, w, export(t, w).fs(), ImportOptions{Numbering: Renumber}))(t)
	wantRows(t, w, owners, "7>9", "9>9", "20>21", "21>21")
}

func TestRenumberingTrustsAnExportOfTheSameWorld(t *testing.T) {
	w, dir := build(t, harbour.fs()), t.TempDir()
	must(exportTo(w, dir, store.Only(7)))(t)
	must(importInto(t, w, os.DirFS(dir), ImportOptions{Numbering: Renumber}))(t)
	wantRows(t, w, owners, "7>9", "9>", "20>9")
}
