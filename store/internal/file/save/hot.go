package save

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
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
	j.changed, j.next = j.stale.Chunks(j.changed[:0], s.Map(j.table)), extent{0, j.stale.Count}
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
		w.tally.Rows += int64(c.Rows.Count())
		if len(w.blob) < blobSize && i+1 < len(j.changed) {
			continue
		}
		id := j.id(j.next.blobs)
		if err := w.putBlob.Exec(id, j.table.Name, j.layout, journal.Checksum(id, j.table.Name, j.layout, w.blob), w.blob); err != nil {
			return err
		}
		w.tally.Bytes, j.next.blobs, w.blob = w.tally.Bytes+int64(len(w.blob)), j.next.blobs+1, w.blob[:0]
	}
	return nil
}

// guard adds the triggers that keep other programs from edits that the journal would overwrite or misplace.
func (w *Writer) guard() error {
	const refuse = ` BEGIN SELECT RAISE(ABORT, 'the world is running or was not closed, and newer values of its hot components ` +
		`are in ecs_journal; close it, or open it once with ecsql, before this edit'); END`
	events := []string{
		"UPDATE OF handle, slot ON entity",
		"INSERT ON entity WHEN NEW.handle BETWEEN 1 AND (SELECT next_handle - 1 FROM ecs_state)", // which may replace a slot
	}
	for _, t := range w.tables {
		if t.hot != nil {
			events = append(events, "INSERT ON "+sqltext.Quote(t.table.Name), "UPDATE ON "+sqltext.Quote(t.table.Name))
		}
	}
	for i, event := range events {
		if _, err := w.conn.Exec(fmt.Sprintf(`CREATE TRIGGER IF NOT EXISTS "%s%d" BEFORE %s%s`, format.GuardPrefix, i, event, refuse)); err != nil {
			return err
		}
	}
	return nil
}

// clearJournal empties the journal, whose values must be in the tables by now, and drops the triggers.
func (w *Writer) clearJournal() error {
	var triggers []string
	err := w.conn.Select(&triggers, "SELECT name FROM sqlite_schema WHERE type = 'trigger'")
	for i := 0; i < len(triggers) && err == nil; i++ {
		_, err = w.conn.Exec("DROP TRIGGER " + sqltext.Quote(triggers[i]))
	}
	if err == nil {
		_, err = w.conn.Exec("DELETE FROM ecs_journal")
	}
	return err
}
