package history

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// The kinds of step that this package tells apart. Any other is recorded whole.
const (
	Tick    = "tick"
	Command = "command"
	Rewind  = "rewind"
	// Sample has what subsystems did to hot values since the last sample. It is only for reading.
	Sample = "sample"
	// Baseline has the hot rows that a tick was the first to change since the last sample, as they were before it.
	Baseline = "baseline"
	// Opened comes first in the first commit after the file was opened, and has no changes.
	Opened = "open"
)

// A Step is the part of a commit that has one cause.
type Step struct {
	Kind, Name string
	Actor      schema.Handle
	Argument   []byte
	Durable    bool
	FreeSlot   pages.Slot // no slot below this was free for the rest of the commit
	Patch      *patch.Patch
}

// Scope returns what a step of a kind records. What a replay can work out again is left out where it is costly.
func Scope(kind string) patch.Scope {
	if kind != Tick && kind != Command {
		return nil
	}
	return func(t *state.Table) patch.Depth {
		switch {
		case t.Storage == schema.Transient:
			return patch.Nothing
		case t.Storage == schema.Hot && kind == Tick:
			return patch.Presence
		}
		return patch.Everything
	}
}

// A Commit is the steps that led to one version.
type Commit struct {
	Version, Tick int64
	Time          int64 // in milliseconds since 1970
	Sampled       int64 // the last version up to this one that has a sample, or needs none
	Steps         []Step
}

// A Recorder holds the commits that are not saved yet.
//
// Going back through the steps would leave the hot values of the future. So the first tick to change a hot row after a
// sample records the row's baseline, and later ticks record nothing of it until the next sample. Each save thus holds
// the way back from its own hot values, whenever the process is killed.
type Recorder struct {
	sampleEvery time.Duration
	hot         []*state.Table

	// These belong to whoever has the turn to write.
	sampled   *state.Version // the last sample; nil while no tick has changed a hot value since
	sampledAt time.Time
	played    float64        // seconds of ticks since
	covered   [][]pages.Mask // by hot table and page: the rows that have a baseline
	lastTime  int64
	begun     bool
	shipping  bool

	mu        sync.Mutex
	unsaved   []Commit
	unshipped []Commit
}

// Start turns history on in a file that holds the given version, or goes on with the one that it has. Settings that are
// zero stay as the file has them. It returns nil if history is off and stays so.
func (db *DB) Start(s *state.Snapshot, layout string, wanted Settings) (*Recorder, State, error) {
	exists, err := db.Exists()
	if err != nil || !exists && wanted.Keep == 0 {
		return nil, State{}, err
	}
	now := time.Now().UnixMilli()
	st := State{Settings: Settings{MaxBytes: 1 << 30, SampleEvery: time.Second}, NextStep: 1, Since: s.Version, SinceTime: now, Layout: layout}
	if exists {
		st, err = db.State()
	} else {
		err = db.create()
	}
	if err != nil {
		return nil, State{}, err
	}
	st.Keep = cmp.Or(wanted.Keep, st.Keep)
	st.MaxBytes = cmp.Or(wanted.MaxBytes, st.MaxBytes)
	st.SampleEvery = cmp.Or(wanted.SampleEvery, st.SampleEvery)
	st.Session = rand.Int64()
	r := newRecorder(s.Catalog, st.SampleEvery)
	r.lastTime, err = db.resume(&st, s.Version, layout, now)
	if err != nil {
		return nil, State{}, err
	}
	return r, st, db.putState(st)
}

// resume sees to it that the steps end at the file's version, and returns the time of the last.
func (db *DB) resume(st *State, version int64, layout string, now int64) (lastTime int64, err error) {
	if err := db.truncate(st, version); err != nil {
		return 0, err
	}
	last, err := db.first("SELECT version, time FROM ecs_history_steps ORDER BY id DESC LIMIT 1")
	if err != nil {
		return 0, err
	}
	if last != nil {
		lastTime = last.int(1)
	}
	if st.Layout != layout || st.Since > version || last != nil && last.int(0) != version && st.Since != version {
		st.Layout = layout
		st.Since = version
		st.SinceTime = max(now, lastTime)
	}
	return max(lastTime, st.SinceTime), nil
}

