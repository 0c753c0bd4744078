package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/interrupt"
)

// untilTerminated returns a context that ends at SIGTERM, SIGHUP or one of the other signals, so that a world can be
// closed. A second signal ends the process at once.
func untilTerminated(ctx context.Context, others ...os.Signal) (_ context.Context, stop func()) {
	return interrupt.Context(ctx, nil, endingSignals(others...)...)
}

func endingSignals(others ...os.Signal) []os.Signal {
	signals := append(others, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
