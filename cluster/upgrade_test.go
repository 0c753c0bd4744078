package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type Title struct{ Text string }

// releases returns the options of two releases of a game. The second adds a component, and an entity that has it.
func releases(t *testing.T) (first, second func(*cluster.Options)) {
	release := func(dir string, s *schema.Schema, name string) func(*cluster.Options) {
		_, err := migrations.New(dir, name, migrations.Options{Schema: s})
		succeed(t, err)
		return func(o *cluster.Options) { o.Store.Schema, o.Store.Migrations = s, os.DirFS(dir) }
	}
	old, current := t.TempDir(), t.TempDir()
	first = release(old, declarations(t), "start")
	succeed(t, os.CopyFS(current, os.DirFS(old)))
	second = release(current, declarations(t, schema.Of[Title]()), "titles")
	insert := "-- +goose Up\nINSERT INTO entity DEFAULT VALUES;\nINSERT INTO title VALUES (last_insert_rowid(), 'king');\n"
	succeed(t, os.WriteFile(filepath.Join(current, "00003_king.sql"), []byte(insert), 0o666))
	return first, second
}

func TestAnUpgradeIsANewLeaderWithANewBackup(t *testing.T) {
	s := newSite(t)
	old, current := releases(t)
	a := s.start("north", "a.db", old)
	leader := a.leading()
	reasons := make(chan string, 1)
	south := s.start("south", "s.db", old, func(o *cluster.Options) {
		o.Returned = func(_ *store.Tx, c cluster.Crossing) error {
			reasons <- c.Reason
			return nil
		}
	}).leading()
	succeed(t, south.send("north", south.spawn("zed")))
	leader.awaitNames("zed")
	b := s.start("north", "b.db", old)
	b.standingBy().reach(leader)
	fail(t, s.start("north", "c.db", current).result(), cluster.ErrSchema, "00002_titles.sql")

	b.stop()
	a.stop()
	leader = s.start("north", "c.db", current).leading()
	if king := leader.query("SELECT handle FROM title WHERE handle > ?", south.Stats().NextHandle+1<<25); king == "" {
		t.Errorf("the migration's entity is %s, which is in the south's range", leader.query("SELECT handle FROM title"))
	}
	fail(t, s.start("north", "b.db", old).result(), cluster.ErrSchema, "it has had migration 00003_king.sql")
	s.start("north", "a.db", current).standingBy().reach(leader)

	succeed(t, south.send("north", south.spawn("yan")))
	if got := <-reasons; !strings.Contains(got, "its last migration is 00003_king.sql, and that of south is 00001_start.sql") {
		t.Errorf("the reason is %q", got)
	}
}

func TestAZoneWithEntitiesOnTheirWayIsNotUpgraded(t *testing.T) {
	s := newSite(t)
	old, current := releases(t)
	south := s.start("south", "s.db", old)
	south.leading()
	south.stop()
	a := s.start("north", "a.db", old)
	leader := a.leading()
	succeed(t, leader.send("south", leader.spawn("ann")))
	a.stop()
	fail(t, s.start("north", "a.db", current).result(), cluster.ErrSchema, "on their way to the zone south")
	if waiting := s.start("north", "a.db", old).leading().outbox(); len(waiting) != 1 {
		t.Errorf("the outbox has %v", waiting)
	}
}
