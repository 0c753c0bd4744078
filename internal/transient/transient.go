// Package transient decides which of its template's transient components an entity gets back when its world opens.
// Opening and exporting must agree on that, and each holds entities in its own way.
package transient

import "slices"

// An Entity is one that is getting its transient components, which are of type C.
type Entity[C any] interface {
	// Offer adds a component with its template's values, unless they would break a rule of the component itself, as a
	// second singleton would.
	Offer(C)
	// Has reports whether the entity has a component, saved or not.
	Has(C) bool
	// Withdraw takes away a component that was offered.
	Withdraw(C)
}

// Settle offers an entity the transient components of its template, and then withdraws those that require what it
// lacks: since it was made, it may have lost a saved component.
func Settle[C any, E Entity[C]](e E, components []C, requires func(C) []C) {
	for _, c := range components {
		e.Offer(c)
	}
	lacks := func(c C) bool { return !e.Has(c) }
	for again := true; again; {
		again = false
		for _, c := range components {
			if e.Has(c) && slices.ContainsFunc(requires(c), lacks) {
				e.Withdraw(c)
				again = true
			}
		}
	}
}
