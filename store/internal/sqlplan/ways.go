package sqlplan

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// This file chooses how a step finds its rows. A live table gives them by slot whichever index serves, so the choice
// need agree with SQLite's only where that goes through the values of an IN or the terms of an OR.

// chooseWays may add to the step's conditions, and takes out one that its way makes sure of.
func (n *nest) chooseWays(step *Step, conditions *[]*Expr) {
	source, l := step.Source, n.loops[step.Source]
	words := ""
	if l != nil {
		words = l.ways[0]
	}
	switch {
	case l != nil && (len(l.ways) > 1 || l.odd):
		n.chooseTerms(step, l, conditions)
	case source.Searches():
		step.Ways = []*Way{{}}
	case !source.HasSlots():
		step.Ways = []*Way{n.storedWay(source, words, *conditions)}
	default:
		way, settled := n.liveWay(source, words, *conditions)
		step.Ways = []*Way{way}
		*conditions = slices.DeleteFunc(*conditions, func(e *Expr) bool { return e == settled })
	}
}

// chooseTerms finds the rows of each term of an OR in turn, and keeps those that no earlier term has.
func (n *nest) chooseTerms(step *Step, l *loop, conditions *[]*Expr) {
	source := step.Source
	var candidates [][]*Expr
	for _, e := range *conditions {
		parts := terms(e, Or)
		elsewhere := slices.ContainsFunc(parts, func(part *Expr) bool { return part.uses&source.bit == 0 })
		if len(parts) == len(l.ways) && !elsewhere && e.uses&^n.bound == source.bit {
			candidates = append(candidates, parts)
		}
	}
	if len(candidates) != 1 || l.odd || source.Class > Entities {
		sqlparse.Decline(source.at, "an OR that SQLite answers in several passes")
	}
	for i, part := range candidates[0] {
		way, _ := n.liveWay(source, l.ways[i], append(terms(part, And), *conditions...))
		step.Ways = append(step.Ways, way)
	}
	step.WayLane = n.lane()
	taken := n.make(node{Op: WayTaken, Kind: sqlvalue.Int, Source: source, Index: step.WayLane})
	*conditions = append(*conditions, n.predicate(Equal, taken, n.firstTrue(source.at, candidates[0])))
}

// A constraint is a condition that compares a column of a source with what is known before its step.
type constraint struct {
	condition, column, value *Expr
	op                       access.Op
}

func (n *nest) constraints(source *Source, conditions []*Expr) (found []constraint) {
	ops := map[Op][2]access.Op{
		Equal:       {access.Equal, access.Equal},
		Less:        {access.Less, access.Greater},
		LessOrEqual: {access.LessOrEqual, access.GreaterOrEqual},
	}
	for _, e := range conditions {
		op, compares := ops[e.Op]
		for side := 0; compares && side < 2; side++ {
			if column, value := e.Args[side].Exact(), e.Args[1-side]; column.Source == source && n.knows(value) {
				found = append(found, constraint{e, column, value.Exact(), op[side]})
			}
		}
	}
	return found
}

// liveWay also returns the condition that need not be tested again, if there is one.
func (n *nest) liveWay(source *Source, words string, conditions []*Expr) (way *Way, settled *Expr) {
	var theirs liveWay
	if words != "" {
		theirs = readLiveWay(source.at, words)
	}
	way = &Way{}
	var shapes []access.Constraint
	for _, c := range n.constraints(source, conditions) {
		if c.column.Op == Handle && c.op == access.Equal && (theirs.in == nil || !source.Multiple()) {
			return &Way{Handle: c.value}, c.condition
		}
		if c.column.Op == Field {
			shapes = append(shapes, access.Constraint{Column: c.column.Column, Op: c.op})
			way.Values = append(way.Values, c.value)
		}
	}
	if theirs.in != nil {
		way.In = n.findIn(source, theirs.in, conditions)
		column := way.In.Tested().Exact()
		if column.Op == Handle {
			return &Way{In: way.In}, way.In
		}
		shapes = append(shapes, access.Constraint{Column: column.Column, Op: access.Equal})
	}
	if source.Class == Component {
		way.Path = access.Choose(source.Table, shapes)
	}
	if theirs.byHandle || theirs.byIndex && !way.Path.Indexed() {
		// It has drawn a conclusion, or pushed a condition down, without which the rows would take a scan.
		sqlparse.Decline(source.at, "a condition that SQLite has moved to this table")
	}
	return way, way.In
}

// Tested returns the left side of an IN.
func (e *Expr) Tested() *Expr {
	if e.Op == InQuery {
		return e.Args[len(e.Args)-1]
	}
	return e.Args[0]
}

// findIn returns the one IN that SQLite can have taken for a column.
func (n *nest) findIn(source *Source, names []string, conditions []*Expr) *Expr {
	var found []*Expr
	for _, e := range conditions {
		if e.Op == Or {
			e = n.orAsIn(source, e)
		}
		if e == nil || e.Op != InList && e.Op != InQuery || slices.Contains(found, e) {
			continue
		}
		column := e.Tested().Exact()
		named := column.Op == Handle && names[0] == "handle" || column.Op == Field && column.Column.Name == names[0]
		unknown := 0
		for _, arg := range e.Args {
			if !n.knows(arg) {
				unknown++
			}
		}
		if named && column.Source == source && unknown == 1 {
			found = append(found, e)
		}
	}
	if len(found) != 1 || len(names) != 1 {
		sqlparse.Decline(source.at, "several IN on one table")
	}
	return found[0]
}

