package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
)

// A conversion is the SQL that turns a column of one type into another.
type conversion struct {
	value  string   // the new value
	damage []string // conditions, any of which means that the old value would not survive
}

func codecOf(f schema.Field) *cell.Codec { return cell.For(f.TypeName(), f.Values) }

// literals returns a value of the field as SQL, one for each column.
func literals(f schema.Field, value any) []string {
	codec := codecOf(f)
	cells, _ := codec.Pack(value) // It comes from a checked schema.
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = codec.Literal(c)
	}
	return texts
}

func literal(text string) string { return literals(schema.Field{Type: schema.TypeString}, text)[0] }

// rounds reports the one change of type that alters nearly every value, and so is allowed to.
func (f fieldPair) rounds() bool {
	return f.old.Type == schema.TypeFloat && f.new.Type == schema.TypeFloat32
}

// convert returns the conversion of one of the field's columns.
func (f fieldPair) convert(column string) conversion {
	from, to := codecOf(*f.old).Class, codecOf(f.new).Class
	switch {
	case from == cell.Enum && to == cell.Enum:
		return f.toEnum(column)
	case f.old.Type == f.new.Type || isVector(f.new):
		return conversion{value: column}
	case to == cell.Text || to == cell.Blob || to == cell.Enum:
		return f.toText(column, from, to)
	}
	return f.toNumber(asNumber(column, from, to), from, to)
}

func (f fieldPair) toEnum(column string) conversion {
	c := conversion{value: column}
	if lost := f.lostValues(); len(lost) > 0 {
		c.damage = []string{column + " IN " + literalList(lost)}
	}
	if len(f.values) > 0 {
		c.value = "CASE " + column
		for _, old := range slices.Sorted(maps.Keys(f.values)) {
			c.value += " WHEN " + literal(old) + " THEN " + literal(f.values[old])
		}
		c.value += " ELSE " + column + " END"
	}
	return c
}

func (f fieldPair) toText(column string, from, to cell.Class) conversion {
	c := conversion{value: cast(column, "TEXT")}
	switch from {
	case cell.Text, cell.Enum:
		c.value = column
	case cell.Bool:
		c.value = fmt.Sprintf("CASE WHEN %s THEN 'true' ELSE 'false' END", column)
	case cell.Ref:
		c.value = fmt.Sprintf("coalesce(%s, '')", c.value)
	case cell.Real:
		c.damage = []string{cast(c.value, "REAL") + " <> " + column}
	}
	switch to {
	case cell.Blob:
		c.value = cast(c.value, "BLOB")
	case cell.Enum:
		c.damage = append(c.damage, c.value+" NOT IN "+literalList(f.new.Values))
	}
	return c
}

// asNumber reads any scalar column as a number.
func asNumber(column string, from, to cell.Class) conversion {
	switch from {
	case cell.Ref:
		return conversion{value: "coalesce(" + column + ", 0)"}
	case cell.Bool, cell.Integer, cell.Real:
		return conversion{value: column}
	case cell.Blob:
		column = cast(column, "TEXT")
	}
	holdsNUL := "instr(" + cast(column, "BLOB") + ", x'00')"
	switch to {
	case cell.Bool:
		column = fmt.Sprintf("CASE lower(%s) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE %[1]s END", column)
	case cell.Ref:
		column = fmt.Sprintf("coalesce(nullif(%s, ''), '0')", column)
	}
	// A cast takes what it can from any text, while a comparison converts only text that is a number from its start to its
	// end, or to a NUL.
	value := cast(column, "NUMERIC")
	return conversion{value, []string{value + " <> " + column, holdsNUL}}
}

func (f fieldPair) toNumber(c conversion, from, to cell.Class) conversion {
	n := c.value
	refuse := func(format string) { c.damage = append(c.damage, fmt.Sprintf(format, n, c.value)) }
	switch {
	case to == cell.Bool:
		c.value = cast(n, "INTEGER")
		refuse("%[1]s NOT IN (0, 1)")
	case to == cell.Ref:
		c.value = "nullif(" + cast(n, "INTEGER") + ", 0)"
		refuse(`(%[1]s <> 0 AND %[1]s NOT IN (SELECT "handle" FROM "entity"))`)
	case f.new.Type == schema.TypeFloat32:
		// Veltkamp's split by 2^29 + 1 rounds to 24 bits, for which SQL has no cast.
		c.value = fmt.Sprintf("(%s * 536870913.0 - (%[1]s * 536870913.0 - %[1]s))", n)
		refuse("%[1]s NOT BETWEEN -3.4028234663852886e38 AND 3.4028234663852886e38")
		if !f.rounds() {
			refuse("%[1]s <> %[2]s")
		}
	default:
		c.value = cast(n, codecOf(f.new).SQL)
		if from != to && from != cell.Bool {
			refuse("%[1]s <> %[2]s")
		}
		if f.new.Type == schema.TypeInt32 {
			refuse("%[1]s NOT BETWEEN -2147483648 AND 2147483647")
		}
	}
	return c
}

func cast(value, to string) string { return "CAST(" + value + " AS " + to + ")" }

func literalList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}
