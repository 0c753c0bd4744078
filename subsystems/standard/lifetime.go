package standard

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// Lifetime is how long an entity has left.
type Lifetime struct {
	Seconds float64 `ecs:"default=1"`
}

// ExpiryComponents declares [Lifetime].
func ExpiryComponents() []schema.Component {
	return []schema.Component{
		schema.Of[Lifetime](schema.Hot, schema.Described("How long the entity has left")),
	}
}

// Expiry returns the subsystem "expiry", which counts each [Lifetime] down, and despawns the entity in the tick nearest
// to its end.
func Expiry() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		lifetime, err := store.Bind[Lifetime](w)
		mortals := store.Join1(lifetime.Mut())
		return subsystems.Func("expiry", func(t *subsystems.Tick) error {
			mortals.Each(t.Tx, func(h store.Handle, left *Lifetime) {
				left.Seconds -= t.DT
				// Sixty steps of 1/60 do not add up to exactly 1, so a test against 0 could be a tick late.
				if left.Seconds < t.DT/2 {
					t.Despawn(h)
				}
			})
			return nil
		}), err
	})
}
