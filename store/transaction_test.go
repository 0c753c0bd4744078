package store_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var errSank = errors.New("sank")

// scribble writes hot, persistent and transient components of barges 1 to 4, in Go and in SQL.
func (y *yard) scribble(tx *store.Tx) {
	y.drift.Set(tx, 1, drift{7, 7})
	y.hull.Set(tx, 1, hull{7, 7})
	y.route.Set(tx, 1, route{7, []string{"reef"}})
	y.badge.Set(tx, tx.SpawnFrom("barge"), badge{"ghost"})
	store.Join1(y.position.Mut()).Each(tx, func(_ store.Handle, p *store.Position) { p.X += 100 })
	tx.Despawn(3)
	y.sql(tx, `UPDATE drift SET x = 8 WHERE handle = 2; UPDATE hull SET plates = 8 WHERE handle = 2;
		UPDATE route SET steps = 8 WHERE handle = 2; DELETE FROM entity WHERE handle = 4; INSERT INTO entity(template) VALUES ('barge')`)
	tx.SetTemplates(schema.Template{Name: "wreck"})
	y.equal(tx.Space(store.Condition{}).Len(), 4)
	y.must(tx.Err())
}

// endings are the ways in which a transaction can fail, each with its error.
func (y *yard) endings() iter.Seq2[func(*store.Tx) error, error] {
	return func(yield func(func(*store.Tx) error, error) bool) {
		_ = yield(func(*store.Tx) error { return errSank }, errSank) &&
			yield(func(*store.Tx) error { panic(errSank) }, errSank) &&
			yield(body(func(tx *store.Tx) { y.hull.Set(tx, 99, hull{}) }), store.ErrNoEntity) &&
			yield(body(func(tx *store.Tx) { y.hull.Set(tx, 2, hull{-1, 0}) }), store.ErrBounds) &&
			yield(body(func(tx *store.Tx) { y.sql(tx, `INSERT INTO hull(handle) VALUES (1)`) }), store.ErrExists)
	}
}

func errorOrPanic(fn func() error) (err error) {
	if value := panicOf(func() { err = fn() }); value != nil {
		return value.(error)
	}
	return err
}

func (y *yard) unscribbled(tx *store.Tx) {
	y.t.Helper()
	y.prints("[] [1 2 3 4] 0", matching(tx, store.Eq(y.badge, "word", "ghost")), matching(tx, store.WithinRadius(0, 0, 50)),
		strings.Count(fmt.Sprint(tx.Schema().Templates()), "wreck"))
}

func TestAFailedTickLeavesNoTraceInMemoryOrFile(t *testing.T) {
	y := savedYard(t, 4)
	before, events, set := y.dump(), y.countEvents(), store.NewEntitySet(y.World, store.Condition{}, y.hull, y.drift, y.route)
	y.applies(set, "[1 2 3 4] [] []")
	for end, want := range y.endings() {
		y.fails(errorOrPanic(func() error {
			return y.Tick(context.Background(), 1, func(tx *store.Tx) error { y.scribble(tx); return end(tx) })
		}), want, "")
		y.equal(y.dump(), before)
		y.read(y.unscribbled)
		y.applies(set, "[] [] []")
	}
	y.equal(*events, 0)
	y.reopen()
	y.equal(y.dump(), before)
}

func TestAFailedTryDropsItsOwnWritesAndNoOthers(t *testing.T) {
	play := func(y *yard, between func(*store.Tx)) string {
		y.commit(func(tx *store.Tx) {
			y.hull.Set(tx, 1, hull{1, 10})
			y.must(tx.Try(body(func(tx *store.Tx) {
				y.sql(tx, `UPDATE drift SET y = 2; UPDATE route SET steps = 2`)
				between(tx)
				y.badge.Set(tx, tx.Spawn(), badge{"real"})
			})))
		})
		return y.dump()
	}
	y := savedYard(t, 4)
	y.equal(play(y, func(tx *store.Tx) {
		for end, want := range y.endings() {
			y.fails(errorOrPanic(func() error {
				return tx.Try(func(tx *store.Tx) error {
					y.must(tx.Try(body(y.scribble)))
					return end(tx)
				})
			}), want, "")
			y.unscribbled(tx)
			y.must(tx.Err())
		}
	}), play(newYard(t, 4), func(*store.Tx) {}))
}

