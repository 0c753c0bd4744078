// Package store is a world of entities and components that lives in memory and in a SQLite file.
//
// [Open] gives a [World]. [World.Update] runs a transaction that may write, and [World.View] one that only reads.
// Inside either, a [Table] from [Bind] gets and sets one component, [Join2] and its kin loop over the entities that have
// several, [Tx.Space] asks where they are, and [Tx.Select] and [Tx.Exec] do the same in SQL.
//
// # The model
//
// The world in memory is a series of versions that never change. An Update edits a draft, which shares with the last
// version all that it has not written. When its function returns nil, the difference between the two is checked against
// the rules of the schema, saved, and published; observers and entity sets are fed from that same difference.
// Otherwise the draft is dropped, and nothing has happened. There is one Update at a time. A View holds one version
// and never waits for a writer, nor a writer for it.
//
// Writes return nothing. The first fault, of a read or a write, sticks to the transaction, and Update returns it.
// [Tx.Try] gives a part of a transaction a fault and a rollback of its own.
//
// # Loops
//
// Reads see the transaction's earlier writes. The body of a loop may spawn, despawn, add and remove anything: an
// entity that stopped matching before its turn is skipped, and one that began to match is not visited. A pointer is
// good until the body returns. What is written through it reaches the indexes and the quad tree when the loop ends.
//
// # Order
//
// The order of every loop, query and event depends only on the world's history: not on goroutines, on how often it
// was saved or on whether it was reopened. Which order it is, is not promised, and an export or an upgrade may change it.
//
// # Caveats
//
//   - The loaded entities must fit in memory, and are at most 67,108,864. [Tx.Unload] leaves others in the file.
//   - One process writes a file. Others may open it with [Options.ReadOnly].
//   - A [Tx], and all that came from it, is good only until its function returns, and for one goroutine at a time.
//   - A Table belongs to the World that it was bound to: bind again after each Open.
//   - Do not open the world's file with package os while the world is open: on Unix, closing it drops SQLite's locks.
//     Use [World.Backup] to copy it.
package store
