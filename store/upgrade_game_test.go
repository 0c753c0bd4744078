package store_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A saveSlot is a folder with one save in it, and the game that opens it.
type saveSlot struct {
	*testing.T
	path   string
	game   store.Options
	folder string // of migrations that the test writes
}

func newSaveSlot(t *testing.T) *saveSlot {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	succeed(t, err)
	return &saveSlot{T: t, path: filepath.Join(dir, "world.db"), folder: t.TempDir()}
}

// release makes the game one of the five versions in testdata/upgrade.
func (s *saveSlot) release(version int) *saveSlot {
	s.Helper()
	const root = "../testdata/upgrade"
	game, err := loader.Load(os.DirFS(fmt.Sprintf("%s/v%d", root, version)))
	succeed(s.T, err)
	paths, err := filepath.Glob(root + "/migrations/*.sql")
	succeed(s.T, err)
	files := fstest.MapFS{}
	for _, path := range paths[:[]int{1, 3, 4, 5, 6}[version-1]] {
		data, err := os.ReadFile(path)
		succeed(s.T, err)
		files[filepath.Base(path)] = &fstest.MapFile{Data: data}
	}
	s.game = store.Options{Schema: game.Schema, Migrations: files}
	return s
}

// shipped returns the migrations of a game from release, to tamper with.
func (s *saveSlot) shipped() fstest.MapFS { return s.game.Migrations.(fstest.MapFS) }

// declare gives the game the declarations in a .components file, and the .template files.
func (s *saveSlot) declare(components string, templates ...string) *saveSlot {
	s.Helper()
	files := fstest.MapFS{"game.components": {Data: []byte(components)}}
	for _, text := range templates {
		name, _, _ := strings.Cut(strings.TrimPrefix(text, "{name: "), ",")
		files[name+".template"] = &fstest.MapFile{Data: []byte(text)}
	}
	game, err := loader.Load(files)
	succeed(s.T, err)
	s.game.Schema, s.game.Migrations = game.Schema, os.DirFS(s.folder)
	return s
}

func (s *saveSlot) generate(renames ...string) *saveSlot {
	s.Helper()
	_, err := migrations.New(s.folder, "next", migrations.Options{Schema: s.game.Schema, GoMigrations: s.game.GoMigrations, Renames: renames, AllowDrop: true})
	succeed(s.T, err)
	return s
}

func (s *saveSlot) byHand(version int, statements string) *saveSlot {
	s.Helper()
	succeed(s.T, os.WriteFile(filepath.Join(s.folder, fmt.Sprintf("%05d_by_hand.sql", version)), []byte("-- +goose Up\n"+statements+"\n"), 0o666))
	return s
}

// use opens the save with the game, and closes it after fn.
func (s *saveSlot) use(fn func(*store.World)) {
	s.Helper()
	w := openFile(s.T, s.path, s.game)
	fn(w)
	succeed(s.T, w.Close())
}

func (s *saveSlot) play(statements string, args ...any) *saveSlot {
	s.Helper()
	s.use(func(w *store.World) { s.exec(w, statements, args...) })
	return s
}

func (s *saveSlot) exec(w *store.World, statements string, args ...any) {
	s.Helper()
	succeed(s.T, w.Update(func(tx *store.Tx) error { _, err := tx.Exec(statements, args...); return err }))
}

// edit changes the file as another program would.
func (s *saveSlot) edit(statements string) {
	s.Helper()
	db, err := sqlite.Open(nil, s.path, sqlite.Create)
	succeed(s.T, err)
	_, err = db.Exec(statements)
	succeed(s.T, errors.Join(err, db.Close()))
}

