package durability

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store"
)

// holder keeps a world open for writing.
func holder(path string) error {
	g, err := openGame(path, store.Options{})
	if err != nil {
		return err
	}
	fmt.Println("holding")
	waitForParent()
	return g.Close()
}

// staller keeps a read transaction open, as a database browser does.
func staller(path string) error {
	conn, err := sqlite.Open(nil, path, sqlite.ReadOnly)
	if err != nil {
		return err
	}
	var tick int64
	if _, err := conn.Exec("BEGIN"); err != nil {
		return err
	} else if err := conn.Get(&tick, "SELECT tick FROM ecs_state"); err != nil {
		return err
	}
	fmt.Println("reading", tick)
	waitForParent()
	return conn.Close()
}

func TestSecondWriterIsRefused(t *testing.T) {
	path, links := newPath(t), t.TempDir()
	c := start(t, "holder", path).await(t)
	paths := []string{path, filepath.Dir(path) + "/../" + filepath.Base(filepath.Dir(path)) + "/world.db"}
	if err := errors.Join(os.Symlink(path, links+"/link.db"), os.Symlink(filepath.Dir(path), links+"/folder")); err != nil {
		t.Log("symbolic links are left out:", err)
	} else {
		paths = append(paths, links+"/link.db", links+"/folder/world.db")
	}
	other := playing(t, store.Memory, store.Options{}, 0)
	allRefused := func() {
		for _, p := range paths {
			_, err := openGame(p, store.Options{})
			refused(t, err, store.ErrLocked, p)
			refused(t, other.Backup(p), store.ErrLocked, p)
			if !store.Locked(p) {
				t.Errorf("%s does not count as locked", p)
			}
		}
	}
	allRefused()
	c.kill()
	g := playing(t, paths[len(paths)-1], store.Options{}, 1)
	allRefused()
	must(t, g.Close())
	if names(t, path) != "world.db" {
		t.Errorf("Close left %s", names(t, path))
	}
}

// Each Close removes the lock's file, so one who opened it just before must not think that it has the lock.
func TestRacingWritersTakeTurns(t *testing.T) {
	const writers, turns = 4, 3
	path := newPath(t)
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for done := 0; done < turns; {
				g, err := openGame(path, store.Options{})
				if errors.Is(err, store.ErrLocked) {
					continue
				}
				done++
				if err == nil {
					err = errors.Join(g.step(), g.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	new(oracle).expect(t, path, writers*turns, writers*turns)
}

// A tick that waited for a reader would wait for ever here, or fail when SQLite gave up.
func TestStalledReaders(t *testing.T) {
	const walCap = 64 << 20
	var o oracle
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	readOnly := playing(t, path, store.Options{ReadOnly: true}, 0)
	playFor := func(enough func() bool) (wal int64) {
		var worst time.Duration
		for began := time.Now(); !enough() || time.Since(began) < *stall; {
			if *stall > 0 {
				time.Sleep(time.Second / 60)
			}
			before := time.Now()
			must(t, g.step())
			worst, wal = max(worst, time.Since(before)), max(wal, g.Stats().WALBytes)
		}
		t.Logf("until tick %d: the worst took %v, and the WAL reached %d MB", g.tick(), worst, wal>>20)
		return wal
	}
	startedOver := func() func() bool {
		last, once := g.Stats().WALBytes, false
		return func() bool {
			now := g.Stats().WALBytes
			once, last = once || now < last, now
			if now > walCap+1<<20 && !once && now > 2*walCap && g.tick()%1000 == 0 {
				t.Fatal("the WAL does not start over")
			}
			return once
		}
	}

	must(t, g.View(func(tx *store.Tx) error {
		rows, err := tx.Query("SELECT handle FROM position")
		must(t, err)
		defer rows.Close()
		digest := tx.Digest()
		rows.Next()
		if playFor(startedOver()) > walCap+1<<20 || tx.Digest() != digest {
			t.Error("a reader in the process held the WAL, or saw a change")
		}
		return nil
	}))

	c := start(t, "staller", path).await(t)
	last := g.tick() + 5000
	playFor(func() bool { return g.Stats().WALBytes > walCap+8<<20 || g.tick() > last })
	if g.Stats().WALBytes < walCap+8<<20 {
		t.Errorf("the stats show a WAL of %d bytes, and it has %d", g.Stats().WALBytes, sizeOf(path+"-wal"))
	}
	c.kill()
	for grown, last := g.Stats().WALBytes, g.tick()+5000; g.Stats().WALBytes >= grown; must(t, g.step()) {
		if g.tick() > last {
			t.Fatal("the WAL goes on growing without the reader")
		}
	}
	must(t, readOnly.Refresh())
	if tick, err := o.verify(readOnly.World); err != nil || tick != g.tick() || sizeOf(path+"-wal") > 96<<20 {
		t.Errorf("a reader is at tick %d of %d (%v), and the WAL's file has %d bytes", tick, g.tick(), err, sizeOf(path+"-wal"))
	}
}

func TestCloseBesideAReader(t *testing.T) {
	var o oracle
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	reader := playing(t, path, store.Options{ReadOnly: true}, 0)
	must(t, errors.Join(g.steps(5), g.Close(), reader.Close()))
	if sizeOf(path+"-wal") > 0 {
		t.Error("an idle reader kept Close from emptying the WAL")
	}
	g = playing(t, path, store.Options{}, 5)
	c := start(t, "staller", path).await(t)
	must(t, errors.Join(g.steps(5), g.Close()))
	c.kill()
	o.expect(t, path, 20, 20)
}

func TestBackupsOfARunningGame(t *testing.T) {
	var o oracle
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				stopped <- nil
				return
			case <-time.After(time.Millisecond):
				if err := g.step(); err != nil {
					<-stop
					stopped <- err
					return
				}
			}
		}
	}()
	defer func() { close(stop); must(t, <-stopped) }()
	copied := newPath(t)
	for n := range 4 {
		from, source := g.tick(), g
		if n%2 == 1 { // as ecsql backup does
			source = playing(t, path, store.Options{ReadOnly: true}, 0)
		}
		must(t, source.Backup(copied))
		if names(t, copied) != "world.db" {
			t.Fatalf("the backup is %s", names(t, copied))
		}
		// Without its journal, it is right only if its tables are exact.
		must(t, outside(copied, "DELETE FROM ecs_journal; UPDATE ecs_state SET journal_rows = 0"))
		o.expect(t, copied, from, g.tick()+1)
	}
}

