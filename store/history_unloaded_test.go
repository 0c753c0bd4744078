package store_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/store"
)

// The file has only the newest rows of unloaded entities, and the game goes on writing it.
func TestASnapshotFromTheHistoryKeepsItsUnloadedEntities(t *testing.T) {
	const stored = `SELECT handle || ':' || most FROM unloaded.hull`
	const towedByTwo = `SELECT handle FROM unloaded.towed WHERE "by" = 2`
	for _, saveEvery := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			y := yardWithHistory(t, store.Options{SaveEvery: saveEvery}, 5)
			y.commit(func(tx *store.Tx) {
				y.towed.Set(tx, 3, towed{2})
				tx.Unload(1, 2, 4)
			})
			want := y.digest()
			y.commit(func(tx *store.Tx) { tx.Despawn(4) })
			past := y.at(2)

			y.commit(func(tx *store.Tx) {
				tx.Load(1)
				y.sql(tx, "UPDATE hull SET most = 99")
				tx.Unload(1, 5)
				tx.Despawn(2)
			})
			y.commit(func(tx *store.Tx) { tx.Unload(tx.SpawnFrom("barge")) })
			time.Sleep(time.Minute)

			y.equal(y.answer(past, stored), "1:10, 2:10, 3:10, 4:10")
			y.equal(y.answer(past, towedByTwo), "3")
			y.must(y.Update(func(tx *store.Tx) error { return tx.Restore(past, 1) }))
			y.must(y.Update(func(tx *store.Tx) error { return tx.Restore(past, 2) }))
			y.equal(y.answer(y, stored), "1:10, 2:10, 3:10, 5:99, 6:10")
			y.must(y.Rewind(past))
			y.equal(y.digest(), want)
		})
	}
}

func TestASnapshotFromTheHistoryHasManyUnloadedEntities(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 500)
	y.commit(func(tx *store.Tx) { y.sql(tx, "INSERT INTO ecs_unload (handle) SELECT handle FROM entity") })
	y.commit(func(tx *store.Tx) {
		y.sql(tx, "INSERT INTO ecs_load (handle) SELECT handle FROM unloaded.entity WHERE handle % 2 = 0")
	})
	past := y.at(2)
	y.commit(func(tx *store.Tx) {
		y.sql(tx, "INSERT INTO ecs_load (handle) SELECT handle FROM unloaded.entity WHERE handle % 3 = 0")
	})
	y.equal(y.answer(past, "SELECT count(*) || ' ' || sum(handle) FROM unloaded.entity"), "500 125250")
	y.equal(y.answer(past, "SELECT count(*) FROM unloaded.position WHERE x > 100"), "400")
}
