// Package migrations takes the saves of a game from one version of its declarations to the next.
//
// A game without migrations gets the changes that cannot lose data, such as a new field, when package store opens a
// save; any other change is refused. Once the game has a migration, every change to what is saved goes through one.
// [New] writes it, as an SQL file that a person can read and edit, and a [Func] is one written in Go.
// Give them to store.Open, which applies those that a save has not had, on a copy that replaces the save only if it
// passes every rule. store.PlanUpgrade tells which those are.
//
// A migration that has shipped must never change: a save remembers a checksum of each. Migrations see the file's own
// tables, with foreign keys off, so nothing cascades and transient components are not there.
package migrations
