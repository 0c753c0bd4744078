package store_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/playback"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func yardWithHistory(t *testing.T, o store.Options, barges int) *yard {
	if o.History == 0 {
		o.History = time.Hour
	}
	y := openYard(t, filepath.Join(t.TempDir(), "yard.db"), o, barges)
	y.options.History, y.options.HistoryBytes = 0, 0 // The file remembers them.
	return y
}

// answer joins the rows of a query of one column.
func (y *yard) answer(v interface {
	View(func(*store.Tx) error) error
}, query string, args ...any) string {
	y.t.Helper()
	var rows []string
	y.must(v.View(func(tx *store.Tx) error { return tx.Select(&rows, query, args...) }))
	return strings.Join(rows, ", ")
}

func (y *yard) beside(path string, o store.Options) *store.World {
	y.t.Helper()
	o.ReadOnly = true
	w, err := store.Open(path, o)
	y.must(err)
	y.t.Cleanup(func() { y.must(w.Close()) })
	return w
}

func (y *yard) editFile(sql string) {
	y.t.Helper()
	conn, err := sqlite.Open(nil, y.path, sqlite.ReadWrite)
	y.must(err)
	_, err = conn.Exec(sql)
	y.must(errors.Join(err, conn.Close()))
}

func TestHistoryShowsEachTradeOfATick(t *testing.T) {
	y := yardWithHistory(t, store.Options{SampleEvery: 2 * time.Second}, 4)
	y.must(y.Update(body(func(tx *store.Tx) { y.aim.Set(tx, 4, aim{1}) })))
	for range 2 {
		y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE position SET y = y + 1 WHERE handle = 4") })
	}
	y.reopen()
	y.commit(func(tx *store.Tx) {
		y.command(tx, "trade", 1, func(tx *store.Tx) { y.aim.Set(tx, 4, aim{2}) })
		_ = tx.TryAs(store.Cause{Kind: store.ByCommand, Name: "steal"}, func(tx *store.Tx) error {
			y.aim.Set(tx, 4, aim{1})
			return store.ErrMisuse
		})
		y.command(tx, "trade", 2, func(tx *store.Tx) { y.aim.Set(tx, 4, aim{3}) })
		y.rigging.Set(tx, 4, rigging{})
		y.route.Set(tx, 4, route{Steps: 9})
	})
	const line = `SELECT concat_ws(' ', tick, cause, actor, component, field, quote(before), quote(after)) FROM ecs_history `
	y.equal(y.answer(y, line+"WHERE handle = 4 AND version > 2"), "1 update aim at NULL 1, 3 sample position y 0.0 2.0, "+
		"4 trade 1 aim at 1 2, 4 trade 2 aim at 2 3, 4 tick rigging NULL 1")
	y.equal(y.answer(y, line+"WHERE tick >= 3.5 ORDER BY version DESC LIMIT 2"), "4 tick rigging NULL 1, 4 trade 2 aim at 2 3")
	y.equal(y.answer(y, line+"WHERE tick = 3 OR handle IN (9, 4) AND tick = '3'"), "3 sample position y 0.0 2.0")
	y.equal(y.answer(y.at(3), "SELECT max(tick) FROM ecs_history"), "3")
	y.equal(y.story(4, -1, "aim"), "4 trade/2 at 2>3, 4 trade/1 at 1>2, 1 update/0 at <nil>>1")

	y.refuses(store.ErrUnsteady, "cannot be read in a tick", func(tx *store.Tx) { y.sql(tx, "SELECT * FROM ecs_history") })
	y.fails(y.Update(body(func(tx *store.Tx) { y.sql(tx, "DELETE FROM ecs_history") })), store.ErrMisuse, "cannot be written")
	y.fails(newYard(t, 0).View(body(func(tx *store.Tx) { y.sql(tx, "SELECT * FROM ecs_history") })), store.ErrNotKept, "has no history")
}

func TestHistoryHasNoValueThatWasMendedBeforeTheCommit(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 1)
	y.must(y.Update(body(func(tx *store.Tx) {
		y.tide.Set(tx, 1, tide{float32(math.NaN())})
		y.command(tx, "paint", 1, func(tx *store.Tx) { y.pennant.Set(tx, 1, pennant{blue}) })
		y.tide.Set(tx, 1, tide{2})
	})))
	y.equal(y.answer(y, "SELECT cause || ' ' || after FROM ecs_history WHERE version = 3"), "update blue, update 2.0")
}

