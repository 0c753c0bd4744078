package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"time"

	"github.com/ecsql/ecsql/store"
)

// Options configure one process of a zone. Zone, Path and Lead are needed, and zero means the default for the rest.
type Options struct {
	// Zone is the zone's name: up to 64 lower-case letters, digits, "-" and "_".
	Zone string
	// Path is this process's own file. A zone that does not exist yet is founded with the world in it, if there is one.
	Path string
	// Store says how to open that. Its Init, From and Seed are used only to found the zone. Its Logger is also told of
	// changes of role, and of trouble with NATS.
	Store store.Options

	// Lead runs the game, each time that this process becomes the leader, and must return when its context ends. Each call
	// may get another World, so bind tables and make the loop in it.
	Lead func(context.Context, *store.World) error
	// StandBy is the same for each time that the process becomes a standby, whose world is read-only. It may return at once.
	StandBy func(context.Context, *store.World) error

	// Arrived runs in the transaction that brings entities from another zone, after their spawn. An error refuses them.
	Arrived func(*store.Tx, Crossing) error
	// Returned is the same for entities that were sent and come back. After an error they stay in the outbox, and are tried
	// again.
	Returned func(*store.Tx, Crossing) error

	// Lease is how long a leader may be silent before a standby takes over. The default is 5 s, and the least 100 ms.
	Lease time.Duration
	// MaxLag is the most that a failover loses: Updates wait while the stream lacks a commit that is older. The default
	// is 1 s.
	MaxLag time.Duration
	// BackupBytes is how much the stream grows before the leader publishes a backup, unless the last backup was larger.
	// The default is 64 MiB.
	BackupBytes int64
	// Replicas is the number of servers that hold the streams that this process creates. The default is 3 if NATS is a
	// cluster, and otherwise 1.
	Replicas int
}

const defaultLease = 5 * time.Second

func (o Options) withDefaults() Options {
	o.Lease = cmp.Or(o.Lease, defaultLease)
	o.MaxLag = cmp.Or(o.MaxLag, time.Second)
	o.BackupBytes = cmp.Or(o.BackupBytes, 64<<20)
	o.Store.Logger = cmp.Or(o.Store.Logger, slog.New(slog.DiscardHandler)).With("zone", o.Zone)
	return o
}

func (o Options) check() error {
	switch {
	case o.Path == "" || o.Path == store.Memory || o.Store.ReadOnly || !o.Store.At.IsZero():
		return misuse("each process of a zone needs a file of its own to write to")
	case o.Lead == nil:
		return misuse("a zone needs Options.Lead")
	case o.Lease < 100*time.Millisecond:
		return misuse("the lease is %v, but must be at least 100ms", o.Lease)
	case o.MaxLag < 0 || o.BackupBytes < 0 || o.Replicas < 0:
		return misuse("MaxLag, BackupBytes and Replicas cannot be negative")
	}
	return checkName(o.Zone)
}

var zoneName = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

func checkName(zone string) error {
	if !zoneName.MatchString(zone) {
		return misuse(`%.80q cannot name a zone: use up to 64 lower-case letters, digits, "-" and "_"`, zone)
	}
	return nil
}
