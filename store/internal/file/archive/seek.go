package archive

import (
	"database/sql/driver"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// SeekRows returns the query of a component for Seek.
func SeekRows(t *state.Table) string { return format.SelectRows(t, "WHERE handle >= ?") }

// Seek passes to fn the rows of some ascending handles, each with the position of its handle. The query gives rows in
// order of handle from its argument on. Seek steps over a few others' rows and jumps over more, so its cost follows the
// smaller of the table and the list.
func Seek(q *sqlite.Cursor, handles []schema.Handle, fn func(i int, values []driver.Value) error) error {
	const few = 8
	if len(handles) == 0 {
		return nil
	}
	next, passed := 0, 0
	q.Start(int64(handles[0]))
	for q.Next() {
		h := schema.Handle(q.Int(0))
		if h > handles[next] {
			skip, _ := slices.BinarySearch(handles[next:], h)
			next += skip
		}
		switch {
		case next == len(handles):
			return q.Stop()
		case h == handles[next]:
			passed = 0
			if err := fn(next, q.Values()); err != nil {
				_ = q.Stop() // The run had no error of its own.
				return err
			}
		case passed == few || handles[next]-h > few:
			passed = 0
			q.Start(int64(handles[next]))
		default:
			passed++
		}
	}
	return q.Stop()
}
