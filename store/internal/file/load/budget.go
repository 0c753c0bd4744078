package load

import (
	"database/sql/driver"
	"math"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A budget holds a file to the limits of package format.
type budget struct {
	size           int64 // of the database
	read, taken    int64 // bytes of values, and of memory for rows
	values, memory int64 // the limits of those
	pages          bool  // whether empty rows count, which they do unless the game itself says how wide they are
}

func newBudget(conn *sqlite.Conn, o Options) (*budget, error) {
	if o.Trusted {
		return &budget{values: math.MaxInt64, memory: math.MaxInt64}, nil
	}
	size, err := format.Size(conn)
	return &budget{size: size, values: format.ValuesAllowed(size), memory: format.MemoryAllowed(size), pages: o.Schema == nil}, err
}

func (b *budget) exceeded(what string) error {
	return format.Damaged("%s would take more memory than a file of %d bytes may ask for", what, b.size)
}

// paying returns a reader of a table's rows that pays for each before it passes it to fn.
func (b *budget) paying(table string, fn func([]driver.Value) error) func([]driver.Value) error {
	return func(row []driver.Value) error {
		b.read += int64(len(row))
		for _, v := range row {
			switch v := v.(type) {
			case string:
				b.read += int64(len(v))
			case []byte:
				b.read += int64(len(v))
			}
		}
		if b.read > b.values {
			return b.exceeded("the values of the table " + table)
		}
		return fn(row)
	}
}

// page pays for a new page of a component.
func (b *budget) page(t *state.Table) error {
	if b.pages {
		b.taken += format.PageCost(t)
	}
	if b.taken > b.memory {
		return b.exceeded("the rows of " + t.Name)
	}
	return nil
}

// transients pays for what the entities' templates are about to add.
func (b *budget) transients(s *state.Snapshot) error {
	forPages, forRows := format.TransientDemand(s)
	b.taken += forRows
	if b.pages {
		b.taken += forPages
	}
	if b.taken > b.memory {
		return b.exceeded("the transient components of its templates")
	}
	return nil
}
