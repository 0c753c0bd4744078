// Package patch is the difference between two versions of a world as a value: finding it, narrowing it, its bytes, and
// applying it to a draft.
//
// A patch is what changed in the world's tables, by handle and instance. It names its components and columns and holds
// no version, so it can be read without a world and applied to any that declares the same.
package patch

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Package store documents these.
var (
	ErrConflict = errors.New("world is not as the patch expects")
	ErrBadPatch = errors.New("patch is damaged, or for another schema")
)

// A Patch leads from one version to another. It never changes once it is made, so patches may share their parts.
type Patch struct {
	Form          Form
	Before, After state.Counters
	Templates     *Templates           // nil unless they changed
	Ledger        []state.LedgerChange // of a zone
	Entities      []Entity             // by handle
	Tables        []Table              // by name; none is without rows
}

// A Form says what a patch has and leaves out.
type Form uint8

// The bits of a form.
const (
	ForwardOnly Form = 1 << iota // it has no old values
	Placed                       // it has slots and counters, so a copy of the world can follow it exactly
	Partial                      // it leaves out some components or columns
)

// Has reports whether the form has a bit.
func (f Form) Has(bit Form) bool { return f&bit != 0 }

// Templates are the declarations on either side of a change to the templates, as JSON. Before may be empty.
type Templates struct{ Before, After string }

// An Entity is one whose status, template or slot changed.
type Entity struct {
	Handle        schema.Handle
	Before, After Life
}

// A Life is how an entity exists in one version.
type Life struct {
	Status   Status
	Slot     pages.Slot // of a loaded one, in a patch that is Placed
	Template string
}

// A Status says whether an entity exists, and where.
type Status uint8

// The statuses.
const (
	Absent        Status = iota
	Loaded               // in memory
	Unloaded             // in the file alone
	UnloadedAlong        // the same, because an entity that it would despawn with is
)

// String returns the status in words.
func (s Status) String() string {
	return [...]string{"absent", "loaded", "unloaded", "unloaded with its owner"}[s]
}

// onlyMoved reports whether nothing but the entity's slot changed.
func (e Entity) onlyMoved() bool {
	return e.Before.Status == e.After.Status && e.Before.Template == e.After.Template
}

// A Table is the changes to one component.
//
// A changed row has the values of the columns that changed, on both sides. An added row has values only in After and a
// removed one only in Before, and there a value that is left out is zero.
type Table struct {
	*Shape
	Rows          []Row    // by handle and instance
	Before, After []Vector // by column; Before is nil in a patch that is ForwardOnly
}

// A Row is one row of a table, or one instance.
type Row struct {
	Handle   schema.Handle
	Instance int32
	Kind     Kind
}

// A Kind says what happened to a row.
type Kind uint8

// The kinds.
const (
	Changed Kind = iota
	Added
	Removed
)

// Empty reports whether the patch changes nothing but counters and slots.
func (p *Patch) Empty() bool {
	differs := func(e Entity) bool { return !e.onlyMoved() }
	return len(p.Tables) == 0 && p.Templates == nil && len(p.Ledger) == 0 && !slices.ContainsFunc(p.Entities, differs)
}

// Sound reports whether each new value is one that its type can hold, which in a draft it need not be.
func (p *Patch) Sound() bool {
	for _, t := range p.Tables {
		for i, c := range t.stored() {
			for n := range t.After[i].len() {
				if c.check(t.After[i].at(n)) != nil {
					return false
				}
			}
		}
	}
	return true
}

// Inverse returns the patch that leads back. The patch must not be ForwardOnly.
func (p *Patch) Inverse() *Patch {
	inverse := &Patch{Form: p.Form, Before: p.After, After: p.Before, Ledger: inverseLedger(p.Ledger)}
	if t := p.Templates; t != nil && t.Before != "" {
		inverse.Templates = &Templates{Before: t.After, After: t.Before}
	}
	inverse.Entities = make([]Entity, len(p.Entities))
	for i, e := range p.Entities {
		inverse.Entities[i] = Entity{Handle: e.Handle, Before: e.After, After: e.Before}
	}
	opposite := [...]Kind{Changed: Changed, Added: Removed, Removed: Added}
	for _, t := range p.Tables {
		rows := slices.Clone(t.Rows)
		for i := range rows {
			rows[i].Kind = opposite[rows[i].Kind]
		}
		inverse.Tables = append(inverse.Tables, Table{Shape: t.Shape, Rows: rows, Before: t.After, After: t.Before})
	}
	return inverse
}

// Forward returns the patch without its old values, and without the rows of the entities that it despawns.
func (p *Patch) Forward() *Patch {
	forward := &Patch{Form: p.Form | ForwardOnly, Before: p.Before, After: p.After, Entities: slices.Clone(p.Entities)}
	forward.Ledger = forwardLedger(p.Ledger)
	if p.Templates != nil {
		forward.Templates = &Templates{After: p.Templates.After}
	}
	despawned := map[schema.Handle]bool{}
	for i, e := range p.Entities {
		forward.Entities[i].Before = Life{Status: e.Before.Status}
		if e.After.Status == Absent {
			despawned[e.Handle] = true
		}
	}
	for _, t := range p.Tables {
		t.Before = nil
		if len(despawned) > 0 {
			t = t.filter(func(row int) bool { return !despawned[t.Rows[row].Handle] })
		}
		forward.add(t)
	}
	return forward
}

// add appends a table, unless it has no rows.
func (p *Patch) add(t Table) {
	if len(t.Rows) > 0 {
		p.Tables = append(p.Tables, t)
	}
}

// Handles returns the entities that the patch changes in more than their slots, in order.
func (p *Patch) Handles() []schema.Handle {
	var handles []schema.Handle
	for _, e := range p.Entities {
		if !e.onlyMoved() {
			handles = append(handles, e.Handle)
		}
	}
	for _, t := range p.Tables {
		handles = slices.Grow(handles, len(t.Rows))
		for _, row := range t.Rows {
			handles = append(handles, row.Handle)
		}
	}
	slices.Sort(handles)
	return slices.Compact(handles)
}

// Size estimates the bytes of memory that the patch holds, beside the text that it shares with versions.
func (p *Patch) Size() int64 {
	const perPatch, perEntity, perRow, perVector, perValue = 160, 56, 16, 104, 12
	size := perPatch + perEntity*len(p.Entities)
	for _, t := range p.Tables {
		size += perRow * len(t.Rows)
		for _, v := range slices.Concat(t.Before, t.After) {
			size += perVector + perValue*v.len()
		}
	}
	return int64(size)
}
