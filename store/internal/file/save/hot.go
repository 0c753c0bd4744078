package save

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/journal"
	"github.com/ecsql/ecsql/store/internal/state"
)

const blobSize = 56 << 10

// A hotJournal is one hot component's part of the journal: an image of the rows that are newer than its table, and then
// the rows that each later save changed.
type hotJournal struct {
	table  *state.Table
	layout string
	// stale holds every slot that the journal has had a value for. It only grows, so a failed save need not undo it.
	stale   journal.SlotSet
	changed []state.Chunk // by the save under way
	extent                // as committed
	next    extent        // as the save under way leaves it
}

type extent struct {
	blobs  int64
	weight int // in rows, with an allowance for what each record and blob costs
}

func newJournals(catalog *state.Catalog) []*hotJournal {
	journals := make([]*hotJournal, len(catalog.Tables))
	for _, t := range catalog.Tables {
		if t.Storage == schema.Hot {
			journals[t.ID] = &hotJournal{table: t, layout: journal.Layout(t)}
		}
	}
	return journals
}

func (w *Writer) eachJournal(fn func(*hotJournal)) {
	for _, j := range w.journals {
		if j != nil {
			fn(j)
		}
	}
}

func (j *hotJournal) begin() {
	j.next = j.extent
	j.changed = j.changed[:0]
}

func (j *hotJournal) commit() { j.extent = j.next }

// journalRows counts the rows of ecs_journal, before and after the transaction that is under way.
func (w *Writer) journalRows() (committed, next int64) {
	w.eachJournal(func(j *hotJournal) {
		committed += j.blobs
		next += j.next.blobs
	})
	return committed, next
}

// fold writes the journal's values, which are those of s, to the tables.
func (w *Writer) fold(s *state.Snapshot) error {
	for _, j := range w.journals {
		if j == nil {
			continue
		}
		if err := w.byID[j.table.ID].overwrite(s, j.stale.Members(s, j.table)); err != nil {
			return err
		}
		j.next = extent{}
	}
	return clearJournal(w.conn)
}

// note adds a page's change to the save under way. A new row is in the table, and needs the journal only if that would
// overwrite it with the values of the slot's last owner.
func (j *hotJournal) note(c state.Change) {
	if rows := c.Changed.Or(c.Added.And(j.stale.At(c.Page))); !rows.Empty() {
		j.changed = append(j.changed, state.Chunk{Page: c.Page, Rows: rows})
	}
}

// journal writes the noted changes, or a fresh image once they outgrow one.
func (w *Writer) journal(j *hotJournal, s *state.Snapshot) error {
	if len(j.changed) == 0 {
		return nil
	}
	weight := 8
	for _, c := range j.changed {
		j.stale.Add(c)
		weight += 2 + c.Rows.Count()
	}
	if 2*weight <= j.stale.Count && j.weight+weight <= 2*j.stale.Count {
		j.next.weight += weight
		return w.appendBlobs(j, s)
	}
	j.changed = j.stale.Chunks(j.changed[:0], s.Map(j.table))
	j.next = extent{0, j.stale.Count}
	if err := w.appendBlobs(j, s); err != nil || j.next.blobs >= j.blobs {
		return err
	}
	return w.trimJournal.Exec(j.id(j.next.blobs), j.id(j.blobs))
}

// An image takes the ids of the one before, so that SQLite overwrites it in place.
func (j *hotJournal) id(blob int64) int64 { return int64(j.table.ID+1)<<32 | blob }

func (w *Writer) appendBlobs(j *hotJournal, s *state.Snapshot) error {
	w.blob = w.blob[:0]
	for i, c := range j.changed {
		w.blob = journal.AppendRecord(w.blob, j.table, s.Map(j.table).Page(c.Page), c)
		w.tally.add(c.Rows.Count(), 0)
		if len(w.blob) < blobSize && i+1 < len(j.changed) {
			continue
		}
		id := j.id(j.next.blobs)
		if err := w.putBlob.Exec(id, j.table.Name, j.layout, journal.Checksum(id, j.table.Name, j.layout, w.blob), w.blob); err != nil {
			return err
		}
		w.tally.add(0, len(w.blob))
		j.next.blobs++
		w.blob = w.blob[:0]
	}
	return nil
}
