package store

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/patch"
)

// A Record is one change in a world's past: a row of ecs_history.
type Record struct {
	Edit
	Version, Tick int64
	Time          time.Time
	Cause         Cause
}

// EntityHistory reads what happened to an entity up to a tick, or up to now if that is negative, newest first. It goes
// through the kept ticks, which have every value, and then the file's history. An error comes last.
func (w *World) EntityHistory(ctx context.Context, h Handle, untilTick int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := recordReader{handle: h, query: history.Query{Handle: h, Version: history.Any, Tick: history.Any, Time: history.Any, Descending: true}}
		r.yield = func(record Record) bool { return yield(record, nil) }
		if untilTick >= 0 {
			r.query.Tick.Max = untilTick
		}
		if err := r.read(ctx, w); err != nil {
			yield(Record{}, err)
		}
	}
}

type recordReader struct {
	handle Handle
	query  history.Query
	yield  func(Record) bool
	done   bool
}

func (r *recordReader) read(ctx context.Context, w *World) error {
	if w.closed.Load() {
		return ErrClosed
	}
	if r.handle < 1 {
		return nil
	}
	newest := w.image.World.Latest()
	r.query.Version.Max = newest.Version
	newest.Release()
	if err := r.readKept(ctx, w.kept); err != nil || r.done || !w.hasHistory() {
		return err
	}
	for s, err := range w.historyFile().Steps(ctx, r.query) {
		if err != nil {
			return err
		}
		r.emit(recordsOf(s.Patch, causeOf(s.Step), time.UnixMilli(s.Time)))
		if r.done {
			break
		}
	}
	return nil
}

func recordsOf(p *patch.Patch, cause Cause, at time.Time) (records []Record) {
	for e := range p.Edits() {
		records = append(records, Record{editOf(e), p.After.Version, p.After.Tick, at, cause})
	}
	return records
}

// emit hands on records that are in the order in which they happened, from the last.
func (r *recordReader) emit(records []Record) {
	for _, record := range slices.Backward(records) {
		if !r.done && record.Tick <= r.query.Tick.Max {
			r.done = !r.yield(record)
		}
	}
}

func (r *recordReader) readKept(ctx context.Context, kept *keptTicks) error {
	ticks, since := kept.hold()
	if len(ticks) == 0 {
		return nil
	}
	defer func() {
		for _, t := range ticks {
			t.version.Release()
		}
	}()
	r.query.Version.Max = ticks[0].version.Version
	r.emit(r.ofSteps(since))
	for i := len(ticks) - 1; i > 0 && !r.done; i-- {
		if ticks[i-1].version.Tick > r.query.Tick.Max {
			continue
		}
		net, err := patch.DiffOf(&ticks[i-1].version.Snapshot, &ticks[i].version.Snapshot, []Handle{r.handle}, nil)
		if err != nil {
			return err
		}
		r.emit(withTheRest(r.ofSteps(ticks[i].steps), recordsOf(net, Cause{Kind: ByTick}, ticks[i].time)))
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *recordReader) ofSteps(steps []notedStep) (records []Record) {
	for _, s := range steps {
		records = append(records, recordsOf(s.patch.Only([]Handle{r.handle}), s.cause, s.time)...)
	}
	return records
}

// withTheRest adds to the records of a tick's steps what they leave unexplained of its net changes.
func withTheRest(records, net []Record) []Record {
	type place struct {
		component, field string
		instance         int
	}
	last := map[place]Record{}
	for _, r := range records {
		last[place{r.Component, r.Field, r.Instance}] = r
	}
	gone := func(r Record) bool { return r.Kind == Removed || r.Kind == Despawned }
	for _, r := range net {
		earlier, found := last[place{r.Component, r.Field, r.Instance}]
		if found && gone(earlier) == gone(r) && reflect.DeepEqual(earlier.After, r.After) {
			continue
		}
		if found {
			r.Before = earlier.After
		}
		if found && !gone(earlier) && !gone(r) {
			r.Kind = Changed
		}
		records = append(records, r)
	}
	return records
}
