package schemadiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// alter changes the table of a saved component, which has its new names by now.
func (k pair) alter(objects []Object) []string {
	added, enough := k.addColumns()
	if !enough {
		return k.rebuild(objects)
	}
	table := sqltext.Quote(k.new.Name)
	fresh := slices.DeleteFunc(k.new.DDL()[1:], k.keepsIndex)
	return slices.Concat(added, k.boundChecks(table), k.uniqueChecks(table), fresh)
}

func (k pair) rebuild(objects []Object) []string {
	table, ddl := sqltext.Quote(k.new.Name), k.new.DDL()
	// The rows wait in a table of their own while theirs is made again under its name. Renaming a new table into place
	// would be one copy less, but SQLite refuses that while a view names the missing one.
	waiting := sqltext.Quote(k.new.Name + ":rows")
	values, statements := k.newRow()
	statements = append(statements, fmt.Sprintf("CREATE TABLE %s AS SELECT\n    %s\nFROM %s", waiting, strings.Join(values, ",\n    "), table))
	statements = slices.Concat(statements, k.boundChecks(waiting), k.uniqueChecks(waiting), []string{
		"DROP TABLE " + table, ddl[0], "INSERT INTO " + table + " SELECT * FROM " + waiting, "DROP TABLE " + waiting,
	}, ddl[1:])
	for _, o := range objects {
		if o.Type == "index" && strings.EqualFold(o.Table, k.new.Name) {
			statements = append(statements, o.SQL)
		}
	}
	return statements
}

// keepsIndex reports whether an index is the same before and after. Where names change, two may only look the same.
func (k pair) keepsIndex(definition string) bool {
	return len(k.renames()) == 0 && slices.Contains(k.old.DDL(), definition) && slices.Contains(k.new.DDL(), definition)
}

// staleIndexes drops the declared indexes that do not stay as they are, before any other can want their names.
func (p *Plan) staleIndexes() (statements []string) {
	drop := func(c schema.Component, stays func(string) bool) {
		for _, definition := range c.DDL() {
			if name := IndexName(definition); name != "" && !stays(definition) {
				statements = append(statements, "DROP INDEX IF EXISTS "+sqltext.Quote(name))
			}
		}
	}
	for _, k := range p.kept {
		drop(k.old, k.keepsIndex)
	}
	for _, c := range p.dropped {
		drop(c, func(string) bool { return false })
	}
	return statements
}

// IndexName returns the name in one of Component.DDL's statements, or "" for that of the table.
func IndexName(definition string) string {
	for t := range sqltext.Tokens(definition) {
		if t.Is("TABLE") {
			break
		}
		if t.Kind == sqltext.Name {
			return t.Unquoted()
		}
	}
	return ""
}

// newRow returns the result columns that make a new row of an old one, and the checks that must pass first.
func (k pair) newRow() (values, checks []string) {
	table := sqltext.Quote(k.new.Name)
	add := func(value, column string) {
		if value != sqltext.Quote(column) {
			value += " AS " + sqltext.Quote(column)
		}
		values = append(values, value)
	}
	add(`"handle"`, "handle")
	switch {
	case k.new.Multiple && k.old.Multiple:
		add(`"instance"`, "instance")
	case k.new.Multiple:
		add("0", "instance")
	case k.old.Multiple:
		checks = append(checks, refusal(`'entity ' || "handle" || ' has ' || count(*) || `+
			literal(" instances of "+k.new.Name+", which is no longer multiple"), table+` GROUP BY "handle" HAVING count(*) > 1`))
	}
	_, aside := k.columnMoves()
	for _, f := range k.fields {
		fieldValues, fieldChecks := k.newValues(f, aside)
		for lane, column := range k.new.Columns(f.new) {
			add(fieldValues[lane], column)
		}
		checks = append(checks, fieldChecks...)
	}
	return values, checks
}

