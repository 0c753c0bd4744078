// Package standard has ready-made subsystems: movement, collision, attachment, combat and lifetime. Each is in the file
// of that name with its declarations, and is meant to be copied and changed when a game outgrows it.
//
// Declare [Components], or only those of the subsystems that you use, and add the subsystems in this order:
//
//	loop.Add(standard.Movement(), standard.Collision(), standard.Attachment(),
//		standard.Combat(), standard.Wounds(), standard.Expiry())
//
// The components may be declared in YAML instead, with the same fields and other defaults or storage.
//
// # Caveats
//
// Movement, collision and range are in the plane, and leave z alone. No subsystem here claims a component, since games
// steer, heal and rearm their entities; call Owns on one to make it the only writer.
//
// The results are the same on every processor. For that, each product that is added to something is written
// float64(a*b), which keeps Go from fusing the two on arm64 and elsewhere. Do the same in a copy.
package standard

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
)

// Components returns the declarations of all the subsystems.
func Components() []schema.Component {
	return slices.Concat(MovementComponents(), CollisionComponents(), AttachmentComponents(), CombatComponents(), ExpiryComponents())
}