// orAsIn turns a = 1 OR a = 2 into a IN (1, 2), as SQLite does. It returns nil for any other OR.
func (n *nest) orAsIn(source *Source, or *Expr) *Expr {
	parts := terms(or, Or)
	found := n.constraints(source, parts)
	if len(found) != len(parts) {
		return nil
	}
	operands := []*Expr{found[0].column}
	for _, c := range found {
		if c.op != access.Equal || c.column != operands[0] {
			return nil
		}
		operands = append(operands, c.value)
	}
	return n.compare(source.at, InList, operands...)
}

// storedWay reads a lookup table or the rows of a subquery: all of them, or those of one key.
func (n *nest) storedWay(source *Source, words string, conditions []*Expr) *Way {
	const small = 1024 // values, which are as quickly scanned as searched
	var theirs storedWay
	if words != "" {
		theirs = readStoredWay(source.at, words)
	}
	if theirs.automatic != nil && !n.unordered && !source.uniqueOn(theirs.automatic) {
		sqlparse.Decline(source.at, "a join on a key that is neither indexed nor unique")
	}
	if source.Class == LookupTable {
		n.checkForwards(source, conditions)
		source.Lookup = n.Lookup(source.Lookup.Name, theirs.index)
		if source.Lookup == nil {
			sqlparse.Decline(source.at, "the index "+theirs.index)
		}
	}
	for _, c := range n.constraints(source, conditions) {
		if c.op == access.Equal {
			return &Way{Cell: c.column, Values: []*Expr{c.value}}
		}
	}
	if theirs.searches && source.Class == LookupTable && len(source.Lookup.Values) > small {
		sqlparse.Decline(source.at, "a range or a list of keys in a large lookup table")
	}
	return &Way{}
}

// checkForwards declines where SQLite may read a lookup table backwards, which its plan would not say. It does so to save
// a sort, and goes on doing so when it finds that it must sort all the same.
func (n *nest) checkForwards(source *Source, conditions []*Expr) {
	grouped := n.Group != nil && len(n.Group.Keys) > 0
	reverses := n.reverses || source.Lookup.Descends && (n.sorted || grouped)
	sorts := n.sorts(n.parent, "GROUP BY") || n.Group == nil && n.sorts(n.parent, "ORDER BY")
	extreme := n.Group != nil && !grouped && len(n.Group.Bare) > 0 && n.Group.extremes() > 0
	if extreme || reverses && (!sorts || n.ordersBy(source) && !n.findsOne(source, conditions)) {
		sqlparse.Decline(source.at, "a lookup table that SQLite may read backwards")
	}
}

// ordersBy reports whether the rows are grouped or sorted by what an index of a source could have.
func (q *Query) ordersBy(source *Source) bool {
	own := func(e *Expr) bool { return e.uses == source.bit }
	if q.Group != nil {
		return slices.ContainsFunc(q.Group.Keys, own)
	}
	return slices.ContainsFunc(q.OrderBy, func(o Order) bool { return own(o.Expr) })
}

// findsOne reports whether the conditions leave at most one row of a lookup table for each row before it.
func (n *nest) findsOne(source *Source, conditions []*Expr) bool {
	var key []int
	for _, c := range n.constraints(source, conditions) {
		if c.op == access.Equal {
			key = append(key, c.column.Index)
		}
	}
	return source.Lookup.unique(key)
}

// uniqueOn reports whether no two rows of a lookup table or a subquery can have the same values in some columns.
func (s *Source) uniqueOn(key []string) bool {
	names := s.names
	if s.Class == LookupTable {
		for _, c := range s.Lookup.Columns {
			names = append(names, c.Name)
		}
	}
	var columns []int
	for _, name := range key {
		i := slices.IndexFunc(names, func(other string) bool { return sameName(name, other) })
		if i < 0 {
			return false
		}
		columns = append(columns, i)
	}
	if s.Class == LookupTable {
		return s.Lookup.unique(columns)
	}
	return s.Query.uniqueOn(columns)
}

func (q *Query) uniqueOn(columns []int) bool {
	outputs := func(wanted func(*Expr) bool) bool {
		return slices.ContainsFunc(columns, func(c int) bool { return wanted(q.Outputs[c]) })
	}
	rows := q.groups()
	if rows == nil {
		lone := len(q.sources) == 1 && !q.sources[0].Multiple()
		return len(q.sources) == 0 || lone && outputs(func(e *Expr) bool { return e.Op == Handle })
	}
	for key := range rows.Group.Keys {
		if !outputs(func(e *Expr) bool { return e.Op == Cell && e.Index == key }) {
			return false
		}
	}
	return true
}

// walkIndex has a step give its rows in an order, if an index can.
func (n *nest) walkIndex(step *Step, wanted []Order) bool {
	way := step.Ways[0]
	if len(step.Ways) > 1 || way.Path == nil || way.In != nil {
		return false
	}
	var order []access.Term
	for _, o := range wanted {
		var column *state.Column
		switch e := o.Expr; {
		case e.Op == Field && e.Source == step.Source && (o.NullsFirst != o.Desc || n.Group != nil):
			column = e.Column
		case e.Op != Handle || e.Source != step.Source && !slices.Contains(step.With, e.Source):
			return false
		}
		order = append(order, access.Term{Column: column, Desc: o.Desc})
	}
	ordered := way.Path.Ordered(order)
	if ordered != nil {
		way.Path = ordered
	}
	return ordered != nil
}
