package store

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Moment is a tick or a time in a world's past. The zero Moment is none.
type Moment struct {
	tick   int64
	time   time.Time
	isTick bool
}

// AtTick returns the moment at which a tick's commit ended; after a rewind, the latest of that number.
func AtTick(tick int64) Moment { return Moment{tick: tick, isTick: true} }

// AtTime returns the moment of the last commit by a time.
func AtTime(t time.Time) Moment { return Moment{time: t} }

// IsZero reports whether the moment is none.
func (m Moment) IsZero() bool { return !m.isTick && m.time.IsZero() }

// String returns the moment as [ParseMoment] reads it.
func (m Moment) String() string {
	switch {
	case m.isTick:
		return strconv.FormatInt(m.tick, 10)
	case m.IsZero():
		return ""
	}
	return m.time.Format(time.RFC3339Nano)
}

// ParseMoment reads a tick (412), a time ("2025-01-02 15:04", with seconds or without) or an age ("1h30m ago"). A time
// is in UTC, as ecs_history has it, unless it ends in an offset such as +01:00.
func ParseMoment(text string) (Moment, error) {
	text = strings.TrimSpace(text)
	if tick, err := strconv.ParseInt(text, 10, 64); err == nil && tick >= 0 {
		return AtTick(tick), nil
	}
	if age, isAge := strings.CutSuffix(text, "ago"); isAge {
		if d, err := time.ParseDuration(strings.TrimSpace(age)); err == nil && d >= 0 {
			return AtTime(time.Now().Add(-d)), nil
		}
	}
	for _, clock := range []string{"", " 15:04", " 15:04:05", " 15:04Z07:00", " 15:04:05Z07:00"} {
		t, err := time.Parse(time.DateOnly+clock, strings.Replace(text, "T", " ", 1))
		if err == nil && !t.IsZero() {
			return AtTime(t), nil
		}
	}
	return Moment{}, fmt.Errorf(`%.60q is no tick or time; write it as 412, "2025-01-02 15:04" (in UTC) or "10m ago"`, text)
}