func newRecorder(catalog *state.Catalog, sampleEvery time.Duration) *Recorder {
	r := &Recorder{sampleEvery: sampleEvery}
	for _, t := range catalog.Tables {
		if t.Storage == schema.Hot {
			r.hot = append(r.hot, t)
		}
	}
	r.covered = make([][]pages.Mask, len(r.hot))
	return r
}

// An Entry is a commit that has been recorded and may still fail.
type Entry struct {
	commit    Commit
	base      *state.Version
	dt        float64
	baselines [][]state.Chunk // by hot table
	arrivals  [][]state.Chunk // likewise: the rows that are new in their slots
	settled   bool            // it leaves no change of a hot value unrecorded
}

// Record notes the steps that led to a sealed draft. The caller then calls Confirm if that is published, and else Revoke.
// The seconds of a tick are dt.
func (r *Recorder) Record(base *state.Version, after *state.Snapshot, steps []Step, dt float64) (Entry, error) {
	e := Entry{base: base, dt: dt}
	c := Commit{Version: after.Version, Tick: after.Tick, Time: max(time.Now().UnixMilli(), r.lastTime), Sampled: after.Version}
	empty := patch.Patch{Form: patch.ForwardOnly, Before: base.Counters, After: after.Counters}
	if !r.begun {
		c.Steps = append(c.Steps, Step{Kind: Opened, Patch: &empty})
	}
	ticked := steps[len(steps)-1].Kind == Tick
	baseline := empty
	baseline.Tables = r.findBaselines(&e, after, ticked)
	if len(baseline.Tables) > 0 {
		c.Steps = append(c.Steps, Step{Kind: Baseline, Patch: &baseline})
	}
	c.Steps = append(c.Steps, steps...)

	from := r.sampled
	if from == nil && len(baseline.Tables) > 0 {
		from = base
	}
	e.settled = from == nil || r.due(ticked, dt)
	if !e.settled {
		c.Sampled = from.Version
	} else if from != nil {
		sample, err := SampleOf(&from.Snapshot, after)
		if err != nil {
			return Entry{}, err
		}
		c.Steps = append(c.Steps, Step{Kind: Sample, Patch: sample})
	}
	e.commit = c
	r.lastTime = c.Time
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = append(r.unsaved, c)
	return e, nil
}

// LoadedBaseline returns the baseline of the entities that earlier steps of a commit have loaded, or nil. Their hot rows
// are in no step, and are new to the commit's own baseline, yet its subsystems may change them.
func LoadedBaseline(s *state.Snapshot, earlier []*patch.Patch) *patch.Patch {
	var members []state.Member
	for _, p := range earlier {
		for _, e := range p.Entities {
			if slot, loaded := s.Slot(e.Handle); loaded && e.Before.Status > patch.Loaded {
				members = append(members, state.Member{Handle: e.Handle, Slot: slot})
			}
		}
	}
	members = slices.Compact(state.ByHandle(members))
	baseline := &patch.Patch{Form: patch.ForwardOnly}
	for _, t := range s.Catalog.Tables {
		if t.Storage != schema.Hot || len(members) == 0 {
			continue
		}
		if rows := patch.Rows(s, t, members); len(rows.Rows) > 0 {
			baseline.Tables = append(baseline.Tables, rows)
		}
	}
	if len(baseline.Tables) == 0 {
		return nil
	}
	return baseline
}

// SampleOf returns the changes to hot values between two versions.
func SampleOf(before, after *state.Snapshot) (*patch.Patch, error) {
	p, err := patch.Diff(before, after, func(t *state.Table) patch.Depth {
		if t.Storage == schema.Hot {
			return patch.Values
		}
		return patch.Nothing
	})
	if err != nil {
		return nil, err
	}
	return &patch.Patch{Form: patch.Partial, Before: p.Before, After: p.After, Tables: p.Tables}, nil
}

// due goes by the game's time while it ticks, so that a fast run has the samples of a slow one.
func (r *Recorder) due(ticked bool, dt float64) bool {
	if ticked {
		const rounding = 1 - 1e-9 // Sixty sixtieths add up to a little less than one.
		return r.played+dt >= r.sampleEvery.Seconds()*rounding
	}
	return time.Since(r.sampledAt) >= r.sampleEvery
}