func TestTheFirstFaultSticks(t *testing.T) {
	y := newYard(t, 1)
	err := y.Update(func(tx *store.Tx) error {
		y.hull.Set(tx, 9, hull{})
		tx.Fail(errors.New("second"))
		y.fails(tx.Try(body(func(*store.Tx) { t.Error("a Try ran after a fault") })), store.ErrNoEntity, "")
		return errSank
	})
	y.fails(err, store.ErrNoEntity, "entity 9 is not alive, so its hull cannot be set; and then: sank")
	y.fails(err, errSank, "")
}

func TestRollbackHooksRunNewestFirstForWhatFailed(t *testing.T) {
	y := newYard(t, 0)
	var log []string
	hook := func(tx *store.Tx, name string) { tx.OnRollback(func() { log = append(log, name) }) }
	y.commit(func(tx *store.Tx) { hook(tx, "never") })
	y.refuses(errSank, "", func(tx *store.Tx) {
		hook(tx, "outer")
		y.must(tx.Try(body(func(tx *store.Tx) { hook(tx, "kept") })))
		y.fails(tx.Try(func(tx *store.Tx) error { hook(tx, "failed"); return errSank }), errSank, "")
		y.prints("[failed]", log)
		tx.Fail(errSank)
	})
	y.prints("[failed kept outer]", log)
}

// everyWrite has each kind of write that Go can make.
func (y *yard) everyWrite() []func(*store.Tx) {
	return []func(*store.Tx){
		func(tx *store.Tx) { tx.Spawn() },
		func(tx *store.Tx) { tx.SpawnAt(9, "") },
		func(tx *store.Tx) { tx.Despawn(1) },
		func(tx *store.Tx) { y.hull.Set(tx, 1, hull{}) },
		func(tx *store.Tx) { y.hull.Remove(tx, 1) },
		func(tx *store.Tx) { y.cannon.Append(tx, 1, cannon{}) },
		func(tx *store.Tx) { tx.Entity(1).Set("hull", nil) },
		func(tx *store.Tx) { tx.SetTemplates() },
		func(tx *store.Tx) { store.Join1(y.hull.Mut()).Each(tx, func(_ store.Handle, h *hull) { h.Plates = 0 }) },
		func(tx *store.Tx) { store.Runs1(tx, y.hull.Mut(), func(_ []store.Handle, h []hull) { clear(h) }) },
		func(tx *store.Tx) {
			store.Join1(y.hull.Mut()).EachParallel(tx, func(_ *store.Tx, _ store.Handle, h *hull) { h.Plates = 0 })
		},
		func(tx *store.Tx) {
			store.Join1(y.hull).EachParallel(tx, func(tx *store.Tx, h store.Handle, _ hull) { y.hull.Remove(tx, h) })
		},
	}
}

func TestAViewCannotWrite(t *testing.T) {
	y := newYard(t, 1)
	before := y.dump()
	for _, write := range y.everyWrite() {
		y.fails(y.View(body(write)), store.ErrReadOnly, "in a View; use Update")
	}
	y.equal(y.dump(), before)
}

