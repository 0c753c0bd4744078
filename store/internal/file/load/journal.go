package load

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/journal"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

const selectJournal = "SELECT id, component, layout, checksum, data FROM ecs_journal"

func (l *loader) replayJournal() error {
	if err := l.tables.Check(screen.Journal); err != nil {
		return err
	}
	var count int64
	stale := map[*state.Table]*journal.SlotSet{}
	err := l.conn.Scan(selectJournal+" ORDER BY id", l.budget.paying("ecs_journal", func(row []driver.Value) error {
		count++
		if err := l.replayRow(row, stale); err != nil {
			return l.broken("row %v of its hot journal: %w", row[0], err)
		}
		return nil
	}))
	if err == nil && count != l.JournalRows {
		return l.broken("its hot journal has %d rows, and should have %d", count, l.JournalRows)
	}
	for t, set := range stale {
		l.Rewrite[t] = set.Members(&l.draft.Snapshot, t)
	}
	return err
}

func (l *loader) replayRow(row []driver.Value, stale map[*state.Table]*journal.SlotSet) error {
	id, _ := row[0].(int64)
	component, _ := row[1].(string)
	layout, _ := row[2].(string)
	data, _ := row[4].([]byte)
	if row[3] != journal.Checksum(id, component, layout, data) {
		return errors.New("the checksum does not match")
	}
	t, err := l.draft.Catalog.Table(component)
	if err != nil {
		return err
	}
	if t.Storage != schema.Hot || layout != journal.Layout(t) {
		return fmt.Errorf("it holds %s as %.200q, which is not how that is declared", t.Name, layout)
	}
	if stale[t] == nil {
		stale[t] = &journal.SlotSet{}
	}
	return journal.Replay(l.draft, t, data, stale[t].Add)
}
