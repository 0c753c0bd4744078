package schemadiff

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
)

// itemValue is one item of a list, within mapItems and anyItem. Their list must be named with its table, since
// json_each has columns such as path and type.
const itemValue = `"list:item".value`

func mapItems(list, item string) string {
	return fmt.Sprintf(`(SELECT json_group_array(%s) FROM json_each(%s) AS "list:item")`, item, list)
}

func anyItem(list, condition string) string {
	return fmt.Sprintf(`EXISTS (SELECT 1 FROM json_each(%s) AS "list:item" WHERE %s)`, list, condition)
}

func (f fieldPair) hasList() bool {
	return f.old.Type == schema.TypeList || f.new.Type == schema.TypeList
}

// items returns the pair of what the fields hold one or many of.
func (f fieldPair) items() fieldPair {
	old := f.old.Item()
	return fieldPair{old: &old, new: f.new.Item(), values: f.values}
}

// convertList converts a field that is a list before, after or both. It takes the old columns, and returns a value for
// each new one and the conditions that mean damage.
func (f fieldPair) convertList(columns []string) (values, damage []string) {
	item, first := f.items(), columns[0]
	switch {
	case f.unchanged():
		return columns, nil
	case f.old.Type != schema.TypeList:
		values, damage = item.convertLanes(columns)
		list := "json_array(" + toJSON(item.new, values) + ")"
		if item.new.Type == schema.TypeTemplate {
			list = fmt.Sprintf("iif(%s = '', '[]', %s)", values[0], list)
		}
		return []string{list}, damage
	case f.new.Type != schema.TypeList:
		values, damage = item.convertLanes(fromJSON(*item.old, "("+first+" ->> 0)"))
		if item.new.Type == schema.TypeTemplate {
			return []string{"coalesce(" + values[0] + ", '')"}, append(damage, "json_array_length("+first+") > 1")
		}
		return values, append(damage, "json_array_length("+first+") <> 1")
	}
	values, damage = item.convertLanes(fromJSON(*item.old, itemValue))
	if len(damage) > 0 {
		damage = []string{anyItem(first, strings.Join(damage, " OR "))}
	}
	return []string{mapItems(first, toJSON(item.new, values))}, damage
}

func (f fieldPair) convertLanes(olds []string) (values, damage []string) {
	lanes := codecOf(f.new).Lanes
	for _, old := range olds[:min(lanes, len(olds))] {
		c := f.convert(old)
		values = append(values, c.value)
		damage = append(damage, c.damage...)
	}
	if len(olds) < lanes {
		values = append(values, "0.0")
	} else if len(olds) > lanes {
		damage = append(damage, olds[lanes]+" <> 0")
	}
	return values, damage
}

// toJSON returns a value, given by its columns, as an argument of json_array.
func toJSON(item schema.Field, columns []string) string {
	switch codec := codecOf(item); {
	case codec.Lanes > 1:
		return "json_array(" + strings.Join(columns, ", ") + ")"
	case codec.Class == cell.Bool:
		return "json(iif(" + columns[0] + ", 'true', 'false'))"
	case codec.Class == cell.Real && codec.Narrow():
		return shortest(columns[0])
	}
	return columns[0]
}

// fromJSON returns the columns of an item that SQLite has taken out of a list.
func fromJSON(item schema.Field, value string) (columns []string) {
	switch codec := codecOf(item); {
	case codec.Lanes > 1:
		for lane := range codec.Lanes {
			columns = append(columns, cast(fmt.Sprintf("coalesce(%s ->> %d, 0)", value, lane), "REAL"))
		}
		return columns
	case codec.Class == cell.Real && codec.Narrow():
		return []string{toFloat32(value)}
	case codec.Class == cell.Real:
		return []string{cast(value, "REAL")}
	}
	return []string{value}
}
