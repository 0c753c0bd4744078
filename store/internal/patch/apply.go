package patch

import (
	"reflect"
	"slices"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Mode is a way to apply a patch.
type Mode uint8

// The modes. The first two are writes like any other. The others copy what happened elsewhere: they apply no on_delete,
// since the patch has what that did, and put entities at the patch's slots if it has them.
const (
	Strict    Mode = iota // what is not as the patch expects is a conflict
	Overwrite             // what the patch has prevails; rows of entities that are not there are passed over
	Follow                // Overwrite, but the entities must be the ones that the patch expects
	Retrace               // Overwrite, for a world that other tools may have edited since
	Refill                // only the new values, and only of the loaded rows that are there
)

func (m Mode) copies() bool { return m == Follow || m == Retrace }

// An applier writes one patch to a draft.
type applier struct {
	*Patch
	draft *state.Draft
	mode  Mode

	unload  []Entity        // those that are in memory only while their rows are written
	despawn []schema.Handle // when the rows have been written
}

// Apply writes the patch to a draft, which is then half written if it fails. It sets no counter, but for the next handle
// that a spawn raises.
func (p *Patch) Apply(d *state.Draft, mode Mode) error {
	bindings := make([]binding, len(p.Tables))
	for i, t := range p.Tables {
		var err error
		bindings[i], err = t.bind(d.Catalog)
		if err != nil {
			return err
		}
	}
	a := &applier{Patch: p, draft: d, mode: mode}
	if mode != Refill {
		if err := a.ledger(); err != nil {
			return err
		}
		if err := a.templates(); err != nil {
			return err
		}
		if err := a.entities(); err != nil {
			return err
		}
	}
	for i := range p.Tables {
		if err := a.table(&p.Tables[i], bindings[i]); err != nil {
			return err
		}
	}
	return a.finish()
}

func conflict(h schema.Handle, format string, args ...any) error {
	return sentinel.Errorf(ErrConflict, "entity %d: "+format, append([]any{h}, args...)...)
}

// templates sets those that the patch changes. None is ever dropped, since entities may be made from it.
func (a *applier) templates() error {
	if a.Templates == nil {
		return nil
	}
	var before, after schema.Schema
	err := after.UnmarshalJSON([]byte(a.Templates.After))
	if err == nil && a.Templates.Before != "" {
		err = before.UnmarshalJSON([]byte(a.Templates.Before))
	}
	if err != nil {
		return damaged("its templates cannot be read: %w", err)
	}
	old := map[string]schema.Template{}
	for _, t := range before.Templates() {
		old[t.Name] = t
	}
	changed := slices.DeleteFunc(slices.Clone(after.Templates()), func(t schema.Template) bool { return reflect.DeepEqual(t, old[t.Name]) })
	return a.setTemplates(changed...)
}

func (a *applier) setTemplates(templates ...schema.Template) error {
	if len(templates) == 0 {
		return nil
	}
	s, err := a.draft.Schema.WithTemplates(templates...)
	if err != nil {
		return otherSchema("%w", err)
	}
	return a.draft.SetSchema(s)
}

// declareTemplates gives a mirror, which is sent only their names, an empty template for each that it lacks.
func (a *applier) declareTemplates() error {
	var missing []schema.Template
	noted := map[string]bool{"": true}
	for _, e := range a.Entities {
		if name := e.After.Template; !noted[name] && !a.draft.HasTemplate(name) {
			noted[name] = true
			missing = append(missing, schema.Template{Name: name})
		}
	}
	if len(missing) > 0 && a.mode != Follow {
		return otherSchema("there is no template %.100q", missing[0].Name)
	}
	return a.setTemplates(missing...)
}

// An arrival is an entity that needs a slot, with the rows that it brings.
type arrival struct {
	Entity
	parts []state.Part
}

// entities brings into memory each entity that the patch speaks of and that is to have its rows written. All that leave
// a slot do so before any takes one.
func (a *applier) entities() error {
	if err := a.declareTemplates(); err != nil {
		return err
	}
	var arrivals []arrival
	for _, e := range a.Entities {
		at, err := find(&a.draft.Snapshot, e.Handle)
		if err != nil {
			return err
		}
		if err := a.expect(e, at.life(&a.draft.Snapshot)); err != nil {
			return err
		}
		arrivals, err = a.depart(arrivals, e, at)
		if err != nil {
			return err
		}
	}
	// Those that are only passing through take whichever slots are left.
	for _, staying := range []bool{true, false} {
		for _, next := range arrivals {
			if (next.After.Status == Loaded) != staying {
				continue
			}
			if err := a.arrive(next); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) expect(e Entity, found Life) error {
	switch {
	case a.mode == Overwrite || a.mode == Retrace:
	case a.mode == Strict && a.onlyPlaces(e):
	case found.Status != e.Before.Status:
		return conflict(e.Handle, "it is %s, and the patch expects it to be %s", found.Status, e.Before.Status)
	case a.mode == Strict && !a.Form.Has(ForwardOnly) && found.Template != e.Before.Template:
		return conflict(e.Handle, "its template is %q, and the patch expects %q", found.Template, e.Before.Template)
	}
	return nil
}

// onlyPlaces reports whether the patch is known to change nothing of an entity but its slot.
func (a *applier) onlyPlaces(e Entity) bool { return e.onlyMoved() && !a.Form.Has(ForwardOnly) }

func (a *applier) places() bool { return a.mode.copies() && a.Form.Has(Placed) }

// depart takes an entity from where it is, unless it can stay, and adds it to the arrivals if it needs a slot.
func (a *applier) depart(arrivals []arrival, e Entity, at place) ([]arrival, error) {
	d := a.draft
	exists := at.loaded || at.record != nil
	switch {
	case a.onlyPlaces(e) && !a.places():
		return arrivals, nil
	case e.After.Status == Absent && (a.mode.copies() || !exists):
		return arrivals, d.Discard(e.Handle)
	case e.After.Status == Absent:
		a.despawn = append(a.despawn, e.Handle)
		e.After.Template = at.life(&d.Snapshot).Template
	case e.After.Status != Loaded:
		a.unload = append(a.unload, e)
	}
	switch {
	case at.record != nil:
		return append(arrivals, arrival{e, at.record.Parts}), d.Discard(e.Handle)
	case !at.loaded:
		return append(arrivals, arrival{Entity: e}), nil
	case a.places() && (e.After.Status != Loaded || e.After.Slot != at.slot):
		moving := arrival{e, d.CopyParts(at.slot)}
		return append(arrivals, moving), d.Discard(e.Handle)
	case e.After.Template != d.Template(at.slot):
		return arrivals, d.Relabel(at.slot, e.After.Template)
	}
	return arrivals, nil
}

func (a *applier) arrive(e arrival) error {
	d := a.draft
	slot, err := a.admit(e.Entity)
	if err != nil {
		return err
	}
	d.PutParts(slot, e.parts)
	return d.Relabel(slot, e.After.Template)
}

func (a *applier) admit(e Entity) (pages.Slot, error) {
	d, slot := a.draft, e.After.Slot
	switch taken := d.Handles.Has(slot); {
	case !a.places():
		return d.Receive(e.Handle, "")
	case e.After.Status != Loaded || taken && a.mode == Retrace:
		slot = d.FreeSlot()
	case taken:
		return 0, conflict(e.Handle, "entity %d has its slot", d.Handle(slot))
	}
	return slot, d.Place(e.Handle, slot, "")
}

// slot returns where an entity's rows can be written. An unloaded one is brought in until the patch has been applied.
func (a *applier) slot(h schema.Handle) (slot pages.Slot, found bool, err error) {
	at, err := find(&a.draft.Snapshot, h)
	if err != nil || at.record == nil {
		return at.slot, at.loaded, err
	}
	e := Entity{Handle: h, After: at.life(&a.draft.Snapshot)}
	a.unload = append(a.unload, e)
	if err := a.draft.Discard(h); err != nil {
		return 0, false, err
	}
	if err := a.arrive(arrival{e, at.record.Parts}); err != nil {
		return 0, false, err
	}
	slot, found = a.draft.Slot(h)
	return slot, found, nil
}

// finish unloads and despawns, now that refs have been written. So on_delete acts only on those that the patch left.
func (a *applier) finish() error {
	d := a.draft
	for _, e := range a.unload {
		slot, _ := d.Slot(e.Handle)
		record := d.RecordOf(slot, e.After.Status == Unloaded)
		if err := d.Discard(e.Handle); err != nil {
			return err
		}
		if err := d.SetRecord(e.Handle, record); err != nil {
			return err
		}
	}
	if a.mode == Strict && !a.Form.Has(ForwardOnly|Partial) {
		if err := a.expectBare(); err != nil {
			return err
		}
	}
	for _, h := range a.despawn {
		if err := d.Despawn(h); err != nil {
			return err
		}
	}
	return nil
}

// expectBare refuses to despawn an entity with a saved component that the patch does not know of.
func (a *applier) expectBare() error {
	for _, h := range a.despawn {
		slot, _ := a.draft.Slot(h)
		for _, t := range a.draft.Catalog.Tables {
			if t.Storage != schema.Transient && a.draft.Has(t, slot) {
				return conflict(h, "it has %s, which the patch that despawns it does not expect", t.Name)
			}
		}
	}
	return nil
}
