package schemadiff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
		if faults = append(faults, err); c != nil {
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
	var actual []string
	err := db.Select(&actual, `SELECT name || ' ' || upper(type) FROM pragma_table_xinfo(?, 'main')`, table)
	if err != nil {
		return nil, err
	}
	for _, c := range []*schema.Component{recorded, declared} {
		if slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(columnsOf(c)))) {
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

func columnsOf(c *schema.Component) []string {
	if c == nil || !saved(*c) {
		return nil
	}
	columns := []string{"handle INTEGER"}
	if c.Multiple {
		columns = append(columns, "instance INTEGER")
	}
	for _, f := range c.Fields {
		for _, name := range c.Columns(f) {
			columns = append(columns, name+" "+codecOf(f).SQL)
		}
	}
	return columns
}

func describeColumns(columns []string) string {
	if len(columns) == 0 {
		return "no such table"
	}
	return "(" + strings.Join(columns, ", ") + ")"
}
