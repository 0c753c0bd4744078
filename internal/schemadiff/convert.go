package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/shape"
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
	from, to := codecOf(f.old.Item()), codecOf(f.new.Item())
	return from.Class == cell.Real && to.Class == cell.Real && !from.Narrow() && to.Narrow()
}

// convert returns the conversion of one of the field's columns.
func (f fieldPair) convert(column string) conversion {
	from, to := codecOf(*f.old).Class, codecOf(f.new).Class
	switch {
	case from == cell.Enum && to == cell.Enum:
		return f.toEnum(column)
	case f.old.Type == f.new.Type || shape.IsVector(f.new):
		return conversion{value: column}
	case to == cell.Text || to == cell.Blob || to == cell.Enum:
		return f.toText(column, from, to)
	}
	return f.toNumber(asNumber(column, from, to), from, to)
}

func (f fieldPair) toEnum(column string) conversion {
	c := conversion{value: translate(column, f.values)}
	if lost := f.lostValues(); len(lost) > 0 {
		c.damage = []string{column + " IN " + literalList(lost)}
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
		if codecOf(*f.old).Narrow() {
			c.value = cast(shortest(column), "TEXT")
		} else {
			c.damage = []string{cast(c.value, "REAL") + " <> " + column}
		}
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
	case to == cell.Real && codecOf(f.new).Narrow():
		c.value = toFloat32(n)
		refuse("%[1]s NOT BETWEEN -3.4028234663852886e38 AND 3.4028234663852886e38")
		if codecOf(*f.old).InText() || from == cell.Enum { // Text may be how a float32 is printed.
			c.damage = append(c.damage, fmt.Sprintf("%s NOT IN (%s, %s)", n, c.value, strings.Join(decimals(c.value), ", ")))
		} else if !f.rounds() {
			refuse("%[1]s <> %[2]s")
		}
	default:
		c.value = cast(n, codecOf(f.new).SQL)
		if from != to && from != cell.Bool {
			refuse("%[1]s <> %[2]s")
		}
		if codecOf(f.new).Narrow() {
			refuse("%[1]s NOT BETWEEN -2147483648 AND 2147483647")
		}
	}
	return c
}

// toFloat32 rounds to 24 bits, for which SQL has no cast, by Veltkamp's split with 2^29 + 1.
func toFloat32(n string) string {
	return fmt.Sprintf("(%s * 536870913.0 - (%[1]s * 536870913.0 - %[1]s))", n)
}

// decimals returns a float32 rounded to 6, 7, 8 and 9 digits. Six keep whatever was typed with no more, and nine tell
// all float32s apart.
func decimals(n string) (rounded []string) {
	for digits := 6; digits <= 9; digits++ {
		rounded = append(rounded, cast(fmt.Sprintf("printf('%%.%dg', %s)", digits, n), "REAL"))
	}
	return rounded
}

// shortest returns the number with the fewest digits that reads back as a float32: 0.1, and not 0.10000000149011612.
func shortest(n string) string {
	candidates := decimals(n)
	text := "CASE " + n
	for _, candidate := range candidates[:3] {
		text += "\n        WHEN " + toFloat32(candidate) + " THEN " + candidate
	}
	return text + "\n        ELSE " + candidates[3] + " END"
}

// translate returns the new name of the one in a column.
func translate(column string, names map[string]string) string {
	if len(names) == 0 {
		return column
	}
	text := "CASE " + column
	for _, old := range slices.Sorted(maps.Keys(names)) {
		text += " WHEN " + literal(old) + " THEN " + literal(names[old])
	}
	return text + " ELSE " + column + " END"
}

func cast(value, to string) string { return "CAST(" + value + " AS " + to + ")" }

func literalList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}