func (s *saveSlot) want(w *store.World, query string, want ...string) {
	s.Helper()
	var got []string
	succeed(s.T, w.View(func(tx *store.Tx) error {
		rows, err := tx.Query(query)
		for err == nil && rows.Next() {
			var row []any
			row, err = rows.SliceScan()
			got = append(got, strings.TrimSpace(fmt.Sprintln(row...)))
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func (s *saveSlot) digest(path string, game store.Options) (digest string) {
	s.Helper()
	game.ReadOnly = true
	w := openFile(s.T, path, game)
	succeed(s.T, errors.Join(w.View(func(tx *store.Tx) error { digest = tx.Digest(); return nil }), w.Close()))
	return digest
}

// files returns the names and hashes of all in the folder, but for SQLite's index of a WAL.
func (s *saveSlot) files() (list []string) {
	s.Helper()
	dir := os.DirFS(filepath.Dir(s.path))
	names, err := fs.Glob(dir, "*")
	succeed(s.T, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "-shm") }) {
		data, err := fs.ReadFile(dir, name)
		succeed(s.T, err)
		list = append(list, fmt.Sprintf("%s %x", name, sha256.Sum256(data)))
	}
	return list
}

func (s *saveSlot) untouchedBy(fn func()) {
	s.Helper()
	before := s.files()
	fn()
	if diff := cmp.Diff(before, s.files()); diff != "" {
		s.Errorf("the folder changed (-before +after):\n%s", diff)
	}
}

// refused expects Open to fail with these words, and to leave every byte as it was.
func (s *saveSlot) refused(sentinel error, words ...string) {
	s.Helper()
	s.untouchedBy(func() {
		s.Helper()
		w, err := store.Open(s.path, s.game)
		if err == nil {
			succeed(s.T, w.Close())
		}
		if !errors.Is(err, sentinel) {
			s.Fatalf("got %v, want %v", err, sentinel)
		}
		for _, word := range words {
			if !strings.Contains(err.Error(), word) {
				s.Errorf("%q is missing from: %v", word, err)
			}
		}
	})
}

func (s *saveSlot) wantSpawn(w *store.World, want schema.Handle) {
	s.Helper()
	succeed(s.T, w.Update(func(tx *store.Tx) error {
		if got := tx.Spawn(); got != want {
			s.Errorf("the next handle is %d, want %d", got, want)
		}
		return nil
	}))
}

// caravan returns the SQL that makes the same world in any of the five versions. Its highest entity is gone.
func caravan(version int) string {
	health, current, cross := "health", "current", "cross"
	cargo := "INSERT INTO cargo VALUES (1, 'salt', 2), (3, 'it''s', NULL);"
	if version == 1 {
		health, current = "hp", "value"
	} else if version >= 4 {
		cargo = "INSERT INTO cargo VALUES (1, 'salt'), (3, 'it''s'); INSERT INTO property VALUES (1, 2);"
	}
	if version == 5 {
		cross = "angry"
	}
	return fmt.Sprintf(`INSERT INTO entity (x, y) VALUES (1, 2), (3, 4), (5, 6), (7, 8); DELETE FROM entity WHERE handle = 4;
		INSERT INTO %s (handle, %s, max) VALUES (1, 7, 10), (2, 40, 40); INSERT INTO mood VALUES (1, 'calm'), (2, '%s');
		INSERT INTO velocity VALUES (1, 0.1, -2.5), (3, 1e300, 0);`, health, current, cross) + cargo
}

// wantCaravan checks every value of that world in the fifth version.
func (s *saveSlot) wantCaravan(w *store.World) {
	s.Helper()
	s.want(w, "SELECT handle, x, y FROM position ORDER BY 1", "1 1 2", "2 3 4", "3 5 6")
	s.want(w, "SELECT *, typeof(current) FROM health ORDER BY 1", "1 7 10 real", "2 40 40 real")
	s.want(w, "SELECT * FROM mood ORDER BY 1", "1 calm", "2 angry")
	s.want(w, "SELECT * FROM velocity ORDER BY 1", "1 0.1 -2.5", "3 1e+300 0")
	s.want(w, "SELECT * FROM cargo ORDER BY 1", "1 salt", "3 it's")
	s.want(w, "SELECT * FROM property", "1 2")
	s.want(w, "SELECT handle, coins FROM wounded JOIN cargo USING (handle) JOIN price USING (item)", "1 3")
}
