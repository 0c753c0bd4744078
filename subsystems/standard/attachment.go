package standard

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// ErrCycle is the fault of an entity that is attached to itself, directly or through others.
var ErrCycle = errors.New("attachments form a cycle")

// Attached makes an entity follow another, and despawn with it.
type Attached struct {
	Parent store.Handle `ecs:"on_delete=despawn"`
	Offset schema.Vec3  `ecs:"default=(0, 0, 0)" description:"From the parent's position"`
}

// AttachmentComponents declares [Attached].
func AttachmentComponents() []schema.Component {
	return []schema.Component{
		schema.Of[Attached](schema.Requires("position"), schema.Described("Follows a parent, and despawns with it")),
	}
}

// Attachment returns the subsystem "attachment", which puts each [Attached] entity at its offset from its parent.
// Parents are placed first, so a chain of any length follows in one tick. An entity whose parent is none, or has no
// position, stays where it is. A cycle fails the tick with [ErrCycle].
func Attachment() subsystems.Subsystem {
	return subsystems.Setup(func(w *store.World) (subsystems.Subsystem, error) {
		position, err1 := store.Bind[store.Position](w)
		attached, err2 := store.Bind[Attached](w)
		a := &attachment{position: position, attached: attached, placed: map[store.Handle]bool{}}
		return subsystems.Func("attachment", a.run), errors.Join(err1, err2)
	})
}

type attachment struct {
	position store.Table[store.Position]
	attached store.Table[Attached]

	// These are only buffers: each tick starts them afresh, so nothing is lost when one is undone.
	placed map[store.Handle]bool // false while the entity waits for its parent
	chain  []link
}

type link struct {
	child store.Handle
	Attached
}

func (a *attachment) run(t *subsystems.Tick) error {
	clear(a.placed)
	for h := range a.attached.All(t.Tx) {
		if err := a.climb(t.Tx, h); err != nil {
			return err
		}
		for _, l := range slices.Backward(a.chain) {
			a.place(t.Tx, l)
		}
	}
	return nil
}

// climb lists an entity and its ancestors, up to the first that needs no placing.
func (a *attachment) climb(tx *store.Tx, h store.Handle) error {
	a.chain = a.chain[:0]
	for {
		if done, seen := a.placed[h]; done {
			return nil
		} else if seen {
			return fmt.Errorf("%w: entity %d is its own ancestor; change its attached.parent", ErrCycle, h)
		}
		attached, ok := a.attached.Get(tx, h)
		if !ok {
			return nil
		}
		a.placed[h] = false
		a.chain = append(a.chain, link{h, attached})
		h = attached.Parent
	}
}

func (a *attachment) place(tx *store.Tx, l link) {
	a.placed[l.child] = true
	if at, ok := a.position.Get(tx, l.Parent); ok {
		a.position.Set(tx, l.child, store.Position{X: at.X + l.Offset.X, Y: at.Y + l.Offset.Y, Z: at.Z + l.Offset.Z})
	}
}
