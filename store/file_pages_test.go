package store_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/store"
)

// The index of the names has many pages, and neighbouring accounts are far apart in it.
func TestASaveLeavesAloneTheIndexesThatDidNotChange(t *testing.T) {
	s := newSaveSlot(t).declare(postOffice).play(`
		WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 4000) INSERT INTO entity (handle) SELECT i FROM c;
		INSERT INTO account SELECT handle, printf('%.100c%d', char(65 + handle % 20), handle), 5 FROM entity`)
	s.use(func(w *store.World) {
		s.exec(w, "UPDATE account SET coins = 2 WHERE handle <= 20")
		if pages := w.Stats().WALBytes >> 14; pages != 2 {
			t.Errorf("the save wrote %d pages, want one of accounts and that of the counters", pages)
		}
		s.exec(w, `UPDATE account SET coins = coins + 1, name = CASE handle WHEN 1 THEN (SELECT name FROM account WHERE handle = 2)
			WHEN 2 THEN (SELECT name FROM account WHERE handle = 1) ELSE name END WHERE handle <= 3`)
	})
	s.wantOutside("SELECT substr(name, 100), coins FROM account WHERE handle <= 4", "[C2 3] [B1 3] [D3 3] [E4 2]")
	succeed(t, errors.Join(store.Check(s.path)...))
}

func TestPageSizeIsThatOfANewFileAndItsCopies(t *testing.T) {
	for name, original := range map[string]*saveSlot{
		"loaded":   newSaveSlot(t).declare(postOffice).play("INSERT INTO entity (handle) VALUES (1), (2), (3)"),
		"unloaded": newPostOffice(t),
	} {
		t.Run(name, func(t *testing.T) {
			const facts = "SELECT *, (SELECT count(*) FROM entity) FROM pragma_page_size, pragma_journal_mode"
			small, backup := newSaveSlot(t), newSaveSlot(t)
			w, err := store.Open(small.path, store.Options{From: original.path, PageSize: 4096})
			succeed(t, err)
			succeed(t, w.Close())
			w, err = store.Open(small.path, store.Options{PageSize: 8192})
			succeed(t, err)
			succeed(t, errors.Join(w.Backup(backup.path), w.Close(), errors.Join(store.Check(backup.path)...)))
			original.wantOutside(facts, "[16384 wal 3]")
			small.wantOutside(facts, "[4096 wal 3]")
			backup.wantOutside(facts, "[4096 wal 3]")
		})
	}

	s := newSaveSlot(t).declare(postOffice)
	s.game.PageSize = 8192
	s.play("INSERT INTO entity DEFAULT VALUES").declare(postOffice + "- {name: extra, fields: []}").play("INSERT INTO extra VALUES (1)")
	s.wantOutside("PRAGMA page_size", "[8192]")

	for _, size := range []int{-4096, 2048, 5000, 1 << 17} {
		_, err := store.Open(filepath.Join(t.TempDir(), "world.db"), store.Options{PageSize: size})
		if !errors.Is(err, store.ErrMisuse) || !strings.Contains(err.Error(), "power of two") {
			t.Errorf("a page size of %d got %v", size, err)
		}
	}
}
