package promises_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// zonesArchive has the files of two zones, as the second release wrote them, and may never change. Cy has crossed from the
// north to the south, and Bob is in the north's outbox.
const zonesArchive = "testdata/zones.zip"

var newZones = flag.Bool("zones", false, "write "+zonesArchive+", which must not exist")

type Traveller struct {
	Name string `ecs:"unique"`
}

const travellers = `SELECT group_concat(handle || ':' || name, ' ' ORDER BY handle) FROM traveller`

func startNATS(t *testing.T) *nats.Conn {
	servers, err := embedded.Start(t.TempDir(), 1)
	succeed(t, err)
	t.Cleanup(servers.Stop)
	conn, err := nats.Connect(servers.URL())
	succeed(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// leadZone returns a zone's world, once this process is its leader.
func leadZone(t *testing.T, conn *nats.Conn, zone, path string) (w *store.World, stop func()) {
	s, err := schema.New(schema.Of[Traveller]())
	succeed(t, err)
	leading := make(chan *store.World, 1)
	o := cluster.Options{Zone: zone, Path: path, Store: store.Options{Schema: s}}
	o.Lead = func(ctx context.Context, w *store.World) error {
		leading <- w
		<-ctx.Done()
		return nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- cluster.Run(ctx, conn, o) }()
	select {
	case w = <-leading:
	case err := <-ended:
		t.Fatalf("the zone %s ended with %v", zone, err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		succeed(t, <-ended)
	})
	t.Cleanup(stop)
	return w, stop
}

func outbox(t *testing.T, w *store.World) (crossings []cluster.Crossing) {
	succeed(t, w.View(func(tx *store.Tx) error {
		crossings = cluster.Outbox(tx)
		return nil
	}))
	return crossings
}

func awaitEmptyOutbox(t *testing.T, w *store.World) {
	for start := time.Now(); len(outbox(t, w)) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("the outbox still has %v", outbox(t, w))
		}
	}
}

// checkZones opens the files, and then has them found their zones again on a NATS that has never seen them.
func checkZones(t *testing.T, archive string) {
	for _, name := range []string{"north-closed.db", "north-killed.db"} {
		t.Run(name, func(t *testing.T) {
			dir := unzip(t, archive)
			path := filepath.Join(dir, name)
			succeed(t, errors.Join(store.Check(path)...))
			saved := open(t, path, store.Options{ReadOnly: true})
			answers(t, saved, map[string]string{travellers: "1:Ann"})
			equal(t, "outbox", []cluster.Crossing{{Zone: "south", Handles: []store.Handle{2}}}, outbox(t, saved))
			succeed(t, saved.Close())

			conn := startNATS(t)
			south, _ := leadZone(t, conn, "south", filepath.Join(dir, "south.db"))
			answers(t, south, map[string]string{travellers: "3:Cy"})
			north, _ := leadZone(t, conn, "north", path)
			awaitEmptyOutbox(t, north)
			succeed(t, play(t, north, `INSERT INTO entity DEFAULT VALUES; INSERT INTO traveller VALUES (last_insert_rowid(), 'Dee')`))
			succeed(t, play(t, south, `INSERT INTO entity DEFAULT VALUES; INSERT INTO traveller VALUES (last_insert_rowid(), 'Eve')`))
			answers(t, north, map[string]string{travellers: "1:Ann 4:Dee"})
			answers(t, south, map[string]string{travellers: "2:Bob 3:Cy 67108865:Eve"})
		})
	}
}

func TestSavedZonesStillRun(t *testing.T) { checkZones(t, zonesArchive) }

func TestWriteZones(t *testing.T) {
	if !*newZones {
		t.Skip("it needs -zones")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "north-closed.db")
	conn := startNATS(t)
	north, stopNorth := leadZone(t, conn, "north", path)
	_, stopSouth := leadZone(t, conn, "south", filepath.Join(dir, "south.db"))
	send := func(h store.Handle) {
		succeed(t, north.Update(func(tx *store.Tx) error {
			cluster.Send(tx, "south", h)
			return nil
		}))
	}
	succeed(t, play(t, north, `INSERT INTO entity (x) VALUES (0), (0), (0); INSERT INTO traveller VALUES (1, 'Ann'), (2, 'Bob'), (3, 'Cy')`))
	send(3)
	awaitEmptyOutbox(t, north)
	stopSouth()
	send(2)
	for _, ending := range []string{"", "-wal"} {
		succeed(t, os.WriteFile(filepath.Join(dir, "north-killed.db"+ending), readFile(t, path+ending), 0o644))
	}
	stopNorth()

	archive := filepath.Join(t.TempDir(), "zones.zip")
	zipFolder(t, dir, archive)
	checkZones(t, archive)
	if !t.Failed() {
		zipFolder(t, dir, zonesArchive)
	}
}
