package sqlplan

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// useTable adds a table that is stored, or a search.
func (p *planner) useTable(u use) {
	name := u.table.Name.Text
	component := slices.IndexFunc(p.Catalog.Tables, func(t *state.Table) bool { return sameName(t.Name, name) })
	switch {
	case sameName(name, "near"):
		p.useSearch(u, Near)
	case sameName(name, "nearest"):
		p.useSearch(u, Nearest)
	case sameName(name, "entity"):
		source := p.add(u, &Source{Class: Entities})
		u.relation.columns = []column{
			{name: "handle", expr: p.read(Handle, source)},
			{name: "slot", expr: p.read(Slot, source)},
			{name: "template", expr: p.read(Template, source)},
		}
	case component >= 0:
		p.useComponent(u, p.Catalog.Tables[component])
	default:
		p.useLookup(u)
	}
}

func (p *planner) useSearch(u use, class Class) {
	source := p.add(u, &Source{Class: class})
	p.searches[source] = u.table
	u.relation.columns = []column{{name: "handle", expr: p.read(Handle, source)}, {name: "distance", expr: p.read(Distance, source)}}
}

func (p *planner) useComponent(u use, t *state.Table) {
	source := p.add(u, &Source{Class: Component, Table: t})
	columns := []column{{name: "handle", expr: p.read(Handle, source)}}
	if t.Multiple {
		columns = append(columns, column{name: "instance", expr: p.read(Instance, source)})
	}
	for _, c := range t.Columns {
		if kind, known := sqlvalue.KindOf(c.Codec); known {
			columns = append(columns, column{name: c.Name, expr: p.make(node{Op: Field, Kind: kind, Source: source, Column: c})})
		} else {
			columns = append(columns, column{name: c.Name, what: c.Label() + ", which is a " + c.Codec.Name})
		}
	}
	u.relation.columns = columns
}

func (p *planner) useLookup(u use) {
	table := p.Lookup(u.table.Name.Text, "")
	if table == nil {
		sqlparse.Decline(u.table.From, "the table "+u.table.Name.Text)
	}
	source := p.add(u, &Source{Class: LookupTable, Lookup: table})
	for i, c := range table.Columns {
		read := column{name: c.Name}
		label := table.Name + "." + c.Name
		switch kind, uniform := table.kind(i); {
		case !uniform:
			read.what = label + ", whose values are of several types"
		case kind == sqlvalue.Text && c.Collated:
			read.what = label + ", whose table has a collation"
		case kind == sqlvalue.Text && affinity(c.Type).Numeric() && !sameName(c.Type, "ANY"):
			read.what = label + ", which is declared as a number and holds text"
		default:
			read.expr = p.make(node{Op: Cell, Kind: kind, Source: source, Index: i})
		}
		u.relation.columns = append(u.relation.columns, read)
	}
}

// kind returns the one that holds all the values of a column, if there is one.
func (t *Lookup) kind(column int) (kind sqlvalue.Kind, ok bool) {
	for i := column; i < len(t.Values); i += len(t.Columns) {
		switch v := t.Values[i]; {
		case v.Kind == sqlvalue.Null || v.Kind == kind:
		case kind == sqlvalue.Null:
			kind = v.Kind
		case kind.Numeric() && v.Kind.Numeric():
			kind = sqlvalue.Number
		default:
			return kind, false
		}
	}
	return kind, true
}

// unique reports whether no two rows have the same values in some columns.
func (t *Lookup) unique(columns []int) bool {
	rows := slices.Collect(slices.Chunk(t.Values, len(t.Columns)))
	compare := func(a, b []sqlvalue.Value) int {
		for _, c := range columns {
			if order := sqlvalue.Compare(a[c], b[c]); order != 0 {
				return order
			}
		}
		return 0
	}
	slices.SortFunc(rows, compare)
	return len(rows) == len(slices.CompactFunc(rows, func(a, b []sqlvalue.Value) bool { return compare(a, b) == 0 }))
}
