package schemadiff

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// definitions returns the columns and the key of a saved component's table, which DDL writes one to a line.
func definitions(c schema.Component) []string {
	lines := strings.Split(c.DDL()[0], "\n")
	lines = lines[1 : len(lines)-1]
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(strings.TrimSpace(line), ",")
	}
	return lines
}

// addColumns returns the statements that add the new fields without touching a row, and whether that is all that the
// table needs. They put the columns last, whatever the order of the fields; see OrderColumns.
func (k pair) addColumns() (statements []string, enough bool) {
	if k.stale || len(k.dropped) > 0 || slices.ContainsFunc(k.fields, func(f fieldPair) bool { return f.old != nil && !f.unchanged() }) {
		return nil, false
	}
	wanted := definitions(k.new)
	for _, line := range definitions(k.renamedOld()) {
		if !slices.Contains(wanted, line) {
			return nil, false
		}
	}
	fields, ordered := k.newFields()
	for _, f := range fields {
		for _, column := range k.new.Columns(f) {
			at := slices.IndexFunc(wanted, func(line string) bool { return strings.HasPrefix(line, sqltext.Quote(column)+" ") })
			statements = append(statements, "ALTER TABLE "+sqltext.Quote(k.new.Name)+" ADD COLUMN "+wanted[at])
		}
	}
	return statements, ordered
}

// renamedOld returns what decides the old table, under the new names.
func (k pair) renamedOld() schema.Component {
	c := schema.Component{Name: k.new.Name, Multiple: k.old.Multiple}
	for _, f := range k.old.Fields {
		f.Name = k.fieldName(f.Name)
		bounds := k.bounds(k.source(f.Name))
		f.Min, f.Max = bounds[0].old, bounds[1].old
		c.Fields = append(c.Fields, f)
	}
	return c
}

// newFields returns them so that each comes after those that bound it, or false if some bound each other.
func (k pair) newFields() (fields []schema.Field, ordered bool) {
	var waiting []schema.Field
	for _, f := range k.fields {
		if f.old == nil {
			waiting = append(waiting, f.new)
		}
	}
	ready := func(f schema.Field) bool {
		return !slices.ContainsFunc(waiting, func(other schema.Field) bool { return other.Name == f.Min || other.Name == f.Max })
	}
	for len(waiting) > 0 {
		at := slices.IndexFunc(waiting, ready)
		if at < 0 {
			return nil, false
		}
		fields = append(fields, waiting[at])
		waiting = slices.Delete(waiting, at, at+1)
	}
	return fields, true
}

// OrderColumns returns the statements that make again those tables of s whose columns are not in the declared order.
// A migration may rely on that order, as INSERT INTO a SELECT * FROM b does, and must do the same in every save.
func OrderColumns(db *sqlite.Conn, s *schema.Schema) (statements []string, err error) {
	for _, c := range s.Components() {
		actual, err := tableColumns(db, c.Name)
		if err != nil {
			return nil, err
		}
		if slices.Equal(actual, columnsOf(&c)) || !sameColumns(actual, &c) {
			continue
		}
		objects, err := Objects(db, s)
		if err != nil {
			return nil, err
		}
		statements = append(statements, pairUp(c, c, nil).rebuild(objects)...)
	}
	return statements, nil
}
