package schema

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// Keys are deferred and have no actions, since on_delete is applied in memory and a save may write rows in any order.
const entityKey = `REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED`

// DDL returns the statements, without semicolons, that create the component's table and then its indexes. A transient
// component has none. The component must come from a [Schema].
func (c Component) DDL() []string {
	if c.Storage == Transient {
		return nil
	}
	lines := []string{`"handle" INTEGER PRIMARY KEY ` + entityKey}
	ending := "STRICT"
	if c.Multiple {
		lines = []string{`"handle" INTEGER NOT NULL ` + entityKey, `"instance" INTEGER NOT NULL CHECK ("instance" >= 0)`}
	}
	for _, f := range c.Fields {
		lines = append(lines, c.columnDefinitions(f)...)
	}
	if c.Multiple {
		lines = append(lines, `PRIMARY KEY ("handle", "instance")`)
		ending = "STRICT, WITHOUT ROWID"
	}
	table := fmt.Sprintf("CREATE TABLE %s (\n    %s\n) %s", sqltext.Quote(c.Name), strings.Join(lines, ",\n    "), ending)
	return append([]string{table}, c.indexDefinitions()...)
}

func (c Component) columnDefinitions(f Field) (lines []string) {
	codec, _ := f.codec()
	initial, _ := codec.Pack(f.Initial())
	for lane, name := range c.Columns(f) {
		line := sqltext.Quote(name) + " " + codec.SQL
		if codec.Class == cell.Ref {
			line += " " + entityKey
		} else {
			line += " NOT NULL DEFAULT " + codec.Literal(initial[lane])
		}
		if checks := c.checks(f, codec, sqltext.Quote(name)); len(checks) > 0 {
			line += " CHECK (" + strings.Join(checks, " AND ") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func (c Component) checks(f Field, codec *cell.Codec, column string) (checks []string) {
	if constraint := codec.Constraint(column); constraint != "" {
		checks = append(checks, constraint)
	}
	for _, side := range f.bounds() {
		limit := sqltext.Quote(side.text)
		if checkName(side.text) != nil {
			scalar := codec.Scalar()
			cells, _ := scalar.Parse(side.text)
			limit = scalar.Literal(cells[0])
		}
		checks = append(checks, column+" "+side.operator+" "+limit)
	}
	return checks
}

// An index is named after its table and fields with a dot between, which no table's name can hold.
func (c Component) indexDefinitions() (statements []string) {
	add := func(unique bool, fields ...string) {
		var columns []string
		for _, name := range fields {
			f, _ := c.Field(name)
			columns = append(columns, c.Columns(f)...)
		}
		kind := "INDEX"
		if unique {
			kind = "UNIQUE INDEX"
		}
		statements = append(statements, fmt.Sprintf("CREATE %s %s ON %s (%s)", kind,
			sqltext.Quote(c.Name+"."+strings.Join(fields, ".")), sqltext.Quote(c.Name), sqltext.QuoteAll(columns)))
	}
	for _, f := range c.Fields {
		if f.Index || f.Unique || f.Type == TypeRef {
			add(f.Unique, f.Name)
		}
	}
	for _, group := range c.Unique {
		add(true, group...)
	}
	for _, group := range c.Indexes {
		add(false, group...)
	}
	return statements
}
