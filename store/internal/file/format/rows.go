package format

import (
	"database/sql/driver"
	"fmt"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// SelectRows returns a query of a component's rows in the order of their keys, which come first. The condition may be empty.
func SelectRows(t *state.Table, where string) string {
	columns := shape.ColumnNames(t.Component)
	keys := columns[:len(columns)-len(t.Columns)]
	return fmt.Sprintf("SELECT %s FROM %s %s ORDER BY %s", sqltext.QuoteAll(columns), sqltext.Quote(t.Name), where, sqltext.QuoteAll(keys))
}

// DecodeRow stores a result of SelectRows in a row. If a value does not fit its field, the row gets the defaults.
func DecodeRow(t *state.Table, row pages.Row, values []driver.Value) error {
	h, _ := values[0].(int64)
	values = values[len(values)-len(t.Columns):]
	for i, c := range t.Columns {
		v, err := c.Codec.FromSQL(values[i])
		if err != nil {
			t.Layout.Copy(row, t.Defaults.At(0))
			return t.Fault(state.ErrValue, schema.Handle(h), c.Declared.Name, "%s: %v", c.Label(), err)
		}
		row.SetCell(c.Field, v)
	}
	return nil
}

// Instances gathers the rows that one entity has of a component.
type Instances struct {
	Table *state.Table
	Len   int
	spare pages.Rows
}

// Next adds a row.
func (n *Instances) Next() pages.Row {
	if n.Len == n.spare.Len {
		n.spare = n.Table.Layout.Make(2*n.Len+1, n.spare)
	}
	n.Len++
	return n.spare.At(n.Len - 1)
}

// Take returns the rows, and starts again.
func (n *Instances) Take() pages.Rows {
	rows := n.spare
	if n.Len < rows.Len {
		rows = n.Table.Layout.Make(n.Len, rows)
	} else {
		n.spare = pages.Rows{}
	}
	n.Len = 0
	return rows
}
