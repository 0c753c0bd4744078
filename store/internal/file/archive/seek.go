package archive

import (
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// SeekRows returns the query of a component for Seek.
func SeekRows(t *state.Table) string { return format.SelectRows(t, "WHERE handle >= ?") }

func seekRefs(ref *state.Column) string {
	return fmt.Sprintf("SELECT %s, handle FROM %s WHERE %[1]s >= ? ORDER BY 1", sqltext.Quote(ref.Name), sqltext.Quote(ref.Table.Name))
}

// Seek brings a cursor to each row of some ascending handles, and calls fn with the position of the handle. The query
// gives rows in the order of its first column, a handle, from its argument on. Seek steps over a few others' rows and
// jumps over more, so its cost follows the smaller of the table and the list.
func Seek(q *sqlite.Cursor, handles []schema.Handle, fn func(i int) error) error {
	const few = 8
	if len(handles) == 0 {
		return nil
	}
	next, passed := 0, 0
	from := handles[0]
	q.Start(int64(from))
	for q.Next() {
		h := schema.Handle(q.Int(0))
		if h < from {
			return disordered(q, from)
		}
		if h > handles[next] {
			skip, _ := slices.BinarySearch(handles[next:], h)
			next += skip
		}
		switch {
		case next == len(handles):
			return q.Stop()
		case h == handles[next]:
			passed = 0
			if err := fn(next); err != nil {
				_ = q.Stop() // The run had no error of its own.
				return err
			}
		case passed == few || handles[next]-h > few:
			passed = 0
			from = handles[next]
			q.Start(int64(from))
		default:
			passed++
		}
	}
	return q.Stop()
}

// disordered stops a search that has gone backwards, and would come to the same row again and again.
func disordered(q *sqlite.Cursor, from schema.Handle) error {
	found := fmt.Sprint(q.Value(0))
	_ = q.Stop() // The run had no error of its own.
	return format.Damaged("a search for the handles from %d on found %.40q", from, found)
}
