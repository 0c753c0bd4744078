package promises_test

import (
	"archive/zip"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

var newVillage = flag.Bool("village", false, "write "+villageArchive+", which must not exist")

// Without the flag, the files are only checked, which shows that the game still builds and plays as it did.
func TestWriteVillage(t *testing.T) {
	dir := t.TempDir()
	writeVillage(t, dir)
	archive := filepath.Join(t.TempDir(), "saved.zip")
	zipFolder(t, dir, archive)
	checkVillage(t, archive)
	if *newVillage && !t.Failed() {
		zipFolder(t, dir, villageArchive)
	}
}

func zipFolder(t *testing.T, dir, archive string) {
	f, err := os.OpenFile(archive, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	succeed(t, err)
	w := zip.NewWriter(f)
	succeed(t, errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), f.Close()))
}

func writeVillage(t *testing.T, dir string) {
	path := filepath.Join(dir, "closed.db")
	withBoth, o := villageGame(t, "frost", "fair")
	o.Init = withBoth.Populate
	succeed(t, open(t, path, o).Close())

	game, o := villageGame(t, "frost")
	o.History = 200 * 365 * 24 * time.Hour // It is kept by the clock.
	w := open(t, path, o)
	succeed(t, w.Backup(filepath.Join(dir, "start.db")))
	start := w.Snapshot()
	defer start.Close()
	playVillage(t, w, game)
	end := w.Snapshot()
	defer end.Close()

	patch, err := store.Diff(start, end).MarshalBinary()
	succeed(t, err)
	succeed(t, os.WriteFile(filepath.Join(dir, "played.patch"), patch, 0o644))
	succeed(t, w.View(func(tx *store.Tx) error {
		_, err := loader.Export(tx, filepath.Join(dir, "export"), loader.ExportOptions{})
		return err
	}))
	spare := t.TempDir()
	for _, ending := range []string{"", "-wal"} {
		for _, folder := range []string{dir, spare} {
			succeed(t, os.WriteFile(filepath.Join(folder, "killed.db"+ending), readFile(t, path+ending), 0o644))
		}
	}
	succeed(t, w.Close())
	usesEveryFeature(t, filepath.Join(spare, "killed.db"))
}

func playVillage(t *testing.T, w *store.World, game *loader.Game) {
	loop := villageLoop(t, w, game)
	succeed(t, loop.Step())
	awarded := loop.Post("award", 1, []byte(`{"points": 7}`))
	succeed(t, loop.Step())
	_, err := awarded.Wait(t.Context())
	succeed(t, err)
	succeed(t, w.Update(func(tx *store.Tx) error {
		return tx.TryAs(store.Cause{Name: "leave"}, func(tx *store.Tx) error {
			_, err := tx.Exec(`INSERT INTO ecs_unload (handle) VALUES (2); UPDATE memory SET steps = json_remove(steps, '$[0]')`)
			return err
		})
	}))

	wise := w.Snapshot()
	defer wise.Close()
	succeed(t, w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE realm SET name = 'Folly'`)
		return err
	}))
	succeed(t, w.Rewind(wise))
	succeed(t, loop.Step())
	succeed(t, loop.Step())
}

// usesEveryFeature makes sure that a killed world puts recovery, and each feature of the second release, to the test.
func usesEveryFeature(t *testing.T, path string) {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	succeed(t, err)
	defer conn.Close()
	var got []string
	succeed(t, conn.Select(&got, `SELECT features FROM ecs_state WHERE journal_rows > 0`))
	equal(t, "features", []string{"abstract children clamp history in-go indexes lists mods parents template-fields unloaded"}, got)
}
