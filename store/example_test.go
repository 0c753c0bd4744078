package store_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

type Velocity struct{ X, Y float64 }

type Health struct {
	Points int `ecs:"default=10,min=0"`
}

// pond returns a world in memory with three entities in a row, of which the last two move.
func pond() (*store.World, store.Table[store.Position], store.Table[Velocity], store.Table[Health]) {
	s, err := schema.New(schema.Of[Velocity](schema.Hot), schema.Of[Health]())
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	check(err)
	position, velocity, health := store.MustBind[store.Position](w), store.MustBind[Velocity](w), store.MustBind[Health](w)
	check(w.Update(func(tx *store.Tx) error {
		for i := range 3 {
			h := tx.Spawn()
			position.Set(tx, h, store.Position{X: float64(10 * i)})
			health.Set(tx, h, Health{Points: 10})
			if i > 0 {
				velocity.Set(tx, h, Velocity{X: 1, Y: float64(i)})
			}
		}
		return nil
	}))
	return w, position, velocity, health
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleJoin2() {
	w, position, velocity, _ := pond()
	defer w.Close()
	moving := store.Join2(position.Mut(), velocity)
	check(w.Update(func(tx *store.Tx) error {
		moving.Each(tx, func(h store.Handle, p *store.Position, v Velocity) {
			p.X, p.Y = p.X+v.X, p.Y+v.Y
			fmt.Println(h, *p)
		})
		return nil
	}))
	// Unordered output:
	// 2 {11 1 0}
	// 3 {21 2 0}
}

func ExampleRuns2() {
	w, position, velocity, _ := pond()
	defer w.Close()
	check(w.Update(func(tx *store.Tx) error {
		store.Runs2(tx, position.Mut(), velocity, func(_ []store.Handle, p []store.Position, v store.Slice[Velocity]) {
			for i := range p {
				p[i].Y += v.At(i).Y
			}
		})
		fmt.Println(position.Get(tx, 3))
		return nil
	}))
	// Output: {20 2 0} true
}

func ExampleTx_Try() {
	w, _, _, health := pond()
	defer w.Close()
	check(w.Update(func(tx *store.Tx) error {
		health.Set(tx, 1, Health{Points: 7})
		err := tx.Try(func(tx *store.Tx) error {
			health.Set(tx, 1, Health{Points: -3})
			return nil
		})
		fmt.Println(errors.Is(err, store.ErrBounds), err)
		fmt.Println(health.Get(tx, 1))
		return nil
	}))
	// Output:
	// true entity 1: health.points is -3, below its min of 0
	// {7} true
}

func ExampleTx_Select() {
	w, _, _, _ := pond()
	defer w.Close()
	check(w.Update(func(tx *store.Tx) error {
		if _, err := tx.Exec(`UPDATE health SET points = points - ? WHERE handle IN (SELECT handle FROM near(0, 0, 12))`, 4); err != nil {
			return err
		}
		var hurt []struct {
			Handle store.Handle
			X      float64
			Points int
		}
		err := tx.Select(&hurt, `SELECT handle, x, points FROM position JOIN health USING (handle) WHERE points < 10 ORDER BY handle`)
		fmt.Println(hurt)
		return err
	}))
	// Output: [{1 0 6} {2 10 6}]
}

func ExampleTx_Space() {
	w, _, velocity, _ := pond()
	defer w.Close()
	check(w.View(func(tx *store.Tx) error {
		for p, distance := range tx.Space(store.With(velocity)).Nearest(2, 0) {
			fmt.Println("the nearest that moves is", p.Handle, "at", distance)
			break
		}
		return nil
	}))
	// Output: the nearest that moves is 2 at 8
}

func ExampleTable_Observe() {
	w, _, _, health := pond()
	defer w.Close()
	stop := health.Observe(func(c store.Change[Health]) { fmt.Println(c.Handle, c.Kind, c.Before, c.After) })
	defer stop()
	check(w.Update(func(tx *store.Tx) error {
		health.Set(tx, 1, Health{Points: 10}) // as it was
		health.Set(tx, 2, Health{Points: 4})
		tx.Despawn(3)
		return nil
	}))
	// Unordered output:
	// 2 changed {10} {4}
	// 3 removed {10} {0}
}

func ExampleEntitySet() {
	w, position, _, health := pond()
	defer w.Close()
	visible := store.NewEntitySet(w, store.Within(spatial.Box{MaxX: 15, MaxY: 15}), position, health)
	defer visible.Close()
	delta, err := visible.Apply()
	check(err)
	fmt.Println(len(delta.Added), "in view")

	check(w.Update(func(tx *store.Tx) error {
		health.Set(tx, 1, Health{Points: 9})
		position.Set(tx, 2, store.Position{X: 99})
		return nil
	}))
	delta, err = visible.Apply()
	check(err)
	last, _ := position.In(visible, 2)
	fmt.Printf("%+v\n%+v, last seen at %v\n", delta.Changed, delta.Removed, last.X)
	// Output:
	// 2 in view
	// [{Handle:1 Components:[health]}]
	// [{Handle:2 Despawned:false}], last seen at 10
}

func Example() {
	type Fuel struct {
		Litres float64 `ecs:"default=50,min=0,max=Tank"`
		Tank   float64 `ecs:"default=50"`
	}
	s, err := schema.New(schema.Of[Fuel](), schema.Of[Velocity](schema.Hot))
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s}) // or "world.db"
	check(err)
	defer w.Close()
	fuel := store.MustBind[Fuel](w)

	var boat store.Handle
	err = w.Update(func(tx *store.Tx) error {
		boat = tx.Spawn()
		fuel.Set(tx, boat, Fuel{Litres: 20, Tank: 50})
		return nil
	})
	check(err)
	err = w.View(func(tx *store.Tx) error {
		f, ok := fuel.Get(tx, boat)
		fmt.Println(f.Litres, ok)
		return nil
	})
	check(err)
	// Output: 20 true
}

