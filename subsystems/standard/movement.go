package standard

import (
	"errors"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// Velocity is in units a second.
type Velocity struct {
	X float64 `ecs:"default=0"`
	Y float64 `ecs:"default=0"`
}

// MovementComponents declares [Velocity].
func MovementComponents() []schema.Component {
	return []schema.Component{
		schema.Of[Velocity](schema.Hot, schema.Requires("position"), schema.Described("Units a second")),
	}
}

// Movement returns the subsystem "movement", which moves each entity by its [Velocity].
func Movement() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		position, err1 := store.Bind[store.Position](w)
		velocity, err2 := store.Bind[Velocity](w)
		return subsystems.Func("movement", func(t *subsystems.Tick) error {
			dt := t.DT
			store.Runs2(t.Tx, position.Mut(), velocity, func(_ []store.Handle, at []store.Position, speed store.Slice[Velocity]) {
				for i := range at {
					v := speed.At(i)
					at[i].X += float64(v.X * dt)
					at[i].Y += float64(v.Y * dt)
				}
			})
			return nil
		}), errors.Join(err1, err2)
	})
}
