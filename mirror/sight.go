package mirror

import (
	"github.com/ecsql/ecsql/store"
)

// A sight is what a client has been sent: one version, and the entities that it saw there. That is all that a slow
// client costs, however far behind it is.
type sight struct {
	viewer Viewer
	self   store.Condition
	feed   *store.Feed
	last   store.Sight
	spare  store.Sight // for its slices
	patch  []byte
}

func newSight(p *store.Projection, v Viewer) *sight {
	return &sight{viewer: v, self: store.Only(v.Entity), feed: p.NewFeed()}
}

// moveTo takes over a snapshot, and returns the patch that leads there, which is good until the next call. It is nil if
// nothing has changed for the client, unless it is the first.
func (s *sight) moveTo(snapshot *store.Snapshot) ([]byte, error) {
	first := s.last.Snapshot == nil
	if !first && snapshot.Counters().Version == s.last.Snapshot.Counters().Version {
		snapshot.Close()
		return nil, nil
	}
	before := s.last
	defer before.Snapshot.Close()
	s.last = store.Sight{Snapshot: snapshot, Seen: s.spare.Seen, Owned: s.spare.Owned}
	s.spare = store.Sight{Seen: before.Seen, Owned: before.Owned}
	if err := snapshot.View(s.look); err != nil {
		return nil, err
	}
	patch, changed, err := s.feed.Append(s.patch[:0], before, s.last)
	s.patch = patch
	if err != nil || !changed && !first {
		return nil, err
	}
	return patch, nil
}

func (s *sight) look(tx *store.Tx) (err error) {
	owned := including(s.self, s.viewer.Owns, tx)
	s.last.Owned, err = s.last.Snapshot.Handles(s.last.Owned, owned)
	if err != nil {
		return err
	}
	s.last.Seen, err = s.last.Snapshot.Handles(s.last.Seen, including(owned, s.viewer.Sees, tx))
	return err
}

func including(c store.Condition, more func(*store.Tx) store.Condition, tx *store.Tx) store.Condition {
	if more == nil {
		return c
	}
	return store.Or(c, more(tx))
}

func (s *sight) close() { s.last.Snapshot.Close() }
