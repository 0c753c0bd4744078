package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/ecsql/ecsql/subsystems"
)

// runLogger returns the logger of ecsql run. It leaves out what the command says in its own words: upgrades, and
// failed ticks.
func runLogger() *slog.Logger {
	return slog.New(withoutRepeats{slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})})
}

type withoutRepeats struct{ slog.Handler }

func (h withoutRepeats) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		err, _ := attr.Value.Any().(error)
		_, failedTick := errors.AsType[*subsystems.TickError](err)
		if failedTick || attr.Key == "migrations" {
			return nil
		}
	}
	return h.Handler.Handle(ctx, record)
}
