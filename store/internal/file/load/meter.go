package load

import (
	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/screen"
	"github.com/ecsql/ecsql/store/internal/state"
)

const rowsPerReport = 1 << 14

// A meter tells how much of a file has been read.
type meter struct {
	progress    migrate.Progress
	done, total int
}

func newMeter(conn *sqlite.Conn, catalog *state.Catalog, progress migrate.Progress) meter {
	m := meter{progress: progress}
	if progress == nil {
		return m
	}
	progress(0)
	names := []string{"entity"}
	for _, t := range format.Saved(catalog) {
		names = append(names, t.Name)
	}
	for _, name := range names {
		var rows int // A table that cannot be counted is reported when it is read.
		if _, err := screen.PlainColumns(conn, name); err == nil && conn.Get(&rows, "SELECT count(*) FROM "+sqltext.Quote(name)) == nil {
			m.total += rows
		}
	}
	return m
}

func (m *meter) row() {
	if m.done++; m.done%rowsPerReport == 0 {
		m.progress.Report(m.done, m.total)
	}
}
