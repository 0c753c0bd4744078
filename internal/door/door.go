// Package door lets this module's packages call what a public type keeps from its users.
//
// The type embeds a [To] under an unexported name, and has those methods on an unexported type of its own:
//
//	type Tx struct{ txDoor }
//	type txDoor = door.To[insideTx]
//	type insideTx struct{ Of *Tx }
//	func (in insideTx) Clamp()
//
// A sibling then writes door.Open(tx).Clamp(). The compiler checks the call, and no other module can make it.
package door

// To is embedded in a type whose hidden methods are those of Inside. It takes no room, unless it is the last field.
type To[Inside any] struct{}

func (To[Inside]) leadsTo(Inside) {}

// Only the compiler needs that method, so a search for dead code would report it.
var _ = To[struct{}].leadsTo

// Open returns the hidden methods of a value.
func Open[Public interface{ leadsTo(Inside) }, Inside ~struct{ Of Public }](value Public) Inside {
	return Inside{Of: value}
}
