package history

import (
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/patch"
)

// Pieces cuts a sample into steps, since reading one entity's history decodes each step that has it.
func Pieces(sample *patch.Patch) []*patch.Patch { return sample.Split(4096) }

// append adds commits, and drops the oldest that no longer fit.
func (db *DB) append(commits []Commit) error {
	st, err := db.State()
	if err != nil {
		return err
	}
	w := stepWriter{db: db, state: &st}
	first := st.NextStep
	for i := range commits {
		if err := w.commit(&commits[i]); err != nil {
			return err
		}
	}
	if err := db.index(&st, first, mergeAll(w.postings)); err != nil {
		return err
	}
	if err := db.trim(&st, commits[len(commits)-1].Time); err != nil {
		return err
	}
	return db.putState(st)
}

type stepWriter struct {
	db       *DB
	state    *State
	postings [][]posting // of each step
	buf      []byte
}

func (w *stepWriter) commit(c *Commit) error {
	for _, s := range c.Steps {
		pieces := []*patch.Patch{s.Patch}
		if s.Kind == Sample {
			pieces = Pieces(s.Patch)
		}
		for _, s.Patch = range pieces {
			if err := w.step(c, s); err != nil {
				return err
			}
		}
		if s.Durable {
			w.state.Durable = c.Version
		}
	}
	return nil
}

func (w *stepWriter) step(c *Commit, s Step) error {
	st := w.state
	w.buf = new(patch.Encoder).Append(w.buf[:0], s.Patch)
	length := len(w.buf) + len(s.Argument) + len(s.Name)
	if length > sqlite.MaxLength-pageSize { // The save must not fail for it, so the way back ends here.
		st.Since = c.Version
		st.SinceTime = c.Time
		return nil
	}
	bytes := footprint(length)
	err := w.db.exec("INSERT INTO ecs_history_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", st.NextStep, c.Version, c.Tick, c.Time,
		c.Sampled, bytes, s.Kind, s.Name, int64(s.Actor), int64(s.FreeSlot), s.Argument, w.buf)
	if s.Kind != Baseline {
		w.postings = append(w.postings, postingsOf(s.Patch, st.NextStep))
	}
	st.NextStep++
	st.Bytes += bytes
	return err
}

const pageSize = 16 << 10

// footprint estimates what a step takes in the file: whole pages for most of a long one, a share of a page that holds
// only whole rows for the rest, and its entries in the indexes.
func footprint(length int) int64 {
	const columns, indexes = 48, 56
	length += columns
	rest := length%pageSize + 1
	return int64(length/pageSize*pageSize + pageSize/(pageSize/rest) + indexes)
}

// trim drops whole commits, oldest first, until the rest is young and small enough.
func (db *DB) trim(st *State, now int64) error {
	runs, err := db.runs()
	if err != nil {
		return err
	}
	oldest := now - st.Keep.Milliseconds()
	var lastID, lastVersion int64
	droppedRuns := 0
	err = db.each("SELECT id, version, time, bytes FROM ecs_history_steps ORDER BY id", func(r row) error {
		if r.int(1) != lastVersion && r.int(2) >= oldest && st.Bytes <= st.MaxBytes {
			return errEnough
		}
		lastID, lastVersion = r.int(0), r.int(1)
		st.Bytes -= r.int(3)
		for ; droppedRuns < len(runs) && runs[droppedRuns].last <= lastID; droppedRuns++ {
			st.Bytes -= runs[droppedRuns].bytes
		}
		return nil
	})
	if err != nil || lastID == 0 {
		return err
	}
	if droppedRuns > 0 {
		if err := db.dropRuns(runs[:droppedRuns]); err != nil {
			return err
		}
	}
	return db.exec("DELETE FROM ecs_history_steps WHERE id <= ?", lastID)
}

// truncate drops the steps after a version, which a copy of a running game's file may have. Their ids are not used
// again, so the index may go on naming them.
func (db *DB) truncate(st *State, version int64) error {
	r, err := db.first("SELECT total(bytes), count(*) FROM ecs_history_steps WHERE version > ?", version)
	if err != nil || r.int(1) == 0 {
		return err
	}
	bytes, _ := r[0].(float64)
	st.Bytes -= int64(bytes)
	st.Durable = min(st.Durable, version)
	return db.exec("DELETE FROM ecs_history_steps WHERE version > ?", version)
}
