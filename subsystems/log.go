package subsystems

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// logEvery is how often a failure that goes on is logged, since it may come in every tick.
const logEvery = 10 * time.Second

// A throttle lets the first of a run of failures through, and then one now and then.
type throttle struct {
	logged time.Time
	held   int64 // failures since then
}

// admit counts a failure. It returns how many an entry about it would stand for, or 0 if there should be none.
func (t *throttle) admit() (failures int64) {
	t.held++
	if time.Since(t.logged) < logEvery {
		return 0
	}
	failures = t.held
	*t = throttle{logged: time.Now()}
	return failures
}

// A logEntry is made under the loop's lock, and written outside it.
type logEntry struct {
	level     slog.Level
	message   string
	tick      int64
	subsystem string
	failures  int64
	err       error
}

func (e logEntry) write(logger *slog.Logger) {
	attrs := []slog.Attr{slog.Int64("tick", e.tick)}
	if e.subsystem != "" {
		attrs = append(attrs, slog.String("subsystem", e.subsystem))
	}
	attrs = append(attrs, slog.Int64("failures", e.failures), slog.Any("error", e.err))
	if p, ok := errors.AsType[*panicError](e.err); ok {
		attrs = append(attrs, slog.String("stack", string(p.stack)))
	}
	logger.LogAttrs(context.Background(), e.level, e.message, attrs...)
}
