package cluster_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestAStandbyWithAnEmptyDiskFollowsAndTakesOver(t *testing.T) {
	s := newSite(t)
	a := s.start("north", "a.db")
	leader := a.leading()
	ann, bob := leader.spawn("ann"), leader.spawn("bob")
	leader.give(ann, nil)

	b := s.start("north", "b.db")
	standby := b.standingBy()
	leader.update(func(tx *store.Tx) { tx.Unload(ann) })
	leader.exec("UPDATE position SET x = 4; UPDATE mood SET level = 9")
	standby.reach(leader)
	fail(t, standby.try(func(*store.Tx) {}), store.ErrReadOnly, "follows another world")

	epoch := standby.Epoch()
	a.stop()
	next := b.leading()
	next.want("SELECT name || x || ' ' || level FROM player JOIN position USING (handle) JOIN mood USING (handle)", "bob4.0 3")
	next.want("SELECT name FROM unloaded.player", "ann")
	if h := next.spawn("cyd"); h != bob+2 || next.Epoch() == epoch {
		t.Errorf("the new leader spawned %d in the epoch %d, want %d in a new one", h, next.Epoch(), bob+2)
	}

	again := s.start("north", "a.db")
	again.standingBy().reach(next)
	if files, _ := filepath.Glob(s.path("a.db.*")); len(files) > 0 {
		t.Errorf("a leader that resigned left %v", files)
	}
}

func TestALoneZoneKeepsItsHandlesAndItsDigest(t *testing.T) {
	s := newSite(t)
	lone := open(t, s.path("a.db"), store.Options{Schema: declarations(t)})
	lone.spawn("ann")
	digest := lone.digest()
	succeed(t, lone.Close())

	leader := s.start("north", "a.db").leading()
	if got := leader.digest(); got != digest {
		t.Errorf("the digest went from %s to %s", digest, got)
	}
	if h := leader.spawn("bob"); h != 2 {
		t.Errorf("the next handle is %d, want 2", h)
	}
	before := leader.Snapshot()
	defer before.Close()
	fail(t, leader.Rewind(before), store.ErrRewind, "a zone cannot be rewound")
}

func TestAStandbyHasItsLeadersHistory(t *testing.T) {
	s := newSite(t)
	withHistory := func(o *cluster.Options) { o.Store.History = time.Hour }
	a := s.start("north", "a.db", withHistory)
	leader := a.leading()
	ann := leader.spawn("ann")
	b := s.start("north", "b.db")
	b.standingBy()

	pay := subsystems.NewCommand("pay", func(t *subsystems.Tick, by store.Handle, gold int64) (bool, error) {
		return store.MustBind[Player](t.World()).Edit(t.Tx, by, func(p *Player) { p.Gold += gold }), nil
	})
	play := func(w world, amounts ...int64) {
		loop := subsystems.NewLoop(w.World, subsystems.Options{})
		succeed(t, loop.Add(pay.Durable(), subsystems.SQL("drift", "UPDATE position SET x = x + 1")))
		for _, gold := range amounts {
			answer := pay.Post(loop, ann, gold)
			succeed(t, loop.Step())
			_, err := answer.Wait(t.Context())
			succeed(t, err)
		}
	}
	play(leader, 1, 2)
	a.stop()
	next := b.leading()
	play(next, 4)
	next.want("SELECT cause || ':' || actor || ':' || after FROM ecs_history WHERE field = 'gold' AND cause = 'pay' ORDER BY version",
		"pay:1:1 pay:1:3 pay:1:7")
	past := open(t, s.path("b.db"), store.Options{At: store.AtTick(1)})
	past.want("SELECT gold FROM player", "1")
}

func TestLeadEndsRun(t *testing.T) {
	s := newSite(t)
	p := s.start("north", "a.db", func(o *cluster.Options) {
		o.Lead = func(_ context.Context, w *store.World) error {
			world{t, w}.spawn("ann")
			return nil
		}
	})
	succeed(t, p.result())
	s.start("north", "b.db").leading().want("SELECT name FROM player", "ann")
}
