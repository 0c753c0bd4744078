package format

import (
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/store/internal/state"
)

// LedgerTable holds the ledger of a world that has been a zone.
const LedgerTable = "ecs_zone"

const createLedger = "CREATE TABLE IF NOT EXISTS " + LedgerTable + " (key TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT"

// WriteLedger takes a file's ledger from that of one snapshot to that of another.
func WriteLedger(conn *sqlite.Conn, before, after *state.Snapshot) error {
	changes := state.LedgerChanges(before, after)
	if len(changes) > 0 && !before.HasLedger() {
		if _, err := conn.Exec(createLedger); err != nil {
			return err
		}
		if err := SetFeature(conn, Zone, true); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if err := writeLedgerEntry(conn, c.Key, c.After); err != nil {
			return err
		}
	}
	return nil
}

func writeLedgerEntry(conn *sqlite.Conn, key, value string) (err error) {
	if value == "" {
		_, err = conn.Exec("DELETE FROM "+LedgerTable+" WHERE key = ?", key)
	} else {
		_, err = conn.Exec("REPLACE INTO "+LedgerTable+" VALUES (?, ?)", key, []byte(value))
	}
	return err
}

// ReplaceLedger gives a file the ledger of a snapshot, whatever it has.
func ReplaceLedger(conn *sqlite.Conn, s *state.Snapshot) error {
	if _, err := conn.Exec("DROP TABLE IF EXISTS " + LedgerTable); err != nil {
		return err
	}
	return WriteLedger(conn, &state.Snapshot{}, s)
}

// LeaveTerm marks a zone's file as changed outside its stream, as a commit there does. It does nothing to another file.
func LeaveTerm(conn *sqlite.Conn) error {
	words, err := Features(conn)
	if err != nil || !slices.Contains(words, Zone) {
		return err
	}
	return writeLedgerEntry(conn, zone.TermKey, "")
}
