package durability

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

func TestAWALOfAnotherCopyIsRefused(t *testing.T) {
	path := newPath(t)
	g := playing(t, path, store.Options{}, 5)
	backup := newPath(t)
	must(t, errors.Join(g.Backup(backup), g.Close()))
	monday := folderOf(t, path)

	// This copy has had as many saves as the world has when it starts its last WAL.
	twin := monday.put(t)
	must(t, playing(t, twin, store.Options{}, 5).Close())

	must(t, playing(t, path, store.Options{}, 5).Close())
	g = playing(t, path, store.Options{}, 5)
	crashed := folderOf(t, path)
	must(t, g.Close())
	delete(crashed, "world.db-lock")

	for name, copied := range map[string]folder{"a backup": folderOf(t, backup), "a plain copy": monday, "a twin": folderOf(t, twin)} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(crashed)
			files["world.db"] = copied["world.db"]
			mixed := files.put(t)
			rejected(t, mixed, store.ErrDamaged, "belongs to another copy")
			must(t, os.Remove(mixed+"-wal"))
			new(oracle).expect(t, mixed, 5, 10)
		})
	}
	new(oracle).expect(t, crashed.put(t), 15, 15)
}

func TestABackupBesideAReaderIsWholeInOneFile(t *testing.T) {
	for name, edit := range map[string]string{
		"the same pages": "SELECT 1",
		"smaller pages":  "PRAGMA journal_mode = DELETE; PRAGMA page_size = 4096; VACUUM; PRAGMA journal_mode = WAL",
	} {
		t.Run(name, func(t *testing.T) {
			var o oracle
			target := closedWorld(t, 2).edited(t, edit)
			reader := playing(t, target, store.Options{ReadOnly: true}, 0)
			must(t, playing(t, store.Memory, store.Options{}, 9).Backup(target))
			must(t, reader.Refresh())
			if tick, err := o.verify(reader.World); tick != 9 || err != nil {
				t.Errorf("the reader is at tick %d: %v", tick, err)
			}
			o.expect(t, folder{"world.db": folderOf(t, target)["world.db"]}.put(t), 9, 9)
		})
	}
}

func TestABackupSaysWhenAReaderKeepsItInTheWAL(t *testing.T) {
	t.Parallel() // SQLite waits for the reader.
	target := closedWorld(t, 2).put(t)
	start(t, "staller", target).await(t)
	if err := playing(t, store.Memory, store.Options{}, 9).Backup(target); err == nil || !strings.Contains(err.Error(), "-wal") {
		t.Errorf("got %v", err)
	}
	new(oracle).expect(t, target, 9, 9)
}

func TestALockSaysWhoHasIt(t *testing.T) {
	path, other := newPath(t), newPath(t)
	g := playing(t, path, store.Options{}, 0)
	_, err := openGame(path, store.Options{})
	refused(t, err, store.ErrLocked, "in this program")
	refused(t, g.Backup(path), store.ErrLocked, "the world's own file")
	for _, suffix := range []string{"-wal", "-shm", "-journal", "-lock"} {
		refused(t, g.Backup(path+suffix), store.ErrMisuse, "kept beside")
	}
	start(t, "holder", other).await(t)
	refused(t, g.Backup(other), store.ErrLocked, "in another process")
}
