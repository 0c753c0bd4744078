package load

import (
	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

const rowsPerReport = 1 << 14

// A meter tells how much of a file has been read.
type meter struct {
	progress    migrate.Progress
	done, total int
}

func (l *loader) startMeter(entities int) {
	l.meter = meter{progress: l.Progress, total: entities}
	if l.Progress == nil {
		return
	}
	l.Progress(0)
	for _, t := range format.Saved(l.draft.Catalog) {
		rows := entities // as a guess, where counting would read the unloaded ones
		if !l.Bulk.Unloaded && l.tables.Has(t.Name) {
			_ = l.conn.Get(&rows, "SELECT count(*) FROM "+sqltext.Quote(t.Name)) // A fault is reported when the table is read.
		}
		l.meter.total += rows
	}
}

func (m *meter) row() {
	m.done++
	if m.done%rowsPerReport == 0 {
		m.progress.Report(m.done, m.total)
	}
}
