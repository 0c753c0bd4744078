package load

import (
	"database/sql/driver"

	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// readLedger comes before the entities, since it says which of their handles move the next one.
func (l *loader) readLedger() error {
	if !l.tables.Has(format.LedgerTable) {
		return nil
	}
	if err := l.tables.Check(screen.Ledger); err != nil {
		return err
	}
	return l.conn.Scan("SELECT key, value FROM "+format.LedgerTable, l.budget.paying(format.LedgerTable, func(row []driver.Value) error {
		key, _ := row[0].(string)
		value, isBlob := row[1].([]byte)
		if !isBlob {
			return l.broken("the entry %.60q of %s is not a blob", key, format.LedgerTable)
		}
		l.draft.SetLedgerEntry(key, string(value))
		return nil
	}))
}
