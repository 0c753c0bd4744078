package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/store"
)

// Run takes part in a zone, as its leader or as a standby, and founds it if it does not exist. It returns nil when the
// context ends or Lead returns nil; a leader first hands the zone over. It closes every World that it has opened.
//
// Once it has begun, it waits out any outage of NATS for as long as the connection does, so make that with
// nats.MaxReconnects(-1). A leader that is deposed sets aside what it alone had, and stands by.
func Run(ctx context.Context, conn *nats.Conn, o Options) error {
	o = o.withDefaults()
	if err := o.check(); err != nil {
		return err
	}
	if err := run(ctx, conn, o); err != nil {
		return fmt.Errorf("zone %s: %w", o.Zone, err)
	}
	return nil
}

// A node is one process of a zone.
type node struct {
	Options
	link *link
}

func run(ctx context.Context, conn *nats.Conn, o Options) error {
	f, err := peek(o.Path)
	if err == nil && f != nil {
		err = f.checkZone(o.Zone, false)
	}
	if err != nil {
		return err
	}
	l, err := newLink(conn, o)
	if err != nil {
		return err
	}
	mayFound := f != nil || o.Store.Schema != nil || o.Store.From != ""
	err = l.open(ctx, mayFound)
	n := &node{o, l}
	for again := err == nil; again; {
		err = n.serve(ctx)
		again = ctx.Err() == nil && (errors.Is(err, errBehind) || errors.Is(err, ErrDeposed))
	}
	return withoutCancelling(ctx, err)
}

// serve stands by, and then leads for one term.
func (n *node) serve(ctx context.Context) error {
	s, err := n.join(ctx)
	if err != nil {
		return err
	}
	w, err := s.standBy(ctx)
	if err != nil {
		return errors.Join(err, s.close())
	}
	return lead(ctx, s, w)
}

// play runs one of the game's functions, which may be nil.
func play(ctx context.Context, fn func(context.Context, *store.World) error, w *store.World) error {
	if fn == nil {
		return nil
	}
	return withoutCancelling(ctx, fn(ctx, w))
}

// withoutCancelling drops an error that only says that the context has ended.
func withoutCancelling(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)) || errors.Is(err, errBehind)) {
		return nil
	}
	return err
}
