// Package watch keeps a running game up with its files. A subsystem's SQL, a template or a sheet of templates takes
// effect within a second of being saved:
//
//	watcher, err := watch.Start(loop, game, "game", watch.Options{})
//	…
//	defer watcher.Close()
//
// A reload happens between two ticks. If the files have a fault, it is reported with its place and the game runs on as
// it was. So it does after a change to a component's declaration, which needs a restart. SQL that prepares may still
// fail a tick; give [Watcher.OnError] to the loop, and the game outlives that too.
//
// Objects, setup/ and migrations count only when a world is built or opened, and a template whose file is deleted stays
// in the world. A world's history does not record a reload of SQL, so a replay across one differs.
package watch
