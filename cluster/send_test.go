package cluster_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

func (w world) send(zone string, handles ...store.Handle) error {
	return w.try(func(tx *store.Tx) { cluster.Send(tx, zone, handles...) })
}

func TestEntitiesCrossWithTheirDependantsAndLoseRefsAcrossTheBorder(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db").leading()
	arrivals := make(chan cluster.Crossing, 1)
	south := s.start("south", "s.db", func(o *cluster.Options) {
		o.Arrived = func(_ *store.Tx, c cluster.Crossing) error {
			arrivals <- c
			return nil
		}
	}).leading()
	ann, bob, cyd := north.spawn("ann"), north.spawn("bob"), north.spawn("cyd")
	sword, letter := north.give(ann, nil), north.give(ann, noise(2<<20))
	north.exec(`UPDATE player SET friend = CASE name WHEN 'ann' THEN :cyd WHEN 'bob' THEN :ann ELSE :bob END;
		INSERT INTO grudge (handle, against) VALUES (:ann, :cyd), (:ann, :bob), (:cyd, :ann);
		INSERT INTO entity DEFAULT VALUES; INSERT INTO bond VALUES (last_insert_rowid(), :ann, :cyd);
		INSERT INTO entity DEFAULT VALUES; INSERT INTO bond VALUES (last_insert_rowid(), :ann, :bob);
		UPDATE mood SET level = 9`, sql.Named("ann", ann), sql.Named("bob", bob), sql.Named("cyd", cyd))
	north.update(func(tx *store.Tx) { tx.Unload(letter) })

	succeed(t, north.send("south", bob, ann))
	if c := <-arrivals; c.Zone != "north" || !slices.Equal(c.Handles, []store.Handle{ann, bob}) {
		t.Errorf("the arrival is %+v", c)
	}
	north.awaitEmptyOutbox()
	north.want("SELECT name || coalesce(friend, '-') FROM player", "cyd-")
	north.want("SELECT (SELECT count(*) FROM entity) || (SELECT count(*) FROM grudge) || (SELECT count(*) FROM unloaded.entity)", "100")
	south.want("SELECT name || coalesce(friend, '-') || level FROM player JOIN mood USING (handle) ORDER BY name", "ann-3 bob13")
	south.want("SELECT against FROM grudge", fmt.Sprint(bob))
	south.want(`SELECT "to" FROM bond`, fmt.Sprint(bob))
	south.want("SELECT handle FROM item", fmt.Sprint(sword))
	south.want("SELECT length(data) FROM unloaded.item", fmt.Sprint(2<<20))
}

func TestAHandleFromAHigherRangeMovesNothing(t *testing.T) {
	s := newSite(t)
	n := s.start("north", "n.db")
	north := n.leading()
	south := s.start("south", "s.db").leading()
	north.spawn("ann")
	south.update(func(tx *store.Tx) { door.Open(tx).SetHandles(1<<37, 1<<37+1<<25) })
	twin, stored := south.spawn("zed"), south.spawn("yan")
	south.update(func(tx *store.Tx) { tx.Unload(stored) })
	succeed(t, south.send("north", twin, stored))
	north.awaitNames("ann zed")

	check := func(w world, next store.Handle) {
		t.Helper()
		w.want("SELECT count(*) FROM near(0, 0, 1) WHERE handle = ?", "1", twin)
		w.want("SELECT name FROM player WHERE handle = ? AND name LIKE 'z%'", "zed", twin)
		w.want("SELECT name FROM unloaded.player", "yan")
		if h := w.spawn(fmt.Sprint("child", next)); h != next {
			t.Errorf("the next handle is %d, want %d", h, next)
		}
	}
	check(north, 2)
	n.stop()
	check(s.start("north", "n.db").leading(), 3)
}

