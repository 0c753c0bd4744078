package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

// This file has the example's game in Go, rule for rule, as the baseline of its SQL.

const skirmishFolder = "../examples/skirmish"

type army uint16

func (army) Values() []string { return []string{"red", "blue"} }

type (
	soldier struct {
		Army  army
		Speed float64
	}
	weapon struct {
		Target         store.Handle
		Reach          float64
		Damage, Reload int64
	}
	health struct{ Points int64 }
)

type skirmish struct {
	*store.World
	position store.Table[store.Position]
	velocity store.Table[Velocity]
	soldier  store.Table[soldier]
	weapon   store.Table[weapon]
	health   store.Table[health]
	fallen   []store.Handle
}

// open opens a world in a file that is saved in the background, and closed at the end of the trial.
func (t *trial) open(o store.Options) (*store.World, error) {
	o.SaveEvery = saveEvery
	w, err := store.Open(filepath.Join(t.dir, strconv.Itoa(len(t.closers))+".db"), o)
	if err != nil {
		return nil, err
	}
	t.closers = append(t.closers, w)
	t.settle = append(t.settle, w.Flush)
	return w, nil
}

// newSkirmish makes the front so many times as long, at the same density, and then runs some SQL.
func (t *trial) newSkirmish(times float64, then string) (*skirmish, error) {
	game, err := loader.Load(os.DirFS(skirmishFolder))
	if err != nil {
		return nil, err
	}
	stretched := func(before string, n float64) []string {
		return []string{fmt.Sprint(before, n), fmt.Sprint(before, math.Round(n*times))}
	}
	edits := slices.Concat(
		stretched("n + 1 < ", 1200), stretched("n, 1)), ", 300), stretched("n, 2) - ", 150),
		stretched("WHERE n < ", 600), stretched("- 100, ", 400), stretched("n, 4) - ", 200),
	)
	w, err := t.open(store.Options{Schema: game.Schema, Init: func(tx *store.Tx) error {
		for _, name := range []string{"10_armies.sql", "20_forest.sql"} {
			text, err := os.ReadFile(filepath.Join(skirmishFolder, "setup", name))
			if err != nil {
				return err
			}
			_, _ = tx.Exec(strings.NewReplacer(edits...).Replace(string(text))) // An error sticks.
		}
		_, err := tx.Exec(then)
		return err
	}})
	if err != nil {
		return nil, err
	}
	t.turn = 2 * saveEvery
	s := &skirmish{
		World: w, position: store.MustBind[store.Position](w), velocity: store.MustBind[Velocity](w),
		soldier: store.MustBind[soldier](w), weapon: store.MustBind[weapon](w), health: store.MustBind[health](w),
	}
	return s, w.View(func(tx *store.Tx) error {
		if got, want := s.soldier.Len(tx), 2*int(math.Round(1200*times)); got != want {
			return fmt.Errorf("the skirmish has %d soldiers, and should have %d", got, want)
		}
		return nil
	})
}

// compiledScript prepares one of the skirmish's subsystems, all of which must be compiled.
func compiledScript(w *store.World, name string) (*store.Script, error) {
	text, err := os.ReadFile(filepath.Join(skirmishFolder, "subsystems", name))
	if err != nil {
		return nil, err
	}
	script, err := w.Prepare(name, string(text))
	if err == nil && len(script.Interpreted()) > 0 {
		err = fmt.Errorf("%v", script.Interpreted())
	}
	return script, err
}

func (s *skirmish) tick(rules ...func(*store.Tx)) work {
	return func() error {
		return s.Tick(context.Background(), dt, func(tx *store.Tx) error {
			for _, rule := range rules {
				rule(tx)
			}
			return nil
		})
	}
}

func (s *skirmish) inSQL() (work, error) {
	var rules []func(*store.Tx)
	for _, name := range []string{"10_target.sql", "20_steer.sql", "30_move.sql", "40_attack.sql", "50_bury.sql"} {
		script, err := compiledScript(s.World, name)
		if err != nil {
			return nil, err
		}
		rules = append(rules, func(tx *store.Tx) { _ = tx.Run(script) })
	}
	return s.tick(rules...), nil
}

func (s *skirmish) inGo() work { return s.tick(s.target, s.march, s.chase, s.move, s.attack, s.bury) }

func (s *skirmish) digest() (digest string) {
	_ = s.View(func(tx *store.Tx) error { digest = tx.Digest(); return nil })
	return digest
}

