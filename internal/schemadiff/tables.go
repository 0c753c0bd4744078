package schemadiff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
)

// Reconcile returns the declarations that the tables in db stand for. They are the recorded ones, unless a
// hand-written migration has since created, altered or dropped a component's table to suit the declared ones.
func Reconcile(db *sqlite.Conn, recorded, declared *schema.Schema) (*schema.Schema, error) {
	var components []schema.Component
	var faults []error
	consider := func(name string) {
		c, err := choose(db, name, find(recorded, name), find(declared, name))
		faults = append(faults, err)
		if c != nil {
			components = append(components, *c)
		}
	}
	for _, c := range recorded.Components() {
		consider(c.Name)
	}
	for _, c := range declared.Components() {
		if find(recorded, c.Name) == nil {
			consider(c.Name)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return schema.New(components...)
}

func find(s *schema.Schema, name string) *schema.Component {
	if c, err := s.Component(name); err == nil && strings.EqualFold(c.Name, name) {
		return &c
	}
	return nil
}

// choose returns the first candidate that has the table's columns. A nil one stands for no table.
func choose(db *sqlite.Conn, table string, recorded, declared *schema.Component) (*schema.Component, error) {
	actual, err := tableColumns(db, table)
	if err != nil {
		return nil, err
	}
	for _, c := range []*schema.Component{recorded, declared} {
		if sameColumns(actual, c) {
			return c, nil
		}
	}
	if columnsOf(recorded) == nil && columnsOf(declared) == nil {
		return nil, fmt.Errorf("the migrations leave a table %s, which is the name of a transient component; rename one of them", table)
	}
	return nil, fmt.Errorf("the migrations leave the table %s with %s, but the declarations need %s; "+
		"after changing a component's table by hand, declare it to match, and run `ecsql migrate new` before you change it again",
		table, describeColumns(actual), describeColumns(columnsOf(declared)))
}

// HasTable reports whether a component is saved, and its table has the columns that it declares.
func HasTable(db *sqlite.Conn, c schema.Component) (bool, error) {
	actual, err := tableColumns(db, c.Name)
	return saved(c) && sameColumns(actual, &c), err
}

// tableColumns returns each column as its name and its type, as columnsOf does.
func tableColumns(db *sqlite.Conn, table string) (columns []string, err error) {
	err = db.Select(&columns, `SELECT name || ' ' || upper(type) FROM pragma_table_xinfo(?, 'main')`, table)
	return columns, err
}

func sameColumns(actual []string, c *schema.Component) bool {
	return slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(columnsOf(c))))
}

func columnsOf(c *schema.Component) (columns []string) {
	if c == nil || !saved(*c) {
		return nil
	}
	types := map[string]string{}
	for _, f := range c.Fields {
		for _, name := range c.Columns(f) {
			types[name] = codecOf(f).SQL
		}
	}
	for _, name := range shape.ColumnNames(*c) {
		columns = append(columns, name+" "+cmp.Or(types[name], "INTEGER"))
	}
	return columns
}

func describeColumns(columns []string) string {
	if len(columns) == 0 {
		return "no such table"
	}
	return "(" + strings.Join(columns, ", ") + ")"
}
