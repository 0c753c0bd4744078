package store_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// inEveryYard runs a test under each way of saving. Its settle saves and reopens a world that has a file.
func inEveryYard(t *testing.T, barges int, test func(y *yard, settle func())) {
	t.Run("memory", func(t *testing.T) { test(newYard(t, barges), func() {}) })
	t.Run("unsaved", func(t *testing.T) {
		test(openYard(t, filepath.Join(t.TempDir(), "yard.db"), store.Options{SaveEvery: time.Hour}, barges), func() {})
	})
	t.Run("saved", func(t *testing.T) { test(savedYard(t, barges), func() {}) })
	t.Run("reopened", func(t *testing.T) {
		y := openYard(t, filepath.Join(t.TempDir(), "yard.db"), store.Options{SaveEvery: time.Hour}, barges)
		test(y, y.reopen)
	})
}

func (y *yard) numbers(tx *store.Tx, query string, args ...any) (found []int64) {
	y.t.Helper()
	y.must(tx.Select(&found, query, args...))
	return found
}

func TestUnloadingOnlyHides(t *testing.T) {
	inEveryYard(t, 4, func(y *yard, settle func()) {
		var digest string
		y.commit(func(tx *store.Tx) {
			y.towed.Set(tx, 2, towed{1})
			y.towed.Set(tx, 3, towed{2})
			y.towed.Set(tx, 4, towed{1})
			y.route.Set(tx, 1, route{Steps: 99})
			digest = tx.Digest()
			tx.Unload(4)
			tx.Unload(1)
		})
		settle()
		y.read(func(tx *store.Tx) {
			y.equal(tx.Digest(), digest)
			y.prints("true false 0 false", tx.Alive(3), tx.Loaded(3), tx.Len(), y.hull.Has(tx, 3))
			y.prints("2 3 0", door.Open(tx.Entity(1)).Residence(), door.Open(tx.Entity(3)).Residence(), door.Open(tx.Entity(5)).Residence())
			y.prints("barge [drift hull position towed]", tx.Entity(3).Stored().Template(), tx.Entity(3).Stored().Components())
			y.prints("[1 2 3 4] [2 4] [3]", y.numbers(tx, "SELECT handle FROM unloaded.entity"),
				y.numbers(tx, `SELECT handle FROM unloaded.towed WHERE "by" = 1`), y.numbers(tx, "SELECT handle FROM unloaded.position WHERE x > 2 AND x < 3.5"))
		})
		y.refuses(store.ErrUnloaded, "load it first", func(tx *store.Tx) { y.hull.Set(tx, 1, hull{}) })
		y.refuses(store.ErrUnloaded, "load it first", func(tx *store.Tx) { y.hull.Remove(tx, 1) })
		y.refuses(store.ErrUnloaded, "load it first", func(tx *store.Tx) { y.sql(tx, "INSERT INTO aim(handle) VALUES (1)") })
		y.refuses(store.ErrExists, "unloaded", func(tx *store.Tx) { tx.SpawnAt(1, "") })
		y.refuses(store.ErrNoEntity, "entity 9", func(tx *store.Tx) { tx.Load(9) })
		y.commit(func(tx *store.Tx) {
			y.sql(tx, "INSERT INTO ecs_load(handle) SELECT handle FROM unloaded.position WHERE x = 1")
		})
		settle()
		y.prints("[1 2 3]", y.order())
		y.read(func(tx *store.Tx) {
			y.equal(tx.Digest(), digest)
			y.equal(valueIn(y.route.Get(tx, 1)).Steps, 3)
		})
	})
}

