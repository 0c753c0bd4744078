package load

import (
	"database/sql/driver"
	"math"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A budget keeps what a file makes Load allocate in proportion to its size. Left alone, a small one could take any
// amount: rows may borrow a column's default, a row alone in its page takes a whole one, and templates add transient rows.
type budget struct {
	size   int64 // of the database
	values int64 // bytes that may still be read, which in a file that ecsql wrote never exceed its size
	memory int64 // bytes that rows may still take
	pages  bool  // whether empty rows count, which they do unless the game itself says how wide they are
}

func unlimited() *budget { return &budget{values: math.MaxInt64, memory: math.MaxInt64} }

func newBudget(f *file.File, o Options) (*budget, error) {
	if f.Path == "" { // A workbench holds what was within its own budget, and what the game's migrations made of that.
		return unlimited(), nil
	}
	var count, size int64
	if err := f.Conn.Get(&count, "PRAGMA page_count"); err != nil {
		return nil, err
	} else if err := f.Conn.Get(&size, "PRAGMA page_size"); err != nil {
		return nil, err
	}
	size *= count
	return &budget{size: size, values: 16<<20 + 4*size, memory: 2<<30 + 256*size, pages: o.Schema == nil}, nil
}

func (b *budget) exceeded(what string) error {
	return format.Damaged("%s would take more memory than a file of %d bytes may ask for", what, b.size)
}

// scan is the package's scan of a table, with each row paid for.
func (b *budget) scan(conn *sqlite.Conn, table, query string, fn func([]driver.Value) error) error {
	return conn.Scan(query, func(row []driver.Value) error {
		b.values -= int64(len(row))
		for _, v := range row {
			switch v := v.(type) {
			case string:
				b.values -= int64(len(v))
			case []byte:
				b.values -= int64(len(v))
			}
		}
		if b.values < 0 {
			return b.exceeded("the values of the table " + table)
		}
		return fn(row)
	})
}

// page pays for a new page of a component.
func (b *budget) page(t *state.Table) error {
	const list = 24 // what a page holds for each entity's instances
	if b.pages && t.Multiple {
		b.memory -= pages.Size * list
	} else if b.pages {
		b.memory -= pages.Size * int64(t.Layout.Type.Size())
	}
	if b.memory < 0 {
		return b.exceeded("the rows of " + t.Name)
	}
	return nil
}

// transients pays for what the entities' templates are about to add.
func (b *budget) transients(s *state.Snapshot) error {
	costs := transientCosts(s)
	if len(costs) == 0 {
		return nil
	}
	paid := make([]*pages.Page, len(s.Catalog.Tables)) // the last page of entities, for each table
	for index, p := range s.Handles.All() {
		for i := range p.Mask.All() {
			for _, c := range costs[s.Template(pages.SlotAt(index, i))] {
				if b.memory -= c.bytes; paid[c.table.ID] != p || b.memory < 0 {
					if err := b.page(c.table); err != nil {
						return err
					}
					paid[c.table.ID] = p
				}
			}
		}
	}
	return nil
}

// A cost is what one entity pays for a transient component, beyond its page. Entities share their template's list, but
// each instance is checked for each of them, so it counts as a copy.
type cost struct {
	table *state.Table
	bytes int64
}

func transientCosts(s *state.Snapshot) map[string][]cost {
	costs := map[string][]cost{}
	for _, declared := range s.Schema.Templates() {
		resolved, _ := s.Schema.Resolve(declared.Name)
		for _, p := range resolved.Parts {
			if t, _ := s.Catalog.Table(p.Component); t.Storage == schema.Transient {
				costs[declared.Name] = append(costs[declared.Name], cost{t, 8 + int64(len(p.Instances))*int64(8+8*len(t.Columns))})
			}
		}
	}
	return costs
}
