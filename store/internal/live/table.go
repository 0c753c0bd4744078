package live

import (
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A table is a component as a virtual table, or else the entities. Its rowid is the handle; for a multiple component, it
// is the slot and the instance.
type table struct {
	session   *Session
	component *state.Table // nil for entity
	name      string
	names     []string // of its columns
	keys      int      // how many come before the component's own
	multiple  bool
	text      *cell.Codec // of entity.template

	plans []plan           // that SQLite has been offered, by number
	row   []sqlvalue.Value // that is being written
}

// The columns of entity.
const (
	handleColumn = iota
	slotColumn
	templateColumn
)

func newTable(s *Session, component *state.Table) *table {
	t := &table{session: s, name: "entity", names: []string{"handle", "slot", "template"}, keys: 3}
	t.text = cell.For(string(schema.TypeString), nil)
	if component != nil {
		t.component = component
		t.name = component.Name
		t.names = shape.ColumnNames(component.Component)
		t.multiple = component.Multiple
		t.keys = len(t.names) - len(component.Columns)
	}
	return t
}

func (t *table) declaration() string {
	columns := make([]string, len(t.names))
	for i, name := range t.names {
		kind := "INTEGER"
		if c := t.column(i); c != nil {
			kind = c.Codec.SQL
		} else if i == templateColumn {
			kind = "TEXT"
		}
		columns[i] = sqltext.Quote(name) + " " + kind
	}
	return "CREATE TABLE x (" + strings.Join(columns, ", ") + ")"
}

// column returns nil for one that is not of a field.
func (t *table) column(i int) *state.Column {
	if i < t.keys {
		return nil
	}
	return t.component.Columns[i-t.keys]
}

// NewCursor implements [virtual.Table].
func (t *table) NewCursor() virtual.Cursor { return &cursor{table: t} }