func TestARangeThatRunsOutIsAFaultUntilTheLeaderHasAnother(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db").leading()
	for name, spawn := range map[string]func(*store.Tx){
		"Spawn":     func(tx *store.Tx) { tx.Spawn(); tx.Spawn(); tx.Spawn() },
		"SpawnMany": func(tx *store.Tx) { tx.SpawnMany(3, "") },
		"SpawnAt":   func(tx *store.Tx) { tx.SpawnAt(3, "") },
		"SQL":       func(tx *store.Tx) { _, _ = tx.Exec("INSERT INTO entity (template) VALUES (NULL), (NULL), (NULL)") },
	} {
		err := north.try(func(tx *store.Tx) {
			door.Open(tx).SetHandles(1, 3)
			spawn(tx)
		})
		if !errors.Is(err, store.ErrValue) || !strings.Contains(err.Error(), "range of handles ends at 2") {
			t.Errorf("%s gives %v", name, err)
		}
	}
	north.update(func(tx *store.Tx) { door.Open(tx).SetHandles(1, 3) })
	eventually(t, "the leader has another range", func() bool { return north.Stats().NextHandle > 1<<26 })
}

func TestRefusedEntitiesComeBackWithTheReason(t *testing.T) {
	s := newSite(t)
	reasons := make(chan string, 8)
	n := s.start("north", "n.db", func(o *cluster.Options) {
		o.Returned = func(_ *store.Tx, c cluster.Crossing) error {
			reasons <- c.Zone + ": " + c.Reason
			return nil
		}
	})
	north := n.leading()
	south := s.start("south", "s.db", func(o *cluster.Options) {
		o.Arrived = func(*store.Tx, cluster.Crossing) error { return errors.New("the gates are shut") }
	}).leading()
	south.spawn("bob")
	ann, bob := north.spawn("ann"), north.spawn("bob")
	north.give(ann, nil)
	digest := north.digest()
	for _, c := range []struct {
		zone   string
		h      store.Handle
		reason string
	}{
		{"south", ann, "south: the zone south refused them: the gates are shut"},
		{"south", bob, "south: the zone south refused them: the gates are shut"},
		{"atlantis", ann, "atlantis: the zone atlantis does not exist"},
	} {
		succeed(t, north.send(c.zone, c.h))
		if got := <-reasons; got != c.reason {
			t.Errorf("the reason is %q, want %q", got, c.reason)
		}
		north.awaitEmptyOutbox()
	}
	if got := north.digest(); got != digest {
		t.Errorf("the digest went from %s to %s", digest, got)
	}
	south.want("SELECT count(*) FROM entity", "1")
}

func TestEntitiesThatCannotComeBackAreHeldUntilTheyCan(t *testing.T) {
	s := newSite(t)
	n := s.start("north", "n.db")
	north := n.leading()
	s.start("south", "s.db").leading().spawn("ann")
	ann := north.spawn("ann")
	var usurper store.Handle
	north.update(func(tx *store.Tx) {
		cluster.Send(tx, "south", ann)
		usurper = tx.Spawn()
		store.MustBind[Player](north.World).Set(tx, usurper, Player{Name: "ann"})
	})
	n.awaitLog("they cannot come back yet")
	eventually(t, "the crossing is held", func() bool { return strings.Contains(north.outbox()[0].Reason, "player.name") })
	north.update(func(tx *store.Tx) { tx.Despawn(usurper) })
	north.awaitEmptyOutbox()
	north.want("SELECT handle FROM player", fmt.Sprint(ann))
}

func TestTheOutboxOutlivesBothLeaders(t *testing.T) {
	s := newSite(t)
	south := s.start("south", "s.db")
	south.leading()
	south.stop()
	n := s.start("north", "n.db")
	north := n.leading()
	succeed(t, north.send("south", north.spawn("ann")))
	n.stop()
	next := s.start("north", "other.db").leading()
	s.start("south", "s.db").leading().awaitNames("ann")
	next.awaitEmptyOutbox()
}

