package store

import (
	"iter"
	"slices"

	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

var (
	// ErrConflict is returned for a patch that expects the world to hold something else.
	ErrConflict = patch.ErrConflict
	// ErrBadPatch is returned for bytes that are no whole patch, and for a patch whose components the world declares
	// otherwise.
	ErrBadPatch = patch.ErrBadPatch
)

// A Patch is the net difference between two versions, by handle, with old and new values. It holds no version and
// belongs to no world: it names its components and fields, and applies to any world that declares the same.
// It never changes, and the zero Patch is empty.
type Patch struct {
	patch *patch.Patch
	err   error
}

// Diff returns the patch from one snapshot to another, which may be the earlier one. A nil before stands for a world
// with nothing in it. The cost follows what was written in between, or for snapshots of two worlds all that they hold.
func Diff(before, after *Snapshot) *Patch {
	to, err := after.version()
	if err != nil {
		return &Patch{err: err}
	}
	defer to.Release()
	if before == nil {
		return patchOf(patch.Diff(nil, &to.Snapshot, nil))
	}
	from, err := before.version()
	if err != nil {
		return &Patch{err: err}
	}
	defer from.Release()
	return patchOf(patch.Diff(&from.Snapshot, &to.Snapshot, nil))
}

func patchOf(p *patch.Patch, err error) *Patch {
	if err != nil {
		return &Patch{err: err}
	}
	return &Patch{patch: p}
}

// Pack returns the patch from nothing to the entities that meet a condition. Applying it spawns them as they are now,
// with the same handles.
func (tx *Tx) Pack(c Condition) *Patch {
	s := tx.asking(c)
	if s == nil {
		return &Patch{err: tx.Err()}
	}
	var members []state.Member
	for h := range tx.Entities(c) {
		slot, _ := s.Slot(h)
		members = append(members, state.Member{Handle: h, Slot: slot})
	}
	if err := tx.Err(); err != nil {
		return &Patch{err: err}
	}
	return patchOf(patch.Pack(s, members))
}

// Apply writes a patch, with the rules and the events of any other write. Each entity, row and old value that the patch
// has must be as it expects, or the fault is [ErrConflict]; values that it does not change do not matter. Entities keep
// their handles, and the next handle is never lowered. The fault sticks to the transaction, and is also returned.
func (tx *Tx) Apply(p *Patch) error { return tx.applyPatch(p, patch.Strict) }

// Overwrite is [Tx.Apply] without conflicts: the patch's new values prevail. It passes over the components of an entity
// that is gone and that the patch does not spawn.
func (tx *Tx) Overwrite(p *Patch) error { return tx.applyPatch(p, patch.Overwrite) }

func (tx *Tx) applyPatch(p *Patch, mode patch.Mode) error {
	if d := tx.writing("applying a patch"); d != nil {
		tx.Fail(p.applyTo(d, mode))
	}
	return tx.Err()
}

func (p *Patch) applyTo(d *state.Draft, mode patch.Mode) error {
	if err := p.Err(); err != nil {
		return err
	}
	return p.content().Apply(d, mode)
}

func (p *Patch) content() *patch.Patch {
	if p == nil || p.patch == nil {
		return &patch.Patch{}
	}
	return p.patch
}

// Err returns why the patch could not be made, such as a closed snapshot. Such a patch is empty, and applying or
// marshalling it, or any patch made from it, gives that error.
func (p *Patch) Err() error {
	if p == nil {
		return misuse("a Patch is nil")
	}
	return p.err
}

// Empty reports whether the patch changes no entity, component or template.
func (p *Patch) Empty() bool { return p.content().Empty() }

// Counters returns those of the two versions. The bytes of a patch that was narrowed or packed keep only the version and
// the tick.
func (p *Patch) Counters() (before, after Counters) {
	return publicCounters(p.content().Before), publicCounters(p.content().After)
}

// Inverse returns the patch that undoes this one. One in the forward-only form has none.
func (p *Patch) Inverse() *Patch {
	if p.content().Form.Has(patch.ForwardOnly) {
		return &Patch{err: misuse("a forward-only patch has no old values, so it has no inverse")}
	}
	return patchOf(p.content().Inverse(), p.Err())
}

// Forward returns the forward-only form: the new values of the changed columns alone.
func (p *Patch) Forward() *Patch { return patchOf(p.content().Forward(), p.Err()) }

// Only returns the part of the patch that is about some entities.
func (p *Patch) Only(handles ...Handle) *Patch {
	return patchOf(p.content().Only(slices.Compact(slices.Sorted(slices.Values(handles)))), p.Err())
}

// Select returns the part of the patch that is about some components ("hull") or fields ("hull.plates"), with all its
// spawns and despawns. A name that the patch lacks selects nothing.
func (p *Patch) Select(names ...string) *Patch { return patchOf(p.content().Select(names), p.Err()) }

// An Edit is a change to one column of one row. A row that comes or goes has an edit for each of its columns, or one
// without a Field if it has none.
//
// What happens to an entity itself has the Component "entity", and the Field "status" ("loaded" or "unloaded"…) or "template".
type Edit struct {
	Kind      ChangeKind // Added, Changed or Removed, of the row; for an entity Spawned, Despawned or Changed
	Handle    Handle
	Component string
	Instance  int    // 0 unless the component is multiple
	Field     string // the column: a vector has one for each axis
	// Before and After are as SQL has them: an int64, a float64, a string, a []byte, or nil for no value and for a ref
	// that is none.
	Before, After any
}

func editOf(e patch.Edit) Edit {
	kinds := [...]ChangeKind{patch.Changed: Changed, patch.Added: Added, patch.Removed: Removed}
	if e.Component == patch.EntityComponent {
		kinds[patch.Added], kinds[patch.Removed] = Spawned, Despawned
	}
	return Edit{kinds[e.Kind], e.Handle, e.Component, max(e.Instance, 0), e.Field, e.Before, e.After}
}

// Edits reads the patch entity by entity, in order of handle. It leaves out fields that hold Go values.
func (p *Patch) Edits() iter.Seq[Edit] {
	return func(yield func(Edit) bool) {
		for e := range p.content().Edits() {
			if !yield(editOf(e)) {
				return
			}
		}
	}
}

// MarshalBinary returns the patch's bytes, which every later release reads. They leave out fields that hold Go values.
func (p *Patch) MarshalBinary() ([]byte, error) {
	if err := p.Err(); err != nil {
		return nil, err
	}
	return new(patch.Encoder).Append(nil, p.content()), nil
}

// UnmarshalBinary reads what MarshalBinary wrote into a zero Patch, and refuses anything else with [ErrBadPatch].
// The bytes may be a stranger's.
func (p *Patch) UnmarshalBinary(data []byte) error {
	*p = *patchOf(new(patch.Decoder).Decode(data))
	return p.err
}
