package store

import (
	"iter"
	"runtime"
	"slices"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An EntitySet is a view of the entities that meet a condition, which its owner moves forward when it likes: a renderer
// each frame, a network sender each packet. It sees whole commits only, and holds one version of the world however long
// it is left alone. It is for one goroutine at a time.
type EntitySet struct {
	world   *World
	watched []*state.Table
	where   Condition
	seen    *sight // apart from the set, so that its version can be let go when the set is collected
	spare   []state.Chunk
	closed  bool
}

// A sight is what a set saw at one Apply.
type sight struct {
	version *state.Version // nil before the first
	members []state.Chunk
	count   int
	left    []departure // by handle
}

// A departure is an entity that left the set, with the last that the set saw of each watched component.
type departure struct {
	handle Handle
	rows   []pages.Rows
}

func (s *sight) release() {
	if s.version != nil {
		s.version.Release()
	}
	*s = sight{}
}

// A Delta is the net effect on a set since its last Apply. An entity is in at most one of the lists: one that came and
// went is in none, one that came and changed is added, and one that changed and went is removed.
type Delta struct {
	Added   []Handle
	Changed []Modification
	Removed []Removal
}

// A Modification is a member of a set whose watched components were added, changed or removed.
type Modification struct {
	Handle     Handle
	Components []string // their names; modifications share this, so do not change it
}

// A Removal is an entity that left a set.
type Removal struct {
	Handle    Handle
	Despawned bool // otherwise it only stopped meeting the condition, or was unloaded
}

// NewEntitySet returns an empty set of the entities that meet a condition, which reports changes to the watched
// components. The condition alone decides who is a member. At the first Apply every member is added.
func NewEntitySet(w *World, c Condition, watched ...Component) *EntitySet {
	set := &EntitySet{world: w, where: c, seen: &sight{}}
	for _, component := range watched {
		if t := tableOf(component); !slices.Contains(set.watched, t) {
			set.watched = append(set.watched, t)
		}
	}
	runtime.AddCleanup(set, (*sight).release, set.seen)
	return set
}

// SetCondition replaces the condition. The next Apply reports only the difference.
func (set *EntitySet) SetCondition(c Condition) { set.where = c }

// Apply moves the set to the newest version. If it fails, the set stays where it was.
func (set *EntitySet) Apply() (Delta, error) {
	if set.world.closed.Load() {
		return Delta{}, ErrClosed
	}
	delta, old, err := set.move(set.world.image.World.Latest())
	set.spare = old.members
	old.release()
	return delta, err
}

// ApplyIn moves the set to the version that a transaction started from. If the transaction, or the enclosing Try,
// fails, the set goes back, and reports those changes again. It is how a subsystem applies a set.
func (set *EntitySet) ApplyIn(tx *Tx) Delta {
	if tx.reading() == nil {
		return Delta{}
	}
	if tx.world != set.world || tx.inner {
		tx.Fail(misuse("an entity set is applied in a transaction of its own world, and not in parallel"))
		return Delta{}
	}
	tx.base.Hold()
	delta, old, err := set.move(tx.base)
	tx.Fail(err)
	if err == nil {
		tx.hooks = append(tx.hooks, hook{kept: old.release, undone: func() {
			set.seen.release()
			if set.closed {
				old.release()
			}
			*set.seen = old
		}})
	}
	return delta
}

// move takes over the caller's hold on a version, and hands back what the set saw before.
func (set *EntitySet) move(v *state.Version) (_ Delta, old sight, err error) {
	next := sight{version: v}
	delta, err := set.compare(&next)
	if err != nil {
		v.Release()
		return Delta{}, sight{}, err
	}
	old = *set.seen
	*set.seen = next
	return delta, old, nil
}

// compare completes a sight that has its version.
func (set *EntitySet) compare(next *sight) (Delta, error) {
	if err := set.check(next.version.Catalog); err != nil {
		return Delta{}, err
	}
	members, err := next.version.Match(set.spare[:0], nil, set.where.test)
	set.spare = nil
	if err != nil {
		return Delta{}, err
	}
	next.members = members
	c := comparison{watched: set.watched, old: set.seen, next: next}
	err = c.run()
	return c.Delta, err
}

func (set *EntitySet) check(catalog *state.Catalog) error {
	if set.closed {
		return misuse("an entity set was applied after its Close")
	}
	for _, t := range set.watched {
		if err := catalog.Owns(t); err != nil {
			return err
		}
	}
	return set.where.test.Valid(catalog)
}

// Counters returns those of the version that the set has seen.
func (set *EntitySet) Counters() Counters {
	defer runtime.KeepAlive(set)
	if set.seen.version == nil {
		return Counters{}
	}
	return countersOf(&set.seen.version.Snapshot)
}

// Len returns the number of members.
func (set *EntitySet) Len() int {
	defer runtime.KeepAlive(set)
	return set.seen.count
}

// Has reports whether an entity is a member.
func (set *EntitySet) Has(h Handle) bool {
	defer runtime.KeepAlive(set)
	_, member := set.seen.find(h)
	return member
}

func (s *sight) find(h Handle) (pages.Slot, bool) {
	if s.version == nil {
		return 0, false
	}
	slot, alive := s.version.Slot(h)
	i, found := slices.BinarySearchFunc(s.members, slot.Page(), func(c state.Chunk, page int) int { return c.Page - page })
	return slot, alive && found && s.members[i].Rows.Has(uint8(slot))
}

// All loops over the members, as they were when the loop began.
func (set *EntitySet) All() iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		handles := make([]Handle, 0, set.seen.count)
		for _, c := range set.seen.members {
			handles = appendHandles(handles, set.seen.version, c.Page, c.Rows)
		}
		runtime.KeepAlive(set)
		slices.Values(handles)(yield)
	}
}

// Close empties the set and lets go of its version, which the collector would do later.
func (set *EntitySet) Close() {
	set.seen.release()
	set.closed = true
}

// In returns a member's component as the set sees it. For an entity that the last Apply removed, it returns the last
// value that the set saw of a watched component.
func (t Table[T]) In(set *EntitySet, h Handle) (T, bool) {
	defer runtime.KeepAlive(set)
	rows := set.rows(t.table, h)
	return valueOf[T](rows), rows.Len > 0
}

// In is [Table.In] for a list of instances.
func (l List[T]) In(set *EntitySet, h Handle) []T {
	defer runtime.KeepAlive(set)
	return listOf[T](set.rows(l.table, h))
}

func (set *EntitySet) rows(t *state.Table, h Handle) pages.Rows {
	if slot, member := set.seen.find(h); member && set.seen.version.Catalog.Owns(t) == nil {
		return set.seen.version.Rows(t, slot)
	}
	i, left := slices.BinarySearchFunc(set.seen.left, h, departure.compare)
	if watched := slices.Index(set.watched, t); left && watched >= 0 {
		return set.seen.left[i].rows[watched]
	}
	return pages.Rows{}
}