// newValues returns a value for each of a field's columns, and the checks that must pass first.
func (k pair) newValues(f fieldPair, aside map[string]string) (values, checks []string) {
	table, columns := sqltext.Quote(k.new.Name), k.new.Columns(f.new)
	if f.old == nil {
		values = literals(f.new, f.new.Initial())
		for lane, column := range columns {
			if k.inherits(f, column) {
				values[lane] = sqltext.Quote(column)
			}
		}
		return values, nil
	}
	refuse := func(column string, damage []string) {
		if len(damage) > 0 {
			misfit := literal(", which its new type (" + f.new.TypeName() + ") cannot hold")
			checks = append(checks, k.valueRefusal(table, column, misfit, strings.Join(damage, " OR ")))
		}
	}
	olds := k.old.Columns(*f.old)
	for lane := range olds { // They have the new names by now, as far as there are any.
		olds[lane] = follow(aside, olds[lane])
	}
	copy(olds, columns)
	if f.hasList() {
		qualified := make([]string, len(olds))
		for lane, column := range olds {
			qualified[lane] = table + "." + sqltext.Quote(column)
		}
		values, damage := f.convertList(qualified)
		refuse(olds[0], damage)
		return values, checks
	}
	for lane, column := range columns {
		c := conversion{value: "0.0"} // the z that a vec2 did not have
		if lane < len(olds) {
			c = f.convert(sqltext.Quote(column))
		}
		values = append(values, c.value)
		refuse(column, c.damage)
	}
	if len(olds) > len(columns) {
		refuse(olds[2], []string{sqltext.Quote(olds[2]) + " <> 0"})
	}
	return values, checks
}

// boundChecks finds by name the rows that the new table's own checks would refuse without saying which.
func (k pair) boundChecks(table string) (checks []string) {
	for _, f := range k.fields {
		for _, b := range k.bounds(f) {
			if b.new == "" || k.holds(f, b) {
				continue
			}
			limit := sqltext.Quote(b.new)
			shown := limit
			if _, err := k.new.Field(b.new); err != nil {
				limit, shown = boundLiteral(f.new, b.new), literal(b.new)
			}
			for _, column := range k.new.Columns(f.new) {
				checks = append(checks, k.valueRefusal(table, column, literal(", "+b.word+" its "+b.key+" of ")+" || "+shown,
					sqltext.Quote(column)+" "+b.operator+" "+limit))
			}
		}
	}
	return checks
}

// holds reports whether every row is known to be within a bound, without looking at any.
func (k pair) holds(f fieldPair, b bound) bool {
	initial := func(f fieldPair) bool { return f.old == nil && len(k.dropped) == 0 }
	kept, fresh := f.unchanged() && b.admitsAll(), initial(f)
	values := schema.Values{f.new.Name: f.new.Initial()}
	if sibling, err := k.new.Field(b.new); err == nil {
		kept = kept && k.source(b.new).unchanged()
		fresh = fresh && initial(k.source(b.new))
		values[sibling.Name] = sibling.Initial()
	}
	return kept || fresh && k.new.CheckBounds(values) == nil
}

func boundLiteral(f schema.Field, text string) string {
	codec := codecOf(f).Scalar()
	cells, _ := codec.Parse(text)
	return codec.Literal(cells[0])
}

func (k pair) uniqueChecks(table string) (checks []string) {
	check := func(group []string, wasUnique bool) {
		var columns, present []string
		for _, name := range group {
			f := k.source(name)
			wasUnique = wasUnique && f.unchanged()
			columns = append(columns, k.new.Columns(f.new)...)
		}
		for _, column := range columns {
			present = append(present, sqltext.Quote(column)+" IS NOT NULL")
		}
		if !wasUnique {
			checks = append(checks, refusal(`'entities ' || min("handle") || ' and ' || max("handle") || `+
				literal(" have the same "+k.new.Name+"."+strings.Join(group, " and ")+", which must be unique"),
				fmt.Sprintf("%s WHERE %s GROUP BY %s HAVING count(*) > 1", table, strings.Join(present, " AND "), sqltext.QuoteAll(columns))))
		}
	}
	for _, f := range k.fields {
		if f.new.Unique {
			check([]string{f.new.Name}, f.old != nil && f.old.Unique)
		}
	}
	for _, group := range k.new.Unique {
		check(group, slices.ContainsFunc(k.renamedGroups(k.old.Unique), func(old []string) bool { return slices.Equal(old, group) }))
	}
	return checks
}

// valueRefusal stops at a row that meets the condition, naming its entity and its value in the column.
func (k pair) valueRefusal(table, column, ending, condition string) string {
	return refusal(fmt.Sprintf(`'entity ' || "handle" || %s || substr(quote(%s), 1, 80) || %s`,
		literal(": "+k.new.Name+"."+column+" is "), sqltext.Quote(column), ending), table+" WHERE "+condition)
}

func refusal(reason, rows string) string {
	return fmt.Sprintf("INSERT INTO %s\nSELECT %s\nFROM %s LIMIT 1", refusals, reason, rows)
}
