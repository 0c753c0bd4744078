package history

import (
	"encoding/binary"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/patch"
)

// The index finds the steps that changed an entity. An index of SQLite's would have each save rewrite a page for each
// entity, so this one is log-structured: a save adds a sorted run, and small runs are merged into larger ones.
// A lookup reads one chunk of each run.
const (
	chunkBytes  = 1024
	mergeRatio  = 3       // a run is merged with the newer ones once they have this many times its postings
	maxPostings = 1 << 20 // of a merged run, which bounds the time that a merge adds to a save
)

// A posting says that a step changed an entity.
type posting struct {
	handle schema.Handle
	step   int64
}

// A run is the postings of the steps from first to last, by handle and step.
type run struct{ first, last, postings, bytes int64 }

func postingsOf(p *patch.Patch, step int64) []posting {
	handles := p.Handles()
	postings := make([]posting, len(handles))
	for i, h := range handles {
		postings[i] = posting{h, step}
	}
	return postings
}

// mergeAll merges sorted lists, of which each has earlier steps than the next.
func mergeAll(lists [][]posting) []posting {
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	older, newer := mergeAll(lists[:len(lists)/2]), mergeAll(lists[len(lists)/2:])
	merged := make([]posting, 0, len(older)+len(newer))
	for len(older) > 0 && len(newer) > 0 {
		if older[0].handle <= newer[0].handle {
			merged = append(merged, older[0])
			older = older[1:]
		} else {
			merged = append(merged, newer[0])
			newer = newer[1:]
		}
	}
	return append(append(merged, older...), newer...)
}

// runs returns all of them, oldest first.
func (db *DB) runs() (runs []run, err error) {
	err = db.each("SELECT first, last, postings, bytes FROM ecs_history_runs ORDER BY first", func(r row) error {
		runs = append(runs, run{r.int(0), r.int(1), r.int(2), r.int(3)})
		return nil
	})
	return runs, err
}

// index adds the postings of the steps from first on.
func (db *DB) index(st *State, first int64, postings []posting) error {
	if len(postings) == 0 {
		return nil
	}
	runs, err := db.runs()
	if err != nil {
		return err
	}
	// A run goes only when all its steps have, so it must be small beside the whole history.
	runs = toMerge(runs, int64(len(postings)), min(maxPostings, st.MaxBytes/64))
	if len(runs) > 0 {
		lists := make([][]posting, len(runs), len(runs)+1)
		for i, r := range runs {
			lists[i], err = db.readRun(r)
			if err != nil {
				return err
			}
			st.Bytes -= r.bytes
		}
		if err := db.dropRuns(runs); err != nil {
			return err
		}
		first = runs[0].first
		postings = mergeAll(append(lists, postings))
	}
	bytes, err := db.writeRun(run{first: first, last: st.NextStep - 1}, postings)
	st.Bytes += bytes
	return err
}

// toMerge returns the newest runs, as many as should become one with some new postings.
func toMerge(runs []run, postings, limit int64) []run {
	from := len(runs)
	for i := len(runs) - 1; i >= 0 && postings+runs[i].postings <= limit; i-- {
		if runs[i].postings*mergeRatio <= postings {
			from = i
		}
		postings += runs[i].postings
	}
	return runs[from:]
}

// dropRuns drops neighbouring runs.
func (db *DB) dropRuns(runs []run) error {
	from, to := runs[0].first, runs[len(runs)-1].first
	if err := db.exec("DELETE FROM ecs_history_postings WHERE run BETWEEN ? AND ?", from, to); err != nil {
		return err
	}
	return db.exec("DELETE FROM ecs_history_runs WHERE first BETWEEN ? AND ?", from, to)
}

// writeRun cuts postings into chunks, each under the last of its handles, and returns the bytes that they take.
func (db *DB) writeRun(r run, postings []posting) (int64, error) {
	const perRow = 32
	r.postings = int64(len(postings))
	r.bytes = perRow
	var chunk []byte
	var previous schema.Handle
	for len(postings) > 0 {
		h, n := postings[0].handle, 1
		for n < len(postings) && postings[n].handle == h {
			n++
		}
		chunk = appendEntity(chunk, h-previous, r.first, postings[:n])
		previous, postings = h, postings[n:]
		if len(chunk) < chunkBytes && len(postings) > 0 {
			continue
		}
		if err := db.exec("INSERT INTO ecs_history_postings VALUES (?, ?, ?)", r.first, int64(h), chunk); err != nil {
			return 0, err
		}
		r.bytes += int64(len(chunk))*9/8 + perRow
		previous, chunk = 0, chunk[:0]
	}
	return r.bytes, db.exec("INSERT INTO ecs_history_runs VALUES (?, ?, ?, ?)", r.first, r.last, r.postings, r.bytes)
}

// appendEntity writes the distance from the handle before, and that of each step from the one before, doubled, and odd
// for the last.
func appendEntity(chunk []byte, distance schema.Handle, step int64, postings []posting) []byte {
	chunk = binary.AppendUvarint(chunk, uint64(distance))
	for i, p := range postings {
		n := uint64(p.step-step) * 2
		if i == len(postings)-1 {
			n++
		}
		chunk = binary.AppendUvarint(chunk, n)
		step = p.step
	}
	return chunk
}

// readChunk appends the postings of a chunk: all, or those of one entity.
func readChunk(postings []posting, chunk []byte, first int64, only schema.Handle) ([]posting, error) {
	var p posting
	for starts := true; len(chunk) > 0 && (only == 0 || p.handle <= only); {
		n, length := binary.Uvarint(chunk)
		if length <= 0 {
			return nil, damaged("has an index that cannot be read")
		}
		chunk = chunk[length:]
		if starts {
			p = posting{p.handle + schema.Handle(n), first}
			starts = false
			continue
		}
		p.step += int64(n / 2)
		starts = n%2 == 1
		if only == 0 || p.handle == only {
			postings = append(postings, p)
		}
	}
	return postings, nil
}

func (db *DB) readRun(r run) ([]posting, error) {
	postings := make([]posting, 0, min(max(r.postings, 0), maxPostings))
	err := db.each("SELECT data FROM ecs_history_postings WHERE run = ? ORDER BY handle", func(chunk row) (err error) {
		postings, err = readChunk(postings, chunk.blob(0), r.first, 0)
		return err
	}, r.first)
	return postings, err
}

// stepsOf returns, in order, the ids within a range of the steps that changed an entity. Some may have been dropped.
func (db *DB) stepsOf(h schema.Handle, within Range) (ids []int64, err error) {
	runs, err := db.runs()
	if err != nil {
		return nil, err
	}
	var postings []posting
	for _, r := range runs {
		if r.last < within.Min || r.first > within.Max {
			continue
		}
		chunk, err := db.first("SELECT data FROM ecs_history_postings WHERE run = ? AND handle >= ? ORDER BY handle LIMIT 1", r.first, int64(h))
		if err == nil && chunk != nil {
			postings, err = readChunk(postings, chunk.blob(0), r.first, h)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, p := range postings {
		if within.has(p.step) {
			ids = append(ids, p.step)
		}
	}
	slices.Sort(ids)
	return ids, nil
}