func TestTheRulesSpanUnloadedEntities(t *testing.T) {
	inEveryYard(t, 4, func(y *yard, settle func()) {
		y.commit(func(tx *store.Tx) {
			y.badge.Set(tx, 1, badge{"ada"})
			y.tide.Set(tx, 1, tide{})
			y.moored.Set(tx, 1, moored{3})
			y.sql(tx, "INSERT INTO ecs_unload(handle) VALUES (1)")
		})
		settle()
		y.refuses(store.ErrUnique, "entity 1 has that too", func(tx *store.Tx) { y.badge.Set(tx, 2, badge{"ada"}) })
		y.refuses(store.ErrUnique, "entity 1 has that too", func(tx *store.Tx) {
			y.badge.Set(tx, 2, badge{"ada"})
			tx.Unload(2)
		})
		y.refuses(store.ErrSingleton, "entity 1 has it too", func(tx *store.Tx) { y.tide.Set(tx, 2, tide{}) })
		y.refuses(store.ErrRef, "restrict", func(tx *store.Tx) { tx.Despawn(3) })
		y.refuses(store.ErrBounds, "entity 2", func(tx *store.Tx) {
			y.hull.Set(tx, 2, hull{Plates: -1})
			tx.Unload(2)
		})
		y.commit(func(tx *store.Tx) { y.aim.Set(tx, 2, aim{1}) })
		settle()
		y.commit(func(tx *store.Tx) {
			tx.Despawn(1)
			y.badge.Set(tx, 4, badge{"ada"})
			y.equal(valueIn(y.aim.Get(tx, 2)), aim{})
		})
		settle()
		y.read(func(tx *store.Tx) { y.equal(tx.Alive(1), false) })
	})
}

func TestOnDeleteReachesAnUnloadedLetter(t *testing.T) {
	const sender, letter, draft, stamp = 1, 2, 3, 4
	inEveryYard(t, 4, func(y *yard, settle func()) {
		y.commit(func(tx *store.Tx) {
			y.aim.Set(tx, letter, aim{sender})
			y.cannon.Set(tx, letter, []cannon{{1, sender}, {2, letter}})
			y.towed.Set(tx, draft, towed{sender})
			tx.Unload(letter, draft)
			y.towed.Set(tx, stamp, towed{draft})
		})
		settle()
		y.commit(func(tx *store.Tx) { tx.Despawn(sender) })
		settle()
		y.commit(func(tx *store.Tx) {
			tx.Load(letter)
			y.prints("{0} [{2 2}] false false", valueIn(y.aim.Get(tx, letter)), y.cannon.Get(tx, letter), tx.Alive(draft), tx.Alive(stamp))
		})
	})
}

func TestAnEntityThatComesAndGoesBetweenSavesHasItsLastValues(t *testing.T) {
	inEveryYard(t, 1, func(y *yard, settle func()) {
		y.commit(func(tx *store.Tx) { y.drift.Set(tx, 1, drift{X: 2}) })
		y.must(y.Flush())
		y.commit(func(tx *store.Tx) { tx.Unload(1) })
		y.commit(func(tx *store.Tx) {
			tx.Load(1)
			y.drift.Set(tx, 1, drift{X: 7})
			y.hull.Set(tx, 1, hull{3, 4})
		})
		y.commit(func(tx *store.Tx) { tx.Unload(1) })
		settle()
		y.commit(func(tx *store.Tx) {
			tx.Load(1)
			y.prints("{7 0} {3 4}", valueIn(y.drift.Get(tx, 1)), valueIn(y.hull.Get(tx, 1)))
		})
	})
}

func TestAHeldVersionKeepsItsUnloadedEntities(t *testing.T) {
	y := savedYard(t, 3000)
	y.commit(func(tx *store.Tx) {
		y.sql(tx, "INSERT INTO ecs_unload(handle) SELECT handle FROM entity WHERE handle % 3 > 0")
	})
	y.commit(func(*store.Tx) {})
	y.read(func(old *store.Tx) {
		digest := old.Digest()
		y.commit(func(tx *store.Tx) {
			y.sql(tx, "INSERT INTO ecs_load(handle) SELECT handle FROM unloaded.entity WHERE handle % 2 = 0; UPDATE hull SET plates = 1")
			y.sql(tx, "INSERT INTO ecs_unload(handle) SELECT handle FROM entity WHERE handle % 4 = 0")
			tx.Despawn(1)
		})
		y.commit(func(*store.Tx) {})
		y.equal(old.Digest(), digest)
		y.prints("[20000] true", y.numbers(old, "SELECT sum(plates) FROM unloaded.hull"), old.Alive(1))
	})
}