func ExampleList() {
	type Turret struct {
		Calibre int
		Target  store.Handle `ecs:"on_delete=clear"`
	}
	s, err := schema.New(schema.Of[Turret](schema.Multiple()))
	check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	check(err)
	defer w.Close()
	turrets := store.MustBindList[Turret](w)
	check(w.Update(func(tx *store.Tx) error {
		ship, enemy := tx.Spawn(), tx.Spawn()
		turrets.Append(tx, ship, Turret{Calibre: 5, Target: enemy}, Turret{Calibre: 16})
		for ref := range tx.Referrers(enemy) {
			fmt.Println(ref.Handle, ref.Component, ref.Field) // 1 turret target
		}
		tx.Despawn(enemy)
		fmt.Println(turrets.Get(tx, ship)) // [{5 0} {16 0}]
		return nil
	}))
	// Output:
	// 1 turret target
	// [{5 0} {16 0}]
}

func ExampleRuleError() {
	w, _, _, health := pond()
	defer w.Close()
	err := w.Update(func(tx *store.Tx) error {
		health.Set(tx, 2, Health{Points: -3})
		return nil
	})
	if broken, ok := errors.AsType[*store.RuleError](err); ok {
		fmt.Println(broken.Handle, broken.Component, broken.Field, errors.Is(err, store.ErrBounds))
	}
	// Output: 2 health points true
}

func ExampleCondition() {
	w, position, velocity, health := pond()
	defer w.Close()
	resting := store.And(store.Without(velocity), store.WithinRadius(0, 0, 15))
	check(w.Update(func(tx *store.Tx) error {
		store.Join2(health.Mut(), position).Where(resting).Each(tx, func(_ store.Handle, h *Health, _ store.Position) {
			h.Points++
		})
		for h := range tx.Entities(store.Eq(health, "points", 11)) {
			fmt.Println(h, tx.Matches(h, resting))
		}
		return nil
	}))
	// Output: 1 true
}

func ExampleEntity() {
	w, _, _, _ := pond()
	defer w.Close()
	check(w.Update(func(tx *store.Tx) error {
		e := tx.Entity(2)
		e.Set("health", schema.Values{"points": 4})
		e.Remove("velocity")
		values, _ := e.Get("health")
		fmt.Println(e.Components(), values) // [health position] map[points:4]
		return nil
	}))
	// Output: [health position] map[points:4]
}

func ExampleQuery2_EachParallel() {
	w, position, _, health := pond()
	defer w.Close()
	living := store.Join2(health.Mut(), position)
	check(w.Update(func(tx *store.Tx) error {
		living.EachParallel(tx, func(tx *store.Tx, h store.Handle, own *Health, at store.Position) {
			crowd := 0
			for range tx.Space(store.Condition{}).InRadius(at.X, at.Y, 10) {
				crowd++
			}
			own.Points -= 4 * crowd
			if own.Points <= 0 {
				tx.Despawn(h) // when the loop is over
			}
		})
		fmt.Println(tx.Alive(1), tx.Alive(2), tx.Alive(3))
		return nil
	}))
	// Output: true false true
}
