package state

import (
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
)

// The file holds the unloaded entities as of some version, and a snapshot may be on either side of that. Three layers
// give it its own, and the first that knows of an entity decides:
//
//  1. its overlay, with what had been unloaded and loaded up to it and was not yet saved;
//  2. the earlier records of what has been unloaded and loaded since, which it takes from the log;
//  3. the file.
//
// A commit joins the log before it is saved. So a reader asks the file first, and then looks at the log again.

// A shelf is what all the versions of a world share of its unloaded entities.
type shelf struct {
	archive atomic.Pointer[Archive]
	saved   atomic.Int64 // the version that the archive is known to have reached
	log     *logEntry    // the newest; only the writer uses this
}

// A logEntry holds what one commit replaced. Entries lead forwards only, so those that no held version can reach are garbage.
type logEntry struct {
	number int64
	priors []priorRecord
	next   atomic.Pointer[logEntry]
}

// A priorRecord is what an entity was before a write: a record, or nil if it was not unloaded.
type priorRecord struct {
	handle schema.Handle
	record *Record
}

// unloaded is a snapshot's own part.
type unloaded struct {
	shelf   *shelf
	used    bool // false if it is certain that there are none
	overlay *overlay
	pruned  int64         // the saved version at which the overlay was last pruned
	log     *logEntry     // the last that the snapshot includes
	touched []priorRecord // by a draft, in order, until it is sealed
	since   *since        // of a version
}

// since is the second layer, as far as the log has been read.
type since struct {
	sync.Mutex
	overlay *overlay
	log     *logEntry
}

// SetArchive says where the saved unloaded entities are read. Without one, all stay in memory.
func (w *World) SetArchive(a Archive) { w.shelf.archive.Store(&a) }

// Saved says that the archive has reached a version, so that later drafts need not keep its records in memory.
func (w *World) Saved(version int64) { w.shelf.saved.Store(version) }

// ExpectUnloaded says that the file that the draft is loaded from may have unloaded entities.
func (d *Draft) ExpectUnloaded() { d.unloaded.used = true }

// HasUnloaded reports whether the snapshot may have unloaded entities.
func (s *Snapshot) HasUnloaded() bool { return s.unloaded.used }

func (u *unloaded) archive() Archive {
	if a := u.shelf.archive.Load(); a != nil {
		return *a
	}
	return nil
}

func (d *Draft) beginUnloaded() {
	u := &d.unloaded
	u.log = u.shelf.log
	u.since = nil
	if saved := u.shelf.saved.Load(); saved > u.pruned && u.archive() != nil {
		u.overlay = u.overlay.after(saved)
		u.pruned = saved
	}
}

// logUnloaded does no harm if the commit then fails: what it logs is true of every version that can reach it.
func (d *Draft) logUnloaded() {
	u := &d.unloaded
	if len(u.touched) == 0 {
		return
	}
	entry := &logEntry{number: u.shelf.log.number + 1, priors: u.touched}
	u.shelf.log.next.Store(entry)
	u.shelf.log = entry
	u.log = entry
	u.touched = nil
}

func (u *unloaded) publish() {
	if u.used {
		u.since = &since{log: u.log}
	}
}

// withLater calls fn with the second layer, brought up to date.
func (u *unloaded) withLater(fn func(later *overlay)) {
	s := u.since
	if s == nil {
		fn(nil)
		return
	}
	s.Lock()
	defer s.Unlock()
	for entry := s.log.next.Load(); entry != nil; entry = entry.next.Load() {
		if s.overlay == nil {
			s.overlay = s.overlay.clone()
		}
		for _, prior := range entry.priors {
			if !s.overlay.has(prior.handle) && !u.overlay.has(prior.handle) {
				s.overlay.set(overlayEntry{handle: prior.handle, record: prior.record})
			}
		}
		s.log = entry
	}
	fn(s.overlay)
}

// A RecordChange is an entity that is unloaded in at least one of two snapshots, and differs between them.
type RecordChange struct {
	Handle        schema.Handle
	Before, After *Record // nil where it is loaded or does not exist
}

// RecordChanges returns the differences in the unloaded entities of two snapshots of one world, by handle.
func RecordChanges(before, after *Snapshot) (changes []RecordChange, err error) {
	if !before.HasUnloaded() && !after.HasUnloaded() {
		return nil, nil
	}
	if before.unloaded.shelf != after.unloaded.shelf {
		return nil, sentinel.Errorf(ErrMisuse, "the unloaded entities of two different worlds cannot be compared")
	}
	handles := touchedBetween(&before.unloaded, &after.unloaded)
	old, err := before.recordsAt(handles, before.Catalog.saved)
	if err != nil {
		return nil, err
	}
	current, err := after.recordsAt(handles, after.Catalog.saved)
	if err != nil {
		return nil, err
	}
	for i, h := range handles {
		if !old[i].equal(current[i]) {
			changes = append(changes, RecordChange{h, old[i], current[i]})
		}
	}
	return changes, nil
}

func touchedBetween(a, b *unloaded) []schema.Handle {
	if a.log.number > b.log.number || a.log == b.log && len(a.touched) > len(b.touched) {
		a, b = b, a
	}
	if a.log == b.log {
		return handlesOf(b.touched[len(a.touched):])
	}
	touched := append(append([]priorRecord(nil), a.touched...), b.touched...)
	for entry := a.log; entry != b.log; {
		entry = entry.next.Load()
		touched = append(touched, entry.priors...)
	}
	return handlesOf(touched)
}

// handlesOf returns each once, in order.
func handlesOf(priors []priorRecord) []schema.Handle {
	if len(priors) == 0 {
		return nil
	}
	handles := make([]schema.Handle, len(priors))
	for i, prior := range priors {
		handles[i] = prior.handle
	}
	return sortedSet(handles)
}
