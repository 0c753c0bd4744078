package standard

import (
	"errors"
	"fmt"
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A DamageKind says which resistance counts against some damage.
type DamageKind uint16

// The kinds of damage.
const (
	Physical DamageKind = iota
	Fire
	Frost
)

// Values names the kinds, for SQL and files.
func (DamageKind) Values() []string { return []string{"physical", "fire", "frost"} }

// A Weapon strikes its target whenever that is in range and the weapon is ready. Choosing targets is up to the game.
type Weapon struct {
	Target   store.Handle `description:"Becomes none when it despawns"`
	Range    float64      `ecs:"default=1,min=0" description:"Between the two positions"`
	Damage   float64      `ecs:"default=1,min=0"`
	Kind     DamageKind   `ecs:"default=physical"`
	Cooldown float64      `ecs:"default=1,min=0" description:"Seconds from one strike to the next"`
	// A tick's number is written once a strike, where a countdown would have to be saved in every tick.
	ReadyAt int64 `ecs:"default=0" description:"The first tick in which it can strike"`
}

// Health is how much damage an entity can take before it despawns.
type Health struct {
	Points float64 `ecs:"default=100,min=0"`
}

// Resistance is the share of each kind of damage that an entity shrugs off. A share below 0 is a weakness.
type Resistance struct {
	Physical float64 `ecs:"default=0,max=1"`
	Fire     float64 `ecs:"default=0,max=1"`
	Frost    float64 `ecs:"default=0,max=1"`
}

// Damage is a request to hurt an entity. Anything may send it: a weapon, a trap, a player's command.
type Damage struct {
	Amount float64
	Kind   DamageKind
	From   store.Handle // may be none
}

// Killed is the event of an entity that [Wounds] despawned.
type Killed struct {
	Victim store.Handle
	By     store.Handle   // the From of the last damage
	At     store.Position // the origin, if it had none
}

// CombatComponents declares [Weapon], [Health] and [Resistance].
func CombatComponents() []schema.Component {
	return []schema.Component{
		schema.Of[Weapon](schema.Requires("position"), schema.Described("Strikes a target that is in range")),
		schema.Of[Health](schema.Described("The entity despawns when this runs out")),
		schema.Of[Resistance](schema.Described("The share of each kind of damage that does no harm")),
	}
}

// Combat returns the subsystem "combat", which sends [Damage] from each [Weapon] that is ready and in range. It knows
// nothing of health: add [Wounds], or a handler of your own. All strike before any is hurt, so a duel can kill both.
func Combat() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		position, err1 := store.Bind[store.Position](w)
		weapon, err2 := store.Bind[Weapon](w)
		armed := store.Join2(weapon, position) // Few strike in any one tick, so the loop reads, and those few are Set.
		return subsystems.Func("combat", func(t *subsystems.Tick) error {
			armed.Each(t.Tx, func(h store.Handle, w Weapon, from store.Position) {
				if t.Number < w.ReadyAt {
					return
				}
				if to, ok := position.Get(t.Tx, w.Target); !ok || spatial.Distance(from.X, from.Y, to.X, to.Y) > w.Range {
					return
				}
				subsystems.Send(t.Tx, w.Target, Damage{Amount: w.Damage, Kind: w.Kind, From: h})
				w.ReadyAt = t.Number + int64(min(math.Round(w.Cooldown/t.DT), 1<<53))
				weapon.Set(t.Tx, h, w)
			})
			return nil
		}), errors.Join(err1, err2)
	})
}

// Wounds returns the subsystem "wounds", which handles [Damage] for [Health]. It applies the entity's [Resistance], if
// it has one. When no health is left, it despawns the entity and emits [Killed].
func Wounds() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		position, err1 := store.Bind[store.Position](w)
		health, err2 := store.Bind[Health](w)
		resistance, err3 := store.Bind[Resistance](w)
		return subsystems.Handler("wounds", health, func(t *subsystems.Tick, h store.Handle, d Damage) error {
			if math.IsNaN(d.Amount) || math.IsInf(d.Amount, 0) || d.Amount < 0 || d.Kind > Frost {
				return fmt.Errorf("entity %d was sent %+v, which needs a finite amount of 0 or more and a known kind: %w", h, d, store.ErrValue)
			}
			left, _ := health.Get(t.Tx, h)
			resists, _ := resistance.Get(t.Tx, h)
			left.Points -= float64(d.Amount * (1 - resists.to(d.Kind)))
			if left.Points > 0 {
				health.Set(t.Tx, h, left)
				return nil
			}
			at, _ := position.Get(t.Tx, h)
			subsystems.Emit(t.Tx, Killed{Victim: h, By: d.From, At: at})
			t.Despawn(h)
			return nil
		}), errors.Join(err1, err2, err3)
	})
}

func (r Resistance) to(kind DamageKind) float64 {
	return [...]float64{Physical: r.Physical, Fire: r.Fire, Frost: r.Frost}[kind]
}