func (r *Recorder) findBaselines(e *Entry, after *state.Snapshot, ticked bool) (tables []patch.Table) {
	before := &e.base.Snapshot
	e.baselines = make([][]state.Chunk, len(r.hot))
	e.arrivals = make([][]state.Chunk, len(r.hot))
	for i, t := range r.hot {
		var members []state.Member
		old, current := before.Map(t), after.Map(t)
		for index := range pages.Diff(old, current) {
			a, b := old.Page(index), current.Page(index)
			both := a.Present().And(b.Present()).And(state.Stayed(before, after, index))
			if arrived := b.Present().Minus(both); !arrived.Empty() {
				e.arrivals[i] = append(e.arrivals[i], state.Chunk{Page: index, Rows: arrived})
			}
			if !ticked {
				continue
			}
			if changed := current.Layout.Differ(a, b, both.Minus(r.coveredAt(i, index))); !changed.Empty() {
				e.baselines[i] = append(e.baselines[i], state.Chunk{Page: index, Rows: changed})
				members = before.Members(members, index, changed)
			}
		}
		if len(members) > 0 {
			tables = append(tables, patch.Rows(before, t, members))
		}
	}
	return tables
}

func (r *Recorder) coveredAt(table, index int) pages.Mask {
	if index < len(r.covered[table]) {
		return r.covered[table][index]
	}
	return pages.Mask{}
}

// Confirm follows the publishing of what was recorded last. The caller still holds the entry's base.
func (r *Recorder) Confirm(e Entry) {
	r.begun = true
	if r.shipping {
		r.mu.Lock()
		r.unshipped = append(r.unshipped, e.commit)
		r.mu.Unlock()
	}
	if e.settled {
		r.forgetSample()
		return
	}
	if r.sampled == nil {
		e.base.Hold()
		r.sampled = e.base
		r.sampledAt = time.Now()
	}
	r.played += e.dt
	for i := range r.hot {
		for _, c := range e.arrivals[i] {
			r.setCovered(i, c.Page, r.coveredAt(i, c.Page).Minus(c.Rows))
		}
		for _, c := range e.baselines[i] {
			r.setCovered(i, c.Page, r.coveredAt(i, c.Page).Or(c.Rows))
		}
	}
}

func (r *Recorder) setCovered(table, index int, rows pages.Mask) {
	if missing := index + 1 - len(r.covered[table]); missing > 0 {
		r.covered[table] = append(r.covered[table], make([]pages.Mask, missing)...)
	}
	r.covered[table][index] = rows
}

func (r *Recorder) forgetSample() {
	if r.sampled == nil {
		return
	}
	r.sampled.Release()
	r.sampled = nil
	r.played = 0
	for _, masks := range r.covered {
		clear(masks)
	}
}

// Revoke forgets what was recorded last.
func (r *Recorder) Revoke() { r.revoke(1) }

func (r *Recorder) revoke(commits int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = slices.Delete(r.unsaved, len(r.unsaved)-commits, len(r.unsaved))
}

// Pending returns the function that writes the commits after one version and up to another, or nil if there are none.
// It may be run more than once, and on any copy of the file.
func (r *Recorder) Pending(before, after *state.Snapshot) func(*sqlite.Conn) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	commits := slices.Clone(r.unsaved[countUpTo(r.unsaved, before.Version):countUpTo(r.unsaved, after.Version)])
	if len(commits) == 0 {
		return nil
	}
	return func(conn *sqlite.Conn) error {
		return Use(conn, func(db *DB) error { return db.append(commits) })
	}
}

// Saved forgets the commits up to a version.
func (r *Recorder) Saved(after *state.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = slices.Delete(r.unsaved, 0, countUpTo(r.unsaved, after.Version))
}

// countUpTo returns how many commits are no later than a version.
func countUpTo(commits []Commit, version int64) int {
	n, _ := slices.BinarySearchFunc(commits, version+1, func(c Commit, version int64) int { return cmp.Compare(c.Version, version) })
	return n
}
