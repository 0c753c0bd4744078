package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/ecsql/ecsql/subsystems"
)

// runLogger returns the logger of ecsql run. It leaves out what the command says in its own words: upgrades, which are
// below warnings, and failed ticks.
func runLogger() *slog.Logger {
	return slog.New(withoutFailedTicks{slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})})
}

type withoutFailedTicks struct{ slog.Handler }

func (h withoutFailedTicks) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		err, _ := attr.Value.Any().(error)
		if _, failedTick := errors.AsType[*subsystems.TickError](err); failedTick {
			return nil
		}
	}
	return h.Handler.Handle(ctx, record)
}
