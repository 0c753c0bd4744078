package mirror

import (
	"github.com/ecsql/ecsql/store"
)

// A feed is the store's writer of one connection's patches.
type feed interface {
	Append(buf []byte, tx *store.Tx, seen, owned store.Condition) (_ []byte, changed bool, err error)
	Close()
}

// A sight is what a client has been sent: one version, and the entities that it saw there. That is all that a slow
// client costs, however far behind it is.
type sight struct {
	viewer  Viewer
	self    store.Condition
	feed    feed
	started bool
	version int64
}

func newSight(f feed, v Viewer) *sight {
	return &sight{viewer: v, self: store.Only(v.Entity), feed: f}
}

// moveTo appends the patch that leads to a view. It appends nothing if nothing has changed for the client, unless the
// patch is the first.
func (s *sight) moveTo(buf []byte, tx *store.Tx) ([]byte, error) {
	first, version := !s.started, tx.Counters().Version
	if !first && version == s.version {
		return buf, nil
	}
	s.started = true
	s.version = version
	seen, owned := s.self, s.self
	if s.viewer.Owns != nil {
		owned = store.Or(s.self, s.viewer.Owns(tx))
	}
	if s.viewer.Sees != nil {
		seen = s.viewer.Sees(tx)
	}
	patch, changed, err := s.feed.Append(buf, tx, seen, owned)
	if !changed && !first {
		return buf, err
	}
	return patch, err
}
