package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilTerminated returns a context that ends at SIGTERM, SIGHUP or one of the other signals, so that a world can be
// closed. A second signal ends the process at once, which a world survives.
func untilTerminated(ctx context.Context, others ...os.Signal) (context.Context, context.CancelFunc) {
	signals := append(others, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
