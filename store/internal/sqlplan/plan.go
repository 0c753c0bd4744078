// Package sqlplan turns a statement into loops over tables and typed expressions, for package sqlrun.
//
// It works in two passes. The first resolves names and types, and merges simple subqueries into the queries that use
// them. The second asks SQLite for its plan, and nests the loops in the same order, since that order shows: in sums of
// floats, in ties, in the handles of spawns. Whatever either pass cannot be sure of, it declines.
package sqlplan

import (
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Database is what planning needs to know of a session.
type Database struct {
	Catalog *state.Catalog
	// View returns the CREATE VIEW of a name, or "".
	View func(name string) string
	// Lookup returns a lookup table with its rows in the order of one of its indexes, or of itself for "". It returns nil
	// if there is none of the name.
	Lookup func(name, index string) *Lookup
	// Number returns the value of a literal. SQLite's rounding is not always Go's.
	Number func(literal string) (sqlvalue.Value, error)
	// Explain returns the lines of EXPLAIN QUERY PLAN.
	Explain func(statement string) ([]Line, error)
}

// A Lookup is a copy of a lookup table.
type Lookup struct {
	Name    string
	Columns []LookupColumn
	Values  []sqlvalue.Value // row by row

	Descends bool // one of its keys or indexes has a DESC
}

// A LookupColumn is a column of a lookup table.
type LookupColumn struct {
	Name, Type string
	Collated   bool // it may have a collation
}

// A Plan is a statement, for parameters of certain kinds.
//
// The query of a DELETE gives the handle of each row, and its instance if it has one. That of an UPDATE gives the same
// and then every column, unless it has InPlace.
type Plan struct {
	Verb      sqlparse.Verb
	Query     *Query
	Variables int   // the parameters, and then what subqueries take from the rows around them
	Decisive  []int // the parameters for whose other values SQLite might have another plan

	Target  *Source         // of an UPDATE or a DELETE
	InPlace []*state.Column // an UPDATE sets these alone, to the outputs that follow the slot, which are of fitting kinds
	Into    sqlparse.Name   // of an INSERT
	Columns []sqlparse.Name // of an INSERT; nil for all
}

// A Query is nested loops. Their rows give its outputs, or else its groups.
type Query struct {
	Filters []*Expr // that depend on no step
	Steps   []*Step
	Lanes   int
	Outputs []*Expr
	Group   *Grouping

	OrderBy       []Order
	Limit, Offset *Expr
	Correlated    bool // it may give other rows each time that it runs

	at        int
	sources   []*Source
	where     []*Expr
	unordered bool // whoever uses it does not mind the order of its rows
	reverses  bool // it, or the query of its groups, has a DESC
	sorted    bool // it, or the query of its groups, has an ORDER BY
	joinsRow  bool // a subquery without FROM has been merged into it, which to SQLite is one more table
}

// An Order is a term of an ORDER BY.
type Order struct {
	Expr             *Expr
	Desc, NullsFirst bool
}

// A Grouping gives a row for each group, with its keys, its aggregates and its bare columns.
type Grouping struct {
	Keys       []*Expr
	Descending []bool // by key; nil if the groups come as they are first met
	Aggregates []*Expr
	Bare       []*Expr // from the first row, or else from the one that gave the only min or max
	FirstOnly  bool    // the first row settles the result

	columns []*Expr
}

// A Class is a kind of source.
type Class uint8

// The classes.
const (
	Component Class = iota
	Entities
	Near
	Nearest
	LookupTable
	Derived
)

// A Source is one use of a table. While a query runs, a lane holds the slot, or the number, of its current rows, or
// [Absent] where a left join found none.
type Source struct {
	Class  Class
	Table  *state.Table // of a Component
	Lookup *Lookup
	Query  *Query  // of a Derived one
	Args   []*Expr // of a search
	Left   bool

	Lane  int
	Extra int // the lane of the instance or the distance

	bit   uint64
	at    int
	alias string   // in SQLite's plan; "" for the groups of a query
	names []string // of the columns of a Derived one
	on    []*Expr  // of a left join
	prior uint64   // the sources that a left join follows
}

// Absent is in a lane in place of a row.
const Absent = -1

// Multiple reports whether an entity can have several of the source's rows.
func (s *Source) Multiple() bool { return s.Table != nil && s.Table.Multiple }

// Searches reports whether the source is near or nearest.
func (s *Source) Searches() bool { return s.Class == Near || s.Class == Nearest }

// HasSlots reports whether the source's rows are entities'.
func (s *Source) HasSlots() bool { return s.Class != LookupTable && s.Class != Derived }

// A Step joins one more source to the rows so far.
type Step struct {
	Source  *Source
	Ways    []*Way    // several for an OR, whose rows come one after another
	WayLane int       // holds the number of the way, if there are several
	With    []*Source // tables that are joined by the same handle, and share the lane
	On      []*Expr   // of a left join
	Filters []*Expr
	Lanes   int // in use after it
}

// A Way finds the rows of a source. Apart from the handle and In, it may find too many, so conditions are tested again.
type Way struct {
	Handle *Expr
	In     *Expr // an InList or InQuery of one column, whose values are looked up in ascending order
	Path   *access.Path
	Values []*Expr // for the path's constraints, but for a last one that In gives
	Cell   *Expr   // of a lookup table or a subquery, which equals the only value
}

// Single reports whether the step finds at most one row for each row before it.
func (s *Step) Single() bool {
	return len(s.Ways) == 1 && s.Ways[0].Handle != nil && !s.Source.Multiple()
}
