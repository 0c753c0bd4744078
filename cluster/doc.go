// Package cluster runs a world on more than one machine, on NATS JetStream.
//
// A zone is one world, with one leader and any number of standbys. Each is a process that calls [Run] with a file of its
// own. The leader publishes its patches to the zone's stream, and now and then a backup to its object store. A standby
// applies them, and takes over when the leader has been silent for a lease. Each message names the sequence of the one
// before, so a leader that has been deposed can add nothing.
//
// A durable command is answered once the stream has it. A failover may lose other commits, up to [Options.MaxLag].
//
// [Send] moves entities to another zone, exactly once. A handle means one entity in all the zones of a NATS account.
//
// docs/zones.md has the settings that NATS needs, what each failure loses, and how to deploy a new schema.
package cluster
