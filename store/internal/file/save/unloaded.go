package save

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An entity that is unloaded leaves the pages and becomes a record, and one that is loaded does the reverse. So a save
// erases the old records, then saves the pages' changes, and then writes the new records. A record's hot values go
// straight to their tables, since the journal knows only slots.

func (all *tables) eraseRecords(changes []state.RecordChange) error {
	for _, c := range changes {
		if c.Before == nil {
			continue
		}
		all.entities.addErase(c.Handle)
		for _, part := range c.Before.Parts {
			all.byID[part.Table.ID].addErase(c.Handle)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return all.flush()
}

func (all *tables) writeRecords(changes []state.RecordChange) error {
	written := false
	for _, c := range changes {
		if c.After != nil {
			all.addRecord(c.After)
			written = true
		}
	}
	if !written {
		return nil
	}
	return all.finishRecords()
}

// writeAllRecords writes the unloaded entities of s to a database that has none.
func (all *tables) writeAllRecords(s *state.Snapshot) error {
	written := false
	err := s.EachRecord(func(r *state.Record) error {
		all.addRecord(r)
		written = true
		return nil
	})
	if err != nil || !written {
		return err
	}
	return all.finishRecords()
}

func (all *tables) addRecord(r *state.Record) {
	slot := int64(format.SlotAlong)
	if r.Alone {
		slot = format.SlotAlone
	}
	all.entities.add(r.Handle, slot, r.Template)
	for _, part := range r.Parts {
		all.byID[part.Table.ID].add(r.Handle, part.Rows)
	}
}

// finishRecords marks a file that gets its first, so that a release which would load them all refuses it.
func (all *tables) finishRecords() error {
	if err := all.flush(); err != nil {
		return err
	}
	features, err := format.Features(all.conn)
	if err != nil || slices.Contains(features, format.Unloaded) {
		return err
	}
	if _, err := all.conn.Exec(format.LoadedIndexSQL); err != nil {
		return err
	}
	return format.SetFeature(all.conn, format.Unloaded, true)
}
