package store_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func crewedYard(t *testing.T, goroutines, barges int) *yard {
	return openYard(t, store.Memory, store.Options{Goroutines: goroutines}, barges)
}

func TestAParallelEachGivesOneResultOnAnyNumberOfGoroutines(t *testing.T) {
	const barges = 3000
	var digests []string
	for _, goroutines := range []int{1, 2, 8} {
		y := crewedYard(t, goroutines, barges)
		y.commit(func(tx *store.Tx) {
			store.Join1(y.position.Mut()).EachParallel(tx, func(tx *store.Tx, h store.Handle, p *store.Position) {
				p.X = valueIn(y.position.Get(tx, h%barges+1)).X
				p.Y = float64(len(slices.Collect(tx.Space(store.Condition{}).InRadius(p.X, 0, 1))))
				y.badge.Set(tx, 1, badge{fmt.Sprint(h)})
				if h%500 == 0 {
					tx.Despawn(h - 1)
					tx.Queue(func(tx *store.Tx) { y.aim.Set(tx, tx.Spawn(), aim{h}) })
				}
			})
			y.prints("{2 3 0} {1 2 0} {3000} false {500}", valueIn(y.position.Get(tx, 1)), valueIn(y.position.Get(tx, barges)),
				valueIn(y.badge.Get(tx, 1)), tx.Alive(499), valueIn(y.aim.Get(tx, barges+1)))
		})
		digests = append(digests, y.digest())
	}
	if len(slices.Compact(digests)) > 1 {
		t.Errorf("the digests differ: %v", digests)
	}
}

func TestAParallelEachRunsSideBySide(t *testing.T) {
	y := crewedYard(t, 2, 512)
	var both sync.WaitGroup
	both.Add(2)
	y.read(func(tx *store.Tx) {
		store.Join1(y.hull).Where(store.Only(1, 512)).EachParallel(tx, func(*store.Tx, store.Handle, hull) { both.Done(); both.Wait() })
	})
}

func TestWritesThatBuildOnEachOtherAddUpInParallel(t *testing.T) {
	y := crewedYard(t, 2, 512)
	y.commit(func(tx *store.Tx) {
		store.Join1(y.drift).Where(store.Only(1, 512)).EachParallel(tx, func(tx *store.Tx, h store.Handle, _ drift) {
			y.cannon.Append(tx, 1, cannon{1, h})
			y.cannon.Append(tx, 1, cannon{2, h})
			values := schema.Values{"plates": 3}
			tx.Entity(h).Set("hull", values)
			clear(values)
			tx.Entity(h).Set("hull", schema.Values{"most": 4})
		})
		y.prints("[{1 1} {2 1} {1 512} {2 512}] {3 4}", y.cannon.Get(tx, 1), valueIn(y.hull.Get(tx, 512)))
	})
}

func TestAFaultOrPanicOnAnyGoroutineUndoesTheTick(t *testing.T) {
	y := crewedYard(t, 8, 1100)
	before := y.digest()
	failing := func(fail func(*store.Tx, store.Handle)) func() error {
		return func() error {
			return y.tick(func(tx *store.Tx) {
				store.Join1(y.hull.Mut()).EachParallel(tx, func(tx *store.Tx, h store.Handle, own *hull) {
					if own.Plates = 0; h%300 == 0 {
						fail(tx, h)
					}
				})
			})
		}
	}
	for range 20 {
		y.fails(failing(func(tx *store.Tx, h store.Handle) { tx.Fail(fmt.Errorf("%d %w", h, errSank)) })(), errSank, "300 sank")
		y.fails(errorOrPanic(failing(func(_ *store.Tx, h store.Handle) { panic(fmt.Errorf("%d %w", h, errSank)) })), errSank, "300 sank")
	}
	err := errorOrPanic(failing(func(_ *store.Tx, h store.Handle) { _ = 1 / (h % 300) }))
	if !strings.Contains(err.Error(), "parallel_test.go") {
		t.Errorf("a run-time error lost its place: %v", err)
	}
	y.prints("a parallel body ended its goroutine", failing(func(*store.Tx, store.Handle) { runtime.Goexit() })())
	y.equal(y.digest(), before)
}

func TestWhatAParallelBodyCannotDo(t *testing.T) {
	y := newYard(t, 1)
	for words, misuse := range map[string]func(outer, inner *store.Tx){
		"used the outer Tx":                   func(outer, _ *store.Tx) { y.hull.Get(outer, 1) },
		"spawning cannot be done in parallel": func(_, tx *store.Tx) { tx.Spawn() },
		"Try cannot be used in parallel":      func(_, tx *store.Tx) { _ = tx.Try(nil) },
		"SQL cannot be run in parallel":       func(_, tx *store.Tx) { y.sql(tx, `SELECT 1`) },
		"cannot start another":                func(_, tx *store.Tx) { store.Join1(y.hull).EachParallel(tx, nil) },
		"a loop that writes hull":             func(_, tx *store.Tx) { store.Join1(y.hull.Mut()).Each(tx, nil) },
	} {
		y.refuses(store.ErrMisuse, words, func(outer *store.Tx) {
			store.Join1(y.hull).EachParallel(outer, func(inner *store.Tx, _ store.Handle, _ hull) { misuse(outer, inner) })
		})
	}
}

