package history

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/patch"
)

// A File runs a function in a short transaction that reads a world's file.
type File func(func(*sqlite.Conn) error) error

// Use is [Use] in a transaction of the file.
func (f File) Use(fn func(*DB) error) error {
	return f(func(conn *sqlite.Conn) error { return Use(conn, fn) })
}

// A Range is the numbers from Min to Max.
type Range struct{ Min, Max int64 }

// Any is the range of all numbers.
var Any = Range{math.MinInt64, math.MaxInt64}

func (r Range) has(n int64) bool { return r.Min <= n && n <= r.Max }

// And returns the numbers in both ranges.
func (r Range) And(o Range) Range { return Range{max(r.Min, o.Min), min(r.Max, o.Max)} }

// A Query picks steps.
type Query struct {
	Handle              schema.Handle // those that changed this entity, narrowed to it; 0 for all
	Version, Tick, Time Range
	Descending          bool
}

// Versions returns the query for the steps of the commits after one version, and up to another.
func Versions(after, upTo int64) Query {
	return Query{Version: Range{after + 1, upTo}, Tick: Any, Time: Any}
}

// A Saved is a step as the file has it.
type Saved struct {
	Step
	ID                           int64
	Version, Tick, Time, Sampled int64

	data []byte // of its patch, until that is decoded
}

// Steps reads the steps that a query picks. It holds no transaction while the loop's body runs, so the oldest may be
// dropped meanwhile. An error comes last.
func (f File) Steps(ctx context.Context, q Query) iter.Seq2[Saved, error] {
	return func(yield func(Saved, error) bool) {
		s := scan{Query: q, batch: 8}
		for !s.done {
			steps, err := s.read(ctx, f)
			for i := 0; i < len(steps) && err == nil; i++ {
				err = steps[i].decode(q.Handle)
				if err == nil && !yield(steps[i], nil) {
					return
				}
			}
			if err != nil {
				yield(Saved{}, err)
				return
			}
		}
	}
}

// Steps is [File.Steps] within one transaction.
func (db *DB) Steps(ctx context.Context, q Query) iter.Seq2[Saved, error] {
	return File(func(fn func(*sqlite.Conn) error) error { return fn(db.conn) }).Steps(ctx, q)
}

func (s *Saved) decode(only schema.Handle) (err error) {
	s.Patch, err = new(patch.Decoder).Decode(s.data)
	if err != nil {
		return damaged("cannot be read at version %d: %w", s.Version, err)
	}
	s.data = nil
	if only != 0 {
		s.Patch = s.Patch.Only([]schema.Handle{only})
	}
	return nil
}

// A scan reads steps in batches, which start small for a reader that wants few.
type scan struct {
	Query
	started, done bool
	within        Range   // the ids that are left
	ids           []int64 // likewise, if it is for one entity
	batch         int

	steps []Saved
	bytes int
}

const (
	maxBatch      = 1024
	maxBatchBytes = 4 << 20
	stepColumns   = "SELECT id, version, tick, time, sampled, kind, name, actor, slot, argument, patch FROM ecs_history_steps NOT INDEXED "
	stepFilter    = " AND version BETWEEN ? AND ? AND tick BETWEEN ? AND ? AND time BETWEEN ? AND ?"
)

func (s *scan) read(ctx context.Context, f File) ([]Saved, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.steps, s.bytes = nil, 0
	s.batch = min(4*s.batch, maxBatch)
	err := f.Use(func(db *DB) error {
		if !s.started {
			s.started = true
			if err := s.start(db); err != nil {
				return err
			}
		}
		if s.Handle != 0 {
			return s.readListed(db)
		}
		return s.readRange(db)
	})
	return s.steps, err
}

// start finds the ids to read. Versions and times only ever rise with them, and ticks do but for rewinds.
func (s *scan) start(db *DB) (err error) {
	s.within = Any
	for _, by := range []struct {
		Range
		sql string
	}{
		{s.Version, bounds("version")},
		{s.Time, bounds("time")},
		{s.Tick, "SELECT min(id), max(id) FROM ecs_history_steps WHERE tick BETWEEN ?1 AND ?2"},
	} {
		if by.Range == Any || s.Handle != 0 && by.Min <= 0 { // For one entity, a limit above seldom saves what it costs.
			continue
		}
		r, err := db.first(by.sql, by.Min, by.Max)
		if err != nil {
			return err
		}
		s.within = s.within.And(Range{max(r.int(0), 1), r.int(1)})
		if r[0] == nil {
			s.within.Max = 0
		}
	}
	if s.Handle != 0 {
		s.ids, err = db.stepsOf(s.Handle, s.within)
	}
	if s.Descending {
		slices.Reverse(s.ids)
	}
	return err
}

func bounds(column string) string {
	const from = "(SELECT id FROM ecs_history_steps WHERE "
	return "SELECT " + from + column + " >= ?1 ORDER BY " + column + ", id LIMIT 1), " +
		from + column + " <= ?2 ORDER BY " + column + " DESC, id DESC LIMIT 1)"
}

func (s *scan) full() bool { return len(s.steps) >= s.batch || s.bytes >= maxBatchBytes }

func (s *scan) add(r row) error {
	step := Saved{ID: r.int(0), Version: r.int(1), Tick: r.int(2), Time: r.int(3), Sampled: r.int(4), data: r.blob(10)}
	step.Step = Step{Kind: r.text(5), Name: r.text(6), Actor: schema.Handle(r.int(7)), FreeSlot: pages.Slot(r.int(8)), Argument: r.blob(9)}
	s.steps = append(s.steps, step)
	s.bytes += len(step.data) + len(step.Argument)
	if s.full() {
		return errEnough
	}
	return nil
}

func (s *scan) query(db *DB, sql string, ids Range) error {
	return db.each(sql, s.add, ids.Min, ids.Max, s.Version.Min, s.Version.Max, s.Tick.Min, s.Tick.Max, s.Time.Min, s.Time.Max)
}

const stepsInOrder = stepColumns + "WHERE id BETWEEN ? AND ?" + stepFilter + " ORDER BY id"

func (s *scan) readListed(db *DB) error {
	for ; len(s.ids) > 0 && !s.full(); s.ids = s.ids[1:] {
		if err := s.query(db, stepsInOrder, Range{s.ids[0], s.ids[0]}); err != nil {
			return err
		}
	}
	s.done = len(s.ids) == 0
	return nil
}

func (s *scan) readRange(db *DB) error {
	sql := stepsInOrder
	if s.Descending {
		sql += " DESC"
	}
	err := s.query(db, sql, s.within)
	s.done = !s.full()
	switch {
	case s.done:
	case s.Descending:
		s.within.Max = s.steps[len(s.steps)-1].ID - 1
	default:
		s.within.Min = s.steps[len(s.steps)-1].ID + 1
	}
	return err
}
