package durability

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/ecsql/ecsql/store"
)

const walHeader, walFrame = 32, 24 + 16<<10

// Power loss can take what the disk has not been told to keep. A checkpoint syncs the WAL before it moves any of it, so
// that is all beyond the last checkpoint.
func TestPowerLoss(t *testing.T) {
	path := newPath(t)
	played := killAt(t, path, "default", 0, 1000, "tick", 15, 0).played
	_, synced := checkpointed(path)
	cutBeyond(t, folderOf(t, path), synced, 0, played+1)

	files, synced := halfCheckpointed(t)
	cutBeyond(t, files, synced, 10, 20)
}

// halfCheckpointed returns the files of a game at tick 20 whose database has taken the first 10 from the WAL, and how
// many frames those are.
func halfCheckpointed(t *testing.T) (folder, int) {
	path := newPath(t)
	g := playing(t, path, store.Options{}, 10)
	reader := start(t, "staller", path).await(t) // keeps the WAL from starting over
	must(t, errors.Join(outside(path, "PRAGMA wal_checkpoint(PASSIVE)"), g.steps(10)))
	_, synced := checkpointed(path)
	files := folderOf(t, path)
	reader.kill()
	must(t, g.Close())
	delete(files, "world.db-lock")
	return files, synced
}

// cutBeyond cuts copies of a WAL after its synced frames. Each must open at a whole tick from first to last.
func cutBeyond(t *testing.T, files folder, synced int, first, last int64) {
	var o oracle
	random := newRandom()
	opened := map[int64]bool{}
	wal := files["world.db-wal"]
	safe := min(synced*walFrame+min(synced, 1)*walHeader, len(wal))
	for n := range *cuts / 2 {
		cut, size := maps.Clone(files), safe+random.IntN(len(wal)-safe+1)
		cut["world.db-wal"] = wal[:size]
		if n%2 == 1 { // The file's length reached the disk, and its end did not.
			cut["world.db-wal"] += string(make([]byte, len(wal)-size))
		}
		path := cut.put(t)
		tick, err := o.verifyFile(path, store.Options{})
		opened[tick] = true
		if err != nil || tick < first || tick > last {
			t.Fatalf("a WAL of %d bytes, %d of them synced, was cut to %d: tick %d, %v", len(wal), safe, size, tick, err)
		}
		must(t, os.RemoveAll(filepath.Dir(path)))
	}
	t.Logf("the copies opened at %d different ticks", len(opened))
	if len(opened) < 2 && safe < len(wal)/2 {
		t.Error("no cut lost a tick")
	}
}

// Its old pages would hide newer ones in the database, and mix two ticks.
func TestAWALCutBeforeItsCheckpointIsRefused(t *testing.T) {
	files, synced := halfCheckpointed(t)
	files["world.db-wal"] = files["world.db-wal"][:walHeader+synced/2*walFrame]
	rejected(t, files.put(t), store.ErrDamaged, "world.db-wal is cut short, or older than the database")
}