func TestParallelWritesOnlyTheEntitiesOfEachNode(t *testing.T) {
	y := openYard(t, store.Memory, store.Options{TreeCapacity: 1}, 2)
	y.commit(func(tx *store.Tx) { y.position.Set(tx, 2, store.Position{X: -1}) })
	sinking := func(victim func(own store.Handle) store.Handle) func(*store.Tx) {
		return func(tx *store.Tx) {
			quarters, _ := tx.Space(store.Condition{}).Children()
			_ = tx.Parallel(quarters[:], func(i int, inner *store.Tx) error { // Its fault sticks.
				for p := range quarters[i].All() {
					y.hull.Remove(inner, victim(p.Handle))
				}
				return nil
			})
		}
	}
	y.refuses(store.ErrMisuse, "Queue the write", sinking(func(own store.Handle) store.Handle { return 3 - own }))
	y.commit(sinking(func(own store.Handle) store.Handle { return own }))
	y.equal(y.Stats().Components["hull"], 0)
}

// Each tick sets every barge's components to one number, and replaces a barge. Each reader reads in another way.
func TestEightReadersNeverSeePartOfFourWritersTicks(t *testing.T) {
	const barges, writers, readers, ticks = 300, 4, 8, 25
	y := savedYard(t, barges)
	write := func(tx *store.Tx) {
		n := int(tx.Counters().Tick)
		tx.Despawn(store.Handle(n - 1))
		tx.SpawnFrom("barge")
		store.Join2(y.position.Mut(), y.route.Mut()).Each(tx, func(h store.Handle, p *store.Position, r *route) {
			p.Y, r.Steps = float64(n), n
			y.pennant.Set(tx, h, pennant{colour(n % 2)})
		})
		_ = tx.Try(func(tx *store.Tx) error { y.sql(tx, `DELETE FROM position`); return errSank })
		y.sql(tx, `UPDATE hull SET plates = :tick, most = :tick`)
	}
	y.commit(write)
	start := y.Stats().Version
	var heard []int64
	y.Observe(func(c store.Change[store.Entity]) { heard = append(heard, c.Version) })

	counts := []func(tx *store.Tx, n int) (whole int){
		func(tx *store.Tx, n int) (whole int) {
			store.Join3(y.position, y.route, y.hull).Each(tx, func(_ store.Handle, p store.Position, r route, h hull) {
				if runtime.Gosched(); p.Y == float64(n) && r.Steps == n && h.Plates == n {
					whole++
				}
			})
			return whole
		},
		func(tx *store.Tx, n int) (whole int) {
			tx.Fail(tx.Get(&whole, `SELECT count(*) FROM position JOIN hull USING (handle) WHERE y = ?1 AND plates = ?1`, n))
			return whole
		},
		func(tx *store.Tx, n int) (whole int) {
			for p := range tx.Space(store.Eq(y.pennant, "colour", colour(n%2))).All() {
				if p.Y == float64(n) {
					whole++
				}
			}
			return whole
		},
		func(tx *store.Tx, n int) (whole int) {
			set := store.NewEntitySet(y.World, store.Eq(y.pennant, "colour", colour(n%2)))
			defer set.Close()
			for _, h := range set.ApplyIn(tx).Added {
				if valueIn(y.hull.In(set, h)).Plates == n {
					whole++
				}
			}
			return whole
		},
	}
	var (
		reading, writing sync.WaitGroup
		done             atomic.Bool
	)
	for i := range readers {
		reading.Go(func() {
			for again := true; again && !t.Failed(); runtime.Gosched() {
				again = !done.Load()
				y.equal(y.View(body(func(tx *store.Tx) { y.equal(counts[i%len(counts)](tx, int(tx.Counters().Tick)), barges) })), nil)
			}
		})
	}
	for range writers {
		writing.Go(func() {
			for range ticks {
				y.equal(y.tick(write), nil)
				y.fails(y.tick(func(tx *store.Tx) { tx.Despawn(tx.Counters().NextHandle - 1); tx.Fail(errSank) }), errSank, "")
			}
		})
	}
	writing.Wait()
	done.Store(true)
	reading.Wait()
	y.equal(len(heard), 2*writers*ticks)
	for i, version := range heard {
		y.equal(version, start+1+int64(i/2))
	}
}
