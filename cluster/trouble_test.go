package cluster_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/embedded"
	"github.com/ecsql/ecsql/store"
)

func TestZonesAreFoundedAgainFromTheirFilesWhenNATSHasLostAll(t *testing.T) {
	s := newSite(t)
	n := s.start("north", "n.db")
	ann := n.leading().spawn("ann")
	south := s.start("south", "s.db")
	bob := south.leading().spawn("bob")
	n.stop()
	south.stop()

	s = s.withNewServer()
	second := s.start("south", "s.db").leading()
	first := s.start("north", "n.db").leading()
	third := s.start("east", "e.db").leading()
	if a, b, c := first.spawn("al"), second.spawn("bo"), third.spawn("cy"); a != ann+1 || b != bob+1 || c < bob+1<<26 {
		t.Errorf("the zones spawn %d, %d and %d, after %d and %d", a, b, c, ann, bob)
	}
	succeed(t, first.send("south", ann))
	second.awaitNames("ann bo bob")
}

func TestWaitsAndTicksSayThatTheStreamIsFull(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db", func(o *cluster.Options) { o.MaxLag = 20 * time.Millisecond })
	leader := a.leading()
	succeed(t, leader.Flush())
	limit := func(bytes int64) {
		config := s.stream("ecsql-zone-north").CachedInfo().Config
		config.MaxBytes = bytes
		_, err := s.js.UpdateStream(t.Context(), config)
		succeed(t, err)
	}
	limit(50_000)
	leader.give(0, noise(100_000))
	a.awaitLog("the stream ecsql-zone-north is full")
	time.Sleep(40 * time.Millisecond) // for the commit to be older than MaxLag

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	fail(t, leader.WaitSaved(ctx, leader.Stats().Version), context.DeadlineExceeded, "is full")
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	fail(t, leader.Tick(ctx, 1, func(*store.Tx) error { return nil }), context.DeadlineExceeded, "is full")

	limit(-1)
	leader.spawn("ann")
	succeed(t, leader.Flush())
}

func TestAClosedConnectionOrNoJetStreamAtTheStartIsNamed(t *testing.T) {
	s := newSite(t)
	s.conn.Close()
	fail(t, s.start("north", "a.db").result(), cluster.ErrUnreachable, "NATS cannot be reached")

	o := embedded.Options(t.TempDir(), "plain", -1)
	o.JetStream = false
	plain, err := embedded.StartOne(o)
	succeed(t, err)
	defer embedded.Servers{plain}.Stop()
	s.conn, err = nats.Connect(plain.ClientURL())
	succeed(t, err)
	defer s.conn.Close()
	fail(t, s.start("north", "a.db").result(), cluster.ErrUnreachable, "it needs JetStream")
	if files, _ := os.ReadDir(s.dir); len(files) > 0 {
		t.Errorf("%v were left", files)
	}
}

func TestAnotherWorldsFileIsRefused(t *testing.T) {
	s := newSite(t)
	n := s.start("north", "n.db")
	n.leading()
	n.stop()
	lone := open(t, s.path("lone.db"), store.Options{Schema: declarations(t)})
	lone.spawn("ann")
	succeed(t, lone.Close())
	fail(t, s.start("north", "lone.db").result(), store.ErrMisuse, "holds another world")
	fail(t, s.start("south", "n.db").result(), store.ErrMisuse, `a file of the zone "north"`)
	fail(t, s.start("south", "lone.db").result(), store.ErrMisuse, "only the first zone keeps its handles")
	fail(t, s.start("east", "e.db", func(o *cluster.Options) {
		o.Store.Init = func(tx *store.Tx) error {
			tx.SpawnAt(5, "")
			return nil
		}
	}).result(), store.ErrMisuse, "its world has entity 5")
	fail(t, s.start("west", "w.db", func(o *cluster.Options) {
		o.Store.Init = func(tx *store.Tx) error {
			tx.SetCounters(store.Counters{NextHandle: 1 << 40})
			return nil
		}
	}).result(), store.ErrMisuse, "past the zone's range")
	open(t, s.path("lone.db"), store.Options{}).want("SELECT handle FROM player", "1")
}

func TestAFileThatWasWrittenOutsideTheClusterIsSetAside(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db")
	leader := a.leading()
	leader.spawn("ann")
	b := s.start("north", "b.db")
	b.standingBy().reach(leader)
	b.stop()
	leader.spawn("bob")
	a.stop()

	edited := open(t, s.path("b.db"), store.Options{})
	edited.spawn("eve") // Its version is now that of the leader's with bob.
	succeed(t, edited.Close())
	s.start("north", "b.db").leading().want("SELECT name FROM player", "ann bob")
	files, _ := filepath.Glob(s.path("b.db.aside-*"))
	if len(files) != 1 {
		t.Fatalf("%v were set aside", files)
	}
	open(t, files[0], store.Options{}).want("SELECT name FROM player", "ann eve")
}

func TestAClosedConnectionEndsLeaderAndStandby(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db")
	a.leading()
	b := s.start("north", "b.db")
	b.standingBy()
	s.conn.Close()
	fail(t, b.result(), cluster.ErrUnreachable, "closed")
	fail(t, a.result(), cluster.ErrUnreachable, "closed")
}

func TestALeaderThatStopsWithCommitsOfItsOwnSaysSo(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db")
	leader := a.leading()
	s.servers.Stop()
	leader.spawn("ann")
	a.cancel()
	if err := a.result(); err == nil || !strings.Contains(err.Error(), "the stream may lack the last commits") {
		t.Errorf("Run returned %v", err)
	}
}

func TestALostRegistryGivesNoHandles(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db")
	leader := a.leading()
	succeed(t, s.js.DeleteKeyValue(t.Context(), "ecsql"))
	leader.update(func(tx *store.Tx) { door.Open(tx).SetHandles(1, 3) })
	fail(t, a.result(), cluster.ErrDamaged, "has lost the registry of handles")
}
