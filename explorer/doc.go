// Package explorer shows a world in a browser: a live map, a timeline of its past, an inspector, a SQL console, the
// components, and a chart of tick time with pause and step. The timeline needs a world that was opened with
// Options.KeepTicks or Options.History.
//
// [Listen] serves it on loopback behind a random token. [New] returns it as a handler, to mount under any prefix:
//
//	mux.Handle("/world/", explorer.New(w, explorer.Options{Loop: loop}))
//
// The page's files are embedded, and it fetches nothing from elsewhere. It reads through [store.World.View], so no tick
// waits for it, and it asks the less often the more an answer costs.
//
// # Caveats
//
// The handler has no login: whoever reaches it can read the whole world, and pause the loop. Put it behind your own
// authentication, or use Listen. Other web sites cannot use it through a visitor's browser either way.
//
// A write from the page is a transaction like any other, so the next tick waits until it ends.
//
// Three uses of the prefix are promised: it is the page, "#" and a handle after it open the page on that entity, and
// "ecsql URL" takes it for a shell on the running world. The formats of the routes below it may change in any release.
package explorer
