// Package mirror serves a loop's world to its players over WebSocket. Each client gets a mirror of what it may see, tick
// by tick, and calls named commands as its own entity.
//
// A [Server] is an http.Handler. The game lists the components that clients may see, and supplies one function that
// admits a request and returns its [Viewer]. In Go, [Dial] gives a read-only world on which joins, entity sets and SQL
// work. A page imports client.js from the server's address. docs/mirror.md is the manual, and has the wire format.
//
// # Caveats
//
// A client is told why a command failed only if the error is from [Refuse]. Any other might show what it may not see.
//
// A ref may lead out of sight. It shows the handle of an entity, and nothing else of it.
package mirror