func (s *skirmish) target(tx *store.Tx) {
	tick, space := tx.Counters().Tick, tx.Space(store.Condition{})
	store.Join3(s.weapon, s.soldier, s.position).Each(tx, func(h store.Handle, w weapon, me soldier, p store.Position) {
		if (int64(h)+tick)%20 != 0 || w.Target != 0 {
			return
		}
		seen := 0
		for near := range space.Nearest(p.X, p.Y) {
			if foe, ok := s.soldier.Get(tx, near.Handle); ok && foe.Army != me.Army {
				w.Target = near.Handle
				s.weapon.Set(tx, h, w)
				return
			}
			seen++
			if seen == 24 {
				return
			}
		}
	})
}

// A mean is compensated as SQLite's avg is.
type mean struct{ sum, error, count float64 }

func (m *mean) add(v float64) {
	total := m.sum + v
	if math.Abs(m.sum) > math.Abs(v) {
		m.error += m.sum - total + v
	} else {
		m.error += v - total + m.sum
	}
	m.sum = total
	m.count++
}

// from returns how far the mean is from v, or 0 if there is none.
func (m *mean) from(v float64) float64 {
	if m.count == 0 {
		return 0
	}
	return (m.sum+m.error)/m.count - v
}

func squaredLength(dx, dy float64) float64 { return float64(dx*dx) + float64(dy*dy) }

func (s *skirmish) march(tx *store.Tx) {
	if tx.Counters().Tick%60 != 1 {
		return
	}
	var x, y [2]mean
	store.Join2(s.soldier, s.position).Each(tx, func(_ store.Handle, me soldier, p store.Position) {
		x[me.Army].add(p.X)
		y[me.Army].add(p.Y)
	})
	store.Join4(s.velocity.Mut(), s.weapon, s.soldier, s.position).Each(tx, func(_ store.Handle, v *Velocity, w weapon, me soldier, p store.Position) {
		if w.Target == 0 {
			dx, dy := x[1-me.Army].from(p.X), y[1-me.Army].from(p.Y)
			length := max(math.Sqrt(squaredLength(dx, dy)), 1)
			*v = Velocity{me.Speed * dx / length, me.Speed * dy / length}
		}
	})
}

func (s *skirmish) chase(tx *store.Tx) {
	tick := tx.Counters().Tick
	store.Join4(s.velocity.Mut(), s.weapon, s.soldier, s.position).Each(tx, func(h store.Handle, v *Velocity, w weapon, me soldier, here store.Position) {
		if (int64(h)+tick)%10 != 0 || w.Target == 0 {
			return
		}
		there, _ := s.position.Get(tx, w.Target)
		dx, dy := there.X-here.X, there.Y-here.Y
		*v = Velocity{}
		if squared := squaredLength(dx, dy); squared > w.Reach*w.Reach {
			*v = Velocity{me.Speed * dx / math.Sqrt(squared), me.Speed * dy / math.Sqrt(squared)}
		}
	})
}

func (s *skirmish) move(tx *store.Tx) {
	store.Runs2(tx, s.position.Mut(), s.velocity, func(_ []store.Handle, p []store.Position, v store.Slice[Velocity]) {
		for i := range p {
			p[i].X += float64(v.At(i).X * dt)
			p[i].Y += float64(v.At(i).Y * dt)
		}
	})
}

func (s *skirmish) attack(tx *store.Tx) {
	tick := tx.Counters().Tick
	store.Runs2(tx, s.weapon, s.position, func(handles []store.Handle, weapons store.Slice[weapon], places store.Slice[store.Position]) {
		for i, h := range handles {
			w := weapons.At(i)
			if (int64(h)+tick)%w.Reload != 0 || w.Target == 0 {
				continue
			}
			there, _ := s.position.Get(tx, w.Target)
			if squaredLength(there.X-places.At(i).X, there.Y-places.At(i).Y) <= w.Reach*w.Reach {
				s.health.Edit(tx, w.Target, func(hit *health) { hit.Points = max(hit.Points-w.Damage, 0) })
			}
		}
	})
}

func (s *skirmish) bury(tx *store.Tx) {
	s.fallen = s.fallen[:0]
	store.Runs1(tx, s.health, func(handles []store.Handle, all store.Slice[health]) {
		for i, h := range handles {
			if all.At(i).Points == 0 {
				s.fallen = append(s.fallen, h)
			}
		}
	})
	tx.DespawnMany(s.fallen)
}
