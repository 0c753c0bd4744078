package history

import (
	"math"
	"time"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Point is one version of a world's past.
type Point struct{ Version, Tick, Time int64 }

// A Span is the versions that can be reached from a world's.
type Span struct {
	State
	First, Last Point
}

// Counters returns the version and the tick that the file holds.
func (db *DB) Counters() (c state.Counters, err error) {
	r, err := db.first("SELECT version, tick FROM ecs_state")
	if r != nil {
		c.Version, c.Tick = r.int(0), r.int(1)
	}
	return c, err
}

const stepPoint = "SELECT version, tick, time FROM ecs_history_steps "

func pointOf(r row) Point { return Point{r.int(0), r.int(1), r.int(2)} }

// Span returns what can be reached from a version of the world, which has a layout.
func (db *DB) Span(now state.Counters, layout string) (s Span, err error) {
	s.State, err = db.State()
	if err != nil {
		return Span{}, err
	}
	if s.Layout != layout { // It was upgraded in memory.
		s.Since = now.Version
	}
	s.Last = Point{now.Version, now.Tick, s.SinceTime}
	last, err := db.first(stepPoint+"WHERE version <= ? ORDER BY version DESC LIMIT 1", now.Version)
	if last != nil {
		s.Last.Time = max(s.Last.Time, last.int(2))
	}
	s.First = s.Last
	if err != nil || last == nil || last.int(0) != now.Version || s.Since >= now.Version {
		return s, err
	}
	return s, db.findFirst(&s)
}

// findFirst finds the version before the oldest step, if no step before that was dropped. Otherwise the hot values
// are known only from the next sample on.
func (db *DB) findFirst(s *Span) error {
	oldest, err := db.first("SELECT id, patch FROM ecs_history_steps WHERE version > ? ORDER BY version, id LIMIT 1", s.Since)
	if err != nil {
		return err
	}
	before, err := patch.Origin(oldest.blob(1))
	if err != nil {
		return damaged("cannot be read: %w", err)
	}
	if before.Version == s.Since {
		s.First = Point{before.Version, before.Tick, s.SinceTime}
		return nil
	}
	first, err := db.first(stepPoint+"NOT INDEXED WHERE id >= ? AND sampled >= ? ORDER BY id LIMIT 1", oldest.int(0), before.Version)
	if first != nil && first.int(0) < s.Last.Version {
		s.First = pointOf(first)
	}
	return err
}

// Ticks returns the lowest tick and the highest, which after a rewind are not the first and the last.
func (db *DB) Ticks(s Span) (Range, error) {
	ticks := Range{min(s.First.Tick, s.Last.Tick), max(s.First.Tick, s.Last.Tick)}
	for _, order := range []string{"ASC", "DESC"} {
		r, err := db.first("SELECT tick FROM ecs_history_steps INDEXED BY ecs_history_by_tick WHERE version BETWEEN ? AND ? ORDER BY tick "+order+" LIMIT 1",
			s.First.Version, s.Last.Version)
		if err != nil || r == nil {
			return ticks, err
		}
		ticks = Range{min(ticks.Min, r.int(0)), max(ticks.Max, r.int(0))}
	}
	return ticks, nil
}

// AtTick returns the version that the latest commit of a tick made. A tick that has none, such as the one at which the
// history began, stands for the first version that has it.
func (db *DB) AtTick(s Span, tick int64) (int64, error) {
	const among = "SELECT version FROM ecs_history_steps INDEXED BY ecs_history_by_tick WHERE tick = ? AND version BETWEEN ? AND ? "
	r, err := db.first(among+"AND kind = '"+Tick+"' ORDER BY id DESC LIMIT 1", tick, s.First.Version, s.Last.Version)
	if err == nil && r == nil && tick != s.First.Tick {
		r, err = db.first(among+"ORDER BY id LIMIT 1", tick, s.First.Version, s.Last.Version)
	}
	switch {
	case err != nil:
		return 0, err
	case r != nil:
		return r.int(0), nil
	case tick == s.First.Tick:
		return s.First.Version, nil
	}
	ticks, err := db.Ticks(s)
	if err != nil {
		return 0, err
	}
	older, err := db.first(among+"LIMIT 1", tick, int64(math.MinInt64), s.Since)
	if err != nil {
		return 0, err
	}
	return 0, sentinel.Errorf(ErrNotKept, "tick %d %s the history reaches the ticks from %d to %d", tick, why(older != nil), ticks.Min, ticks.Max)
}

func why(upgraded bool) string {
	if upgraded {
		return "is from before an upgrade of the world's tables, so it can only be read in ecs_history;"
	}
	return "is not kept:"
}

// AtTime returns the last version that was made by a time.
func (db *DB) AtTime(s Span, t time.Time) (int64, error) {
	r, err := db.first("SELECT version FROM ecs_history_steps WHERE time <= ? ORDER BY time DESC, id DESC LIMIT 1", t.UnixMilli())
	switch {
	case err != nil:
		return 0, err
	case t.UnixMilli() < s.First.Time:
		return 0, sentinel.Errorf(ErrNotKept, "%s UTC %s the history reaches back to %s UTC",
			FormatTime(t.UnixMilli()), why(r != nil && r.int(0) <= s.Since), FormatTime(s.First.Time))
	case r == nil:
		return s.First.Version, nil
	}
	return min(max(r.int(0), s.First.Version), s.Last.Version), nil
}

// FormatTime prints a time as ecs_history has it, which is as SQLite's own functions do.
func FormatTime(milliseconds int64) string {
	return time.UnixMilli(milliseconds).UTC().Format("2006-01-02 15:04:05.000")
}