func TestWhatSendRefuses(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db").leading()
	ann, bob := north.spawn("ann"), north.spawn("bob")
	sword := north.give(ann, nil)
	north.exec("INSERT INTO debt VALUES (?, ?)", bob, ann)
	digest := north.digest()
	fail(t, north.send("south", sword), store.ErrRef, "item.owner leads to entity 1, which stays behind")
	fail(t, north.send("south", bob), store.ErrRef, "its on_delete is restrict")
	fail(t, north.send("south", ann), store.ErrRef, "debt.to")
	fail(t, north.send("south", 99), store.ErrNoEntity, "entity 99 is not alive")
	fail(t, north.send("north", ann), store.ErrMisuse, "they are in it")
	fail(t, north.send("South >", ann), store.ErrMisuse, "cannot name a zone")
	north.update(func(tx *store.Tx) {
		_ = tx.Try(func(tx *store.Tx) error {
			cluster.Send(tx, "south", ann, bob)
			return errors.New("on second thoughts")
		})
	})
	if got := north.digest(); got != digest || len(north.outbox()) > 0 {
		t.Errorf("the digest went from %s to %s, and the outbox has %v", digest, got, north.outbox())
	}
	lone := open(t, store.Memory, store.Options{Schema: declarations(t)})
	fail(t, lone.send("south", lone.spawn("ann")), store.ErrMisuse, "needs the world of a zone")
}

func TestACrossingCannotBeUndone(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db").leading()
	south := s.start("south", "s.db").leading()
	ann := north.spawn("ann")
	before := north.Snapshot()
	succeed(t, north.send("south", ann))
	south.awaitNames("ann")
	north.awaitEmptyOutbox()
	undo := store.Diff(north.Snapshot(), before)
	fail(t, north.try(func(tx *store.Tx) { _ = tx.Overwrite(undo) }), store.ErrConflict, "spans a crossing")
}

func TestRestoreBringsNobodyBackFromBeforeACrossing(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db", func(o *cluster.Options) { o.Store.History = time.Hour }).leading()
	south := s.start("south", "s.db").leading()
	tick := func() (past *store.Snapshot) {
		succeed(t, north.Tick(t.Context(), 1, func(*store.Tx) error { return nil }))
		return north.Snapshot()
	}
	restore := func(past *store.Snapshot, h store.Handle) error {
		return north.Update(func(tx *store.Tx) error { return tx.Restore(past, h) })
	}
	ann, bob := north.spawn("ann"), north.spawn("bob")
	before := tick()
	defer before.Close()
	tick().Close()
	succeed(t, north.send("south", ann))
	south.awaitNames("ann")
	north.awaitEmptyOutbox()
	after := tick()
	defer after.Close()
	succeed(t, north.Flush())
	recorded, err := north.At(store.AtTick(1))
	succeed(t, err)
	defer recorded.Close()

	north.exec("UPDATE player SET gold = 7")
	for _, past := range []*store.Snapshot{before, recorded} {
		fail(t, restore(past, ann), store.ErrConflict, "entity 1 may be in another zone")
		succeed(t, restore(past, bob))
	}
	north.want("SELECT name || gold FROM player", "bob0")
	north.exec("DELETE FROM entity")
	succeed(t, restore(after, bob))
	north.want("SELECT name FROM player", "bob")
}

func TestAnExportWarnsOfTheOutboxAndAPlainImportDoublesNobody(t *testing.T) {
	s := newSite(t)
	north := s.start("north", "n.db").leading()
	absent := s.start("south", "s.db")
	absent.leading()
	absent.stop()
	export := func(dir string) (warnings string) {
		succeed(t, north.View(func(tx *store.Tx) error {
			done, err := loader.Export(tx, dir, loader.ExportOptions{})
			warnings = fmt.Sprint(done.Warnings)
			return err
		}))
		return warnings
	}
	ann := north.spawn("ann")
	early := t.TempDir()
	if warnings := export(early); warnings != "[]" {
		t.Errorf("with an empty outbox, the warnings are %s", warnings)
	}
	succeed(t, north.send("south", ann))
	if warnings := export(t.TempDir()); !strings.Contains(warnings, "leaves out the entities in the zone's outbox (crossings: 1)") {
		t.Errorf("with a crossing in the outbox, the warnings are %s", warnings)
	}
	fail(t, north.Update(func(tx *store.Tx) error {
		_, err := loader.Import(tx, os.DirFS(early), loader.ImportOptions{})
		return err
	}), store.ErrExists, "give --restore if that entity is coming back")
}
