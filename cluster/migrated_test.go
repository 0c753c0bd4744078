package cluster_test

import (
	"testing"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/store"
)

// An upgrade is no commit, so the file keeps a version that the stream has, though it holds another world.
func TestAFileThatWasUpgradedOutsideItsZoneIsNotContinued(t *testing.T) {
	s := newSite(t)
	old, current := releases(t)
	a := s.start("north", "a.db", old)
	a.leading().spawn("ann")
	a.stop()
	var o cluster.Options
	current(&o)
	w, err := store.Open(s.path("a.db"), o.Store)
	succeed(t, err)
	succeed(t, w.Close())

	leader := s.start("north", "a.db", current).leading()
	succeed(t, leader.Flush())
	succeed(t, cluster.Restore(t.Context(), s.conn, "north", s.path("copy.db")))
	if got, want := open(t, s.path("copy.db"), store.Options{ReadOnly: true}).digest(), leader.digest(); got != want {
		t.Errorf("NATS has the digest %s, and the leader %s", got, want)
	}
}