func TestHistoryIsFoundByTimeAndForgetsWhatIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		y := yardWithHistory(t, store.Options{History: 10 * time.Minute}, 1)
		for range 30 {
			time.Sleep(time.Minute)
			y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE hull SET most = most + 1") })
		}
		y.equal(y.answer(y, "SELECT tick FROM ecs_history WHERE time > '2000-01-01 00:27:00.000' AND time < '2000-01-01 00:30'"), "29, 30")
		y.equal(y.answer(y, "SELECT time FROM ecs_history LIMIT 1"), "2000-01-01 00:20:00.000")
		for text, want := range map[string]string{
			"25": "34", "2000-01-01 00:25": "35", "2000-01-01T01:25:59+01:00": "35", " 90s ago": "38", "2001-01-01": "40",
		} {
			m, err := store.ParseMoment(text)
			y.must(err)
			y.equal(y.answer(y.beside(y.path, store.Options{At: m}), "SELECT most FROM hull"), want)
		}
		_, err := y.At(store.AtTick(20))
		y.fails(err, store.ErrNotKept, "tick 20 is not kept: the history reaches the ticks from 21 to 31")
		_, err = y.At(store.AtTime(time.Now().Add(-time.Hour)))
		y.fails(err, store.ErrNotKept, "reaches back to 2000-01-01 00:20:00.000 UTC")
		_, err = store.ParseMoment("yesterday")
		y.prints("true", strings.Contains(fmt.Sprint(err), "is no tick or time"))
	})
}

func TestTheFileStopsGrowing(t *testing.T) {
	const limit = 1 << 19
	y := yardWithHistory(t, store.Options{HistoryBytes: limit}, 1000)
	var sizes []int64
	for range 4 {
		for range 60 {
			y.commit(func(tx *store.Tx) {
				y.sql(tx, "UPDATE hull SET most = most + 1; UPDATE position SET y = y + 1 WHERE handle < 200")
			})
		}
		y.reopen()
		info, err := os.Stat(y.path)
		y.must(err)
		sizes = append(sizes, info.Size())
	}
	bare := filepath.Join(t.TempDir(), "bare.db")
	y.must(y.BackupWithoutHistory(bare))
	info, err := os.Stat(bare)
	y.must(err)
	if sizes[3] > sizes[1]*21/20 || sizes[3] > info.Size()+limit*3/2 || sizes[3] < info.Size()+limit/2 {
		t.Errorf("the file had the sizes %v, and has %d without its history of at most %d", sizes, info.Size(), limit)
	}
	saved := y.timeline().Saved
	y.equal(y.answer(y.at(saved.FirstTick), "SELECT DISTINCT most FROM hull"), fmt.Sprint(9+saved.FirstTick))
	y.equal(y.answer(y, "SELECT count(*) FROM ecs_history WHERE handle = 500"), fmt.Sprint(saved.LastTick-saved.FirstTick+1))
}

func TestBackupsCarryHistoryOrLeaveItOut(t *testing.T) {
	for _, unloads := range []bool{false, true} {
		y := yardWithHistory(t, store.Options{SaveEvery: time.Hour}, 3)
		y.commit(func(tx *store.Tx) {
			y.badge.Set(tx, 1, badge{"a forgotten word"})
			if unloads {
				tx.Unload(3)
			}
		})
		y.must(y.Flush())
		past := y.Snapshot()
		y.commit(func(tx *store.Tx) {
			y.badge.Set(tx, 1, badge{"new"})
			tx.Despawn(3)
		})
		dir := t.TempDir()
		whole, bare, old := filepath.Join(dir, "whole.db"), filepath.Join(dir, "bare.db"), filepath.Join(dir, "old.db")
		y.must(errors.Join(y.Backup(whole), y.BackupWithoutHistory(bare)))
		y.must(y.beside(whole, store.Options{At: store.AtTick(2)}).Backup(old))
		y.equal(store.Diff(past, y.beside(old, store.Options{}).Snapshot()).Empty(), true)
		y.equal(store.Diff(y.Snapshot(), y.beside(bare, store.Options{}).Snapshot()).Empty(), true)
		data, err := os.ReadFile(bare)
		y.must(err)
		timeline, err := y.beside(bare, store.Options{}).Timeline()
		y.must(err)
		y.prints("0s false", timeline.History, strings.Contains(string(data), "forgotten"))
		y.equal(y.beside(old, store.Options{}).Snapshot().Counters(), past.Counters())
	}
}

func TestHistoryCanBeTurnedOffAlsoWhenDamaged(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 1)
	y.commit(func(tx *store.Tx) { tx.Despawn(1) })
	y.must(y.Close())
	y.editFile("UPDATE ecs_history_steps SET patch = substr(patch, 2) WHERE tick = 2")
	_, err := store.Open(y.path, store.Options{At: store.AtTick(1)})
	y.fails(err, store.ErrDamaged, "its history cannot be read at version 3")
	y.editFile("CREATE INDEX ecs_history_other ON ecs_history_steps (name)")
	_, err = store.Open(y.path, y.options)
	y.fails(err, store.ErrDamaged, "turn history off")
	y.options.History = store.NoHistory
	y.open()
	y.reopen()
	_, err = y.At(store.AtTick(1))
	y.fails(err, store.ErrNotKept, "has no history")
}

