package save

import (
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/state"
)

func needsRepair(s *state.Snapshot, found *load.Found) bool {
	return found.JournalRows > 0 || len(found.Unplaced)+len(found.Rewrite) > 0 || !format.SameJSON(found.Declared, s.Schema)
}

// repair makes a database exactly s, which was loaded from it. After a crash that includes folding in the journal.
func (all *tables) repair(s *state.Snapshot, found *load.Found) error {
	if err := all.entities.write(s, found.Unplaced); err != nil {
		return err
	}
	for _, w := range all.components {
		members := found.Rewrite[w.table]
		if w.table.Multiple {
			if err := w.erase(members); err != nil {
				return err
			}
		}
		if err := w.write(s, members); err != nil {
			return err
		}
	}
	if !format.SameJSON(found.Declared, s.Schema) {
		if err := format.WriteDeclarations(all.conn, s.Schema); err != nil {
			return err
		}
	}
	return clearJournal(all.conn)
}