func TestAnotherProgramsCommitIsNotOverwritten(t *testing.T) {
	const edit = "UPDATE health SET points = 777"
	for name, sql := range map[string]string{
		"an edit":                     edit,
		"an edit, and a checkpoint":   edit + "; PRAGMA wal_checkpoint(TRUNCATE)",
		"a table, and a checkpoint":   "CREATE TABLE notes (text); PRAGMA wal_checkpoint(TRUNCATE)",
		"a deletion from a hot table": "DELETE FROM velocity",
	} {
		t.Run(name, func(t *testing.T) {
			var o oracle
			path := newPath(t)
			g := playing(t, path, store.Options{}, 5)
			must(t, outside(path, sql))
			reader := playing(t, path, store.Options{ReadOnly: true}, 0)
			theirs, _ := momentOf(reader.World)
			refused(t, g.step(), store.ErrModified, "Backup")
			refused(t, g.step(), store.ErrModified, "Backup")
			must(t, g.Backup(path+".bak"))
			o.expect(t, path+".bak", 5, 5)
			refused(t, g.Close(), store.ErrModified, path)
			if after, _ := momentOf(playing(t, path, store.Options{}, 0).World); after != theirs {
				t.Errorf("the file went from %v to %v", theirs, after)
			}
		})
	}
}

func TestAnotherProgramMayCheckpoint(t *testing.T) {
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	for _, mode := range []string{"PASSIVE", "FULL", "RESTART", "TRUNCATE"} {
		must(t, errors.Join(outside(path, "PRAGMA wal_checkpoint("+mode+")"), g.step()))
	}
	must(t, errors.Join(outside(path, "PRAGMA wal_checkpoint(TRUNCATE)"), g.Close()))
	new(oracle).expect(t, path, 9, 9)
}

func TestARemovedFileIsNotSavedTo(t *testing.T) {
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	if err := os.Remove(path); err != nil {
		t.Skip("this system does not remove an open file:", err)
	}
	refused(t, g.step(), store.ErrModified, "removed")
	must(t, g.Backup(path+".bak"))
	new(oracle).expect(t, path+".bak", 5, 5)
	refused(t, g.Close(), store.ErrModified, "removed")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file came back: %v", err)
	}
}