func TestATxIsDeadAfterItsEnd(t *testing.T) {
	y := newYard(t, 1)
	for _, use := range append(y.everyWrite(),
		func(tx *store.Tx) { y.prints("false", y.hull.Has(tx, 1)) },
		func(tx *store.Tx) { y.prints("{0 0}", valueIn(y.hull.Get(tx, 1))) },
		func(tx *store.Tx) { y.prints("[]", matching(tx, store.Condition{})) },
		func(tx *store.Tx) { y.prints("0", tx.Space(store.Condition{}).Len()) },
		func(tx *store.Tx) { y.equal(tx.Digest(), "") },
		func(tx *store.Tx) { y.fails(tx.Try(nil), store.ErrMisuse, "") },
	) {
		var ended *store.Tx
		y.commit(func(tx *store.Tx) { ended = tx })
		y.commit(func(tx *store.Tx) {
			before := entitiesOf(tx)
			use(ended)
			y.equal(entitiesOf(tx), before)
		})
		y.fails(ended.Err(), store.ErrMisuse, "after its transaction had ended")
	}
}

func TestAnIteratorThatOutlivesItsTransactionStops(t *testing.T) {
	y := newYard(t, 3)
	var (
		ended *store.Tx
		next  func() (store.Handle, bool)
		stop  func()
	)
	y.commit(func(tx *store.Tx) {
		ended = tx
		next, stop = iter.Pull(tx.Entities(store.Condition{}))
		next()
	})
	defer stop()
	_, more := next()
	y.equal(more, false)
	y.fails(ended.Err(), store.ErrMisuse, "ended")
}

func TestWaitingForOneselfIsRefused(t *testing.T) {
	y := newYard(t, 1)
	nothing := body(func(*store.Tx) {})
	y.commit(func(tx *store.Tx) {
		y.fails(y.Update(nothing), store.ErrMisuse, "would wait for ever")
		y.fails(y.Close(), store.ErrMisuse, "would wait for ever")
		store.Join1(y.hull).EachParallel(tx, func(*store.Tx, store.Handle, hull) {
			y.fails(y.Update(nothing), store.ErrMisuse, "would wait for ever")
		})
		tx.Despawn(1)
		y.read(func(tx *store.Tx) { y.equal(tx.Alive(1), true) })
	})
	y.read(func(*store.Tx) { y.must(y.Update(nothing)) })
}

func TestAContextStopsTheWaitForAnotherUpdate(t *testing.T) {
	y := newYard(t, 0)
	ctx, cancel := context.WithCancel(context.Background())
	y.commit(func(*store.Tx) {
		waited := make(chan error)
		go func() { waited <- y.UpdateContext(ctx, nil) }()
		cancel()
		y.fails(<-waited, context.Canceled, "")
	})
	y.fails(y.ViewContext(ctx, nil), context.Canceled, "")
}

func TestTablesBelongToOneOpenWorld(t *testing.T) {
	y, other := newYard(t, 1), newYard(t, 1)
	for table, words := range map[store.Table[hull]]string{other.hull: "hull was bound to another world", {}: "never bound"} {
		y.refuses(store.ErrMisuse, words, func(tx *store.Tx) { table.Get(tx, 1) })
		y.refuses(store.ErrMisuse, words, func(tx *store.Tx) { table.Set(tx, 1, hull{}) })
		y.refuses(store.ErrMisuse, words, func(tx *store.Tx) { tx.Matches(1, store.Or(store.Without(table))) })
		y.refuses(store.ErrMisuse, words, func(tx *store.Tx) { store.Join1(table).Each(tx, nil) })
	}
	y.must(y.Close())
	y.fails(y.Update(nil), store.ErrClosed, "")
	y.fails(y.View(nil), store.ErrClosed, "")
}

func TestOnlyATickCountsAsOne(t *testing.T) {
	y := newYard(t, 0)
	before := y.Stats().Counters
	y.must(y.Update(body(func(*store.Tx) {})))
	y.commit(func(tx *store.Tx) { y.equal(tx.Counters().Tick, before.Tick+1) })
	y.prints("2 1", y.Stats().Version-before.Version, y.Stats().Tick-before.Tick)
	y.fails(y.Tick(context.Background(), math.NaN(), nil), store.ErrMisuse, "NaN seconds")
	y.refuses(store.ErrMisuse, "only in Options.Init", func(tx *store.Tx) { tx.SetCounters(before) })
}
