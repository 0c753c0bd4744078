package durability

import (
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

// In the roaming game, entities are also unloaded, loaded and despawned while unloaded. Its oracle has no file, so there
// they stay in memory.

func openRoaming(path string, o store.Options) (*game, error) {
	g, err := openGame(path, o)
	if err == nil {
		g.roams = true
	}
	return g, err
}

func roaming(t *testing.T, path string, o store.Options, ticks int) *game {
	t.Helper()
	g := playing(t, path, o, 0)
	g.roams = true
	must(t, g.steps(ticks))
	return g
}

func (g *game) roam(tx *store.Tx, random *rand.Rand) error {
	var away []store.Handle
	if err := tx.Select(&away, "SELECT handle FROM unloaded.entity"); err != nil {
		return err
	}
	for range min(len(away)/8, random.IntN(12)) {
		switch h := away[random.IntN(len(away))]; {
		case random.IntN(4) == 0:
			tx.Despawn(h)
		case tx.Alive(h):
			tx.Load(h)
		}
	}
	here := slices.Collect(tx.Entities(store.Condition{}))
	for range random.IntN(8) {
		tx.Unload(here[random.IntN(len(here))])
	}
	return nil
}

// One save may span any number of versions, in which an entity has come and gone several times.
func TestSavesThatSpanManyUnloads(t *testing.T) {
	o, random := oracle{roams: true}, newRandom()
	path := newPath(t)
	g := roaming(t, path, store.Options{SaveEvery: time.Hour}, 0)
	for range 8 {
		must(t, errors.Join(g.steps(1<<random.IntN(7)), g.Backup(path+".bak")))
		o.expect(t, path+".bak", g.tick(), g.tick())
		must(t, g.Flush())
		o.expect(t, path, g.tick(), g.tick())
	}
}

func TestACopyHasTheUnloadedEntities(t *testing.T) {
	o := oracle{roams: true}
	path := newPath(t)
	roaming(t, path, store.Options{}, 30) // It stays open, with hot values in its journal.
	for _, target := range []string{store.Memory, newPath(t)} {
		g := roaming(t, target, store.Options{From: path}, 10)
		backup := newPath(t)
		must(t, errors.Join(g.Backup(backup), g.Close()))
		o.expect(t, backup, 40, 40)
		if names(t, backup) != "world.db" {
			t.Errorf("the backup's folder has %s", names(t, backup))
		}
	}
}

func TestAReaderOfUnloadedEntitiesBesideARunningGame(t *testing.T) {
	t.Parallel() // It waits for the reader to let go.
	o := oracle{roams: true}
	path := newPath(t)
	g := roaming(t, path, store.Options{}, 30)
	reader := roaming(t, path, store.Options{ReadOnly: true}, 0)
	for range 3 {
		loadedAt := g.tick()
		must(t, g.steps(3))
		// On a machine so busy that the reader has let its tick go, it must say so.
		if tick, err := o.verify(reader.World); !errors.Is(err, store.ErrModified) && (err != nil || tick != loadedAt) {
			t.Fatalf("the reader of tick %d has %d: %v", loadedAt, tick, err)
		}
		must(t, reader.Backup(path+".bak"))
		o.expect(t, path+".bak", loadedAt, g.tick())
		must(t, reader.Refresh())
	}
	must(t, reader.View(func(old *store.Tx) error {
		must(t, errors.Join(g.step(), reader.Refresh()))
		err := old.Try(func(tx *store.Tx) error { tx.Digest(); return nil })
		refused(t, err, store.ErrModified, "Refresh")
		return nil
	}))
	// An idle reader lets go, so that the WAL can be emptied.
	for sizeOf(path+"-wal") > 0 {
		must(t, outside(path, "PRAGMA wal_checkpoint(TRUNCATE)"))
	}
	must(t, g.steps(2))
}

func TestUnloadedEntitiesOutliveTheirFilesName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed there")
	}
	o := oracle{roams: true}
	path, backup := newPath(t), newPath(t)
	g, err := openRoaming(path, store.Options{})
	must(t, err)
	must(t, errors.Join(g.steps(30), os.Remove(path)))
	refused(t, g.step(), store.ErrModified, "removed")
	must(t, g.Backup(backup))
	refused(t, g.Close(), store.ErrModified, "removed")
	o.expect(t, backup, 30, 30)
}
