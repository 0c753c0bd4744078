package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// Restore writes the newest state that NATS has of a zone to a file, as [store.World.Backup] would. The zone may be
// running, and is not disturbed. The file appears whole or not at all. An outage of NATS that lasts a minute is
// [ErrUnreachable].
func Restore(ctx context.Context, conn *nats.Conn, zone, path string) error {
	if err := checkName(zone); err != nil {
		return err
	}
	l, err := newLink(conn, Options{Zone: zone}.withDefaults())
	if err == nil {
		l.endurance = time.Minute
		err = l.open(ctx, false)
	}
	for again := err == nil; again; {
		err = door.Open((*store.World)(nil)).Install(path, func(scratch string) error { return l.restore(ctx, scratch) })
		again = errors.Is(err, errBehind)
	}
	if err != nil {
		return fmt.Errorf("zone %s: %w", zone, err)
	}
	return nil
}

func (l *link) restore(ctx context.Context, path string) error {
	b, err := l.awaitNewestBackup(ctx)
	if err != nil {
		return err
	}
	if b == nil {
		return sentinel.Errorf(ErrNoZone, "it does not exist yet: its first leader has published no backup")
	}
	if err := l.download(ctx, b, path); err != nil {
		return err
	}
	last, err := l.awaitLastSequence(ctx)
	if err != nil {
		return err
	}
	copied := replica{newest: b}
	if err := copied.open(path, store.Options{SaveEvery: time.Second}); err != nil {
		return err
	}
	r := reader{link: l, at: b.At}
	defer r.close()
	return errors.Join(r.readUpTo(ctx, last, copied.take), copied.close())
}
