// Package subsystems runs a game: a [Loop] calls its subsystems in order, at a fixed step, and one tick is one
// transaction. If any part of a tick fails or panics, all of it is undone.
//
// A subsystem is a Go function ([Func]) or SQL ([SQL]). Subsystems need not know each other:
//
//   - [Emit] tells whatever runs later in the tick that something happened, and [Events] reads it.
//   - [Send] asks for a change to an entity, which the [Handler] of one of its components makes.
//   - [Subsystem.Owns] keeps all others from writing a component.
//   - A [Command], or a function given to [Loop.Submit], comes in from another goroutine, and fails alone if it is bad.
//
// [Subsystem.Every] and [Subsystem.When] say in which ticks a subsystem runs, and [Subsystem.Isolated] lets it fail
// alone. Subsystems can be added, replaced and removed while the loop runs.
//
// A [Worker] spreads work on entities and their neighbours over several goroutines. Package standard has ready-made
// subsystems, and docs/subsystems.md is the manual.
//
// # Caveats
//
// A game plays the same way, with any number of goroutines and however often it is stopped and resumed, as long as its
// subsystems keep their state in saved components and draw from [Tick.Rand]. A Go variable is neither saved nor rolled
// back. Events and requests last for one tick and are never saved.
//
// A failed tick does not count, so the next step tries the same number again.
package subsystems