func TestHistoryFromBeforeAnUpgradeCanOnlyBeRead(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 1)
	y.commit(func(tx *store.Tx) { y.hull.Set(tx, 1, hull{1, 10}) })
	y.commit(func(*store.Tx) {})
	components := y.Schema().Components()
	for i, c := range components {
		if c.Name == "hull" {
			components[i].Fields = append(c.Fields[:2:2], schema.Field{Name: "paint", Type: schema.TypeInt})
		}
	}
	s, err := schema.New(components...)
	y.must(errors.Join(err, y.Close()))
	_, err = store.Open(y.path, store.Options{Schema: s, At: store.AtTick(2)})
	y.fails(err, store.ErrNotKept, "tick 2 is from before an upgrade")
	y.World, err = store.Open(y.path, store.Options{Schema: s})
	y.must(err)
	for range 2 {
		y.commit(func(tx *store.Tx) { y.sql(tx, "UPDATE hull SET paint = paint + 1") })
	}
	y.equal(y.answer(y, "SELECT tick || field FROM ecs_history WHERE handle = 1 AND tick > 1"), "2plates, 4paint, 5paint")
	_, err = y.At(store.AtTick(2))
	y.fails(err, store.ErrNotKept, "tick 2 is from before an upgrade of the world's tables")
	y.equal(y.answer(y.at(3), "SELECT plates || paint FROM hull"), "10")
}

func TestADurableCommandBarsRewindsAfterAReopening(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 1)
	y.commit(func(tx *store.Tx) { y.command(tx, "pay", 1, func(*store.Tx) {}) })
	y.commit(func(*store.Tx) {})
	y.reopen()
	y.fails(y.Rewind(y.at(1)), store.ErrRewind, "durable")
	y.must(y.Rewind(y.at(2)))
}

func TestRestoreBringsBackAnEntityWithItsDependants(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 5)
	y.commit(func(tx *store.Tx) {
		y.towed.Set(tx, 2, towed{1})
		y.towed.Set(tx, 3, towed{2})
		y.towed.Set(tx, 4, towed{1})
	})
	y.commit(func(tx *store.Tx) {
		y.sql(tx, "UPDATE hull SET plates = 1; UPDATE towed SET \"by\" = 5 WHERE handle = 4")
		tx.Despawn(2)
		tx.Unload(1)
		tx.Spawn()
	})
	past := y.at(2)
	y.commit(func(tx *store.Tx) { _ = tx.Restore(past, 1) })
	y.equal(y.answer(y, "SELECT handle || ':' || plates FROM unloaded.hull"), "1:10, 2:10, 3:10")
	y.commit(func(tx *store.Tx) { tx.Load(1) })
	y.equal(y.answer(y, `SELECT concat_ws(':', handle, plates, "by") FROM hull LEFT JOIN towed USING (handle) ORDER BY handle`), "1:10, 2:10:1, 3:10:2, 4:10:1, 5:1")
	y.refuses(store.ErrNoEntity, "entity 6 was not alive at tick 2", func(tx *store.Tx) { _ = tx.Restore(past, 6) })
}

func TestRefreshWithHistoryReadsOnlyWhatChanged(t *testing.T) {
	y := yardWithHistory(t, store.Options{}, 5000)
	reader := y.beside(y.path, store.Options{Schema: y.options.Schema})
	same := func() {
		t.Helper()
		y.must(reader.Refresh())
		y.equal(editsOf(store.Diff(y.Snapshot(), reader.Snapshot())), "")
	}
	epoch, past := reader.Epoch(), y.Snapshot()
	allocations := testing.AllocsPerRun(3, func() {
		y.commit(func(tx *store.Tx) {
			h := tx.SpawnFrom("barge")
			y.position.Set(tx, h-1, store.Position{Y: float64(h)})
			y.hull.Set(tx, 7, hull{1, int(h)})
		})
		y.must(reader.Refresh())
	})
	same()
	if allocations > 2500 || reader.Epoch() != epoch {
		t.Errorf("a tick and a Refresh take %v allocations, and the epoch went from %d to %d", allocations, epoch, reader.Epoch())
	}
	y.must(y.Rewind(past))
	same()
	y.prints("true", reader.Epoch() != epoch)

	y.commit(func(tx *store.Tx) { tx.Despawn(1) })
	y.must(y.Close())
	y.editFile("UPDATE hull SET plates = 2 WHERE handle = 9")
	y.open()
	y.commit(func(tx *store.Tx) { tx.Despawn(2) })
	same()
}

func TestAReplayNeedsTheWholeHistoryOfTheSameWorld(t *testing.T) {
	y := savedYard(t, 1)
	start := filepath.Join(t.TempDir(), "start.db")
	y.must(y.Backup(start))
	replay := func(from string) error {
		w, err := store.Open(store.Memory, store.Options{From: from})
		y.must(err)
		defer w.Close()
		_, err = door.Open(w).Replay(context.Background(), y.path, func(playback.Cue[store.Cause, store.Tx]) error { return nil })
		return err
	}
	y.fails(replay(start), store.ErrNotKept, "has no history")
	y.commit(func(*store.Tx) {})
	y.options.History = time.Hour
	y.reopen()
	y.fails(replay(start), store.ErrNotKept, "its history began, or it was upgraded, at version 3")
	y.fails(replay(savedYard(t, 1).path), store.ErrMisuse, "another world")
}
