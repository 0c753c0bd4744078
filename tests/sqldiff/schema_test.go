package sqldiff

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
)

var moods = []string{"a", "B", "b", "calm"}

// components has every field type with and without an index, every storage, and names that are keywords.
func components() []schema.Component {
	return []schema.Component{
		{Name: "unit", Fields: []schema.Field{
			{Name: "level", Type: schema.TypeInt, Index: true, Default: 3},
			{Name: "speed", Type: schema.TypeFloat, Index: true},
			{Name: "name", Type: schema.TypeString, Index: true, Default: "it's"},
			{Name: "ready", Type: schema.TypeBool, Index: true},
			{Name: "seal", Type: schema.TypeBytes, Index: true},
			{Name: "mood", Type: schema.TypeEnum, Values: moods, Index: true},
			{Name: "home", Type: schema.TypeVec2, Index: true},
			{Name: "target", Type: schema.TypeRef},
		}},
		{Name: "note", Storage: schema.Transient, Fields: []schema.Field{
			{Name: "size", Type: schema.TypeInt},
			{Name: "small", Type: schema.TypeInt32, Index: true},
			{Name: "weight", Type: schema.TypeFloat32, Index: true},
			{Name: "text", Type: schema.TypeString},
			{Name: "data", Type: schema.TypeBytes},
		}},
		{Name: "group", Storage: schema.Hot, Fields: []schema.Field{
			{Name: "order", Type: schema.TypeInt32, Min: "-5", Max: "1000"},
			{Name: "mood", Type: schema.TypeEnum, Values: moods, Default: "calm"},
			{Name: "open", Type: schema.TypeBool, Default: true},
			{Name: "ratio", Type: schema.TypeFloat32},
			{Name: "wind", Type: schema.TypeVec3},
		}},
		{Name: "cargo", Multiple: true, Fields: []schema.Field{
			{Name: "item", Type: schema.TypeString, Index: true},
			{Name: "count", Type: schema.TypeInt},
			{Name: "mass", Type: schema.TypeFloat, Default: 0.5},
			{Name: "owner", Type: schema.TypeRef, OnDelete: schema.Remove},
		}},
		{Name: "seat", Unique: [][]string{{"ship", "number"}}, Fields: []schema.Field{
			{Name: "ship", Type: schema.TypeRef},
			{Name: "number", Type: schema.TypeInt},
			{Name: "code", Type: schema.TypeString, Unique: true},
		}},
		{Name: "weather", Singleton: true, Fields: []schema.Field{{Name: "rain", Type: schema.TypeFloat}}},
		{Name: "frozen"},
	}
}

// settle does to the plain tables what a world does at once: on_delete, 0 for no ref, and instances without gaps.
const settle = `
	UPDATE unit SET target = NULL WHERE target = 0 OR target IN gone;
	UPDATE seat SET ship = NULL WHERE ship = 0 OR ship IN gone;
	UPDATE cargo SET owner = NULL WHERE owner = 0;
	DELETE FROM cargo WHERE owner IN gone;
	UPDATE cargo SET instance = instance + 1e9;
	UPDATE cargo SET instance = n FROM (
		SELECT handle AS h, instance AS i, row_number() OVER (PARTITION BY handle ORDER BY instance) - 1 AS n FROM cargo
	) WHERE handle = h AND instance = i;
	DELETE FROM gone`

// broken finds what a world refuses when a transaction ends, and the plain tables let through.
const broken = `SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_check)
	OR (SELECT count(*) > 1 FROM weather)
	OR (SELECT count(*) > count(DISTINCT code) FROM seat)
	OR EXISTS (SELECT 1 FROM seat WHERE ship NOT NULL GROUP BY ship, number HAVING count(*) > 1)`

// A table is what the generator knows of one.
type table struct {
	name   string
	keys   []column
	fields []column
}

type column struct {
	name string
	kind schema.Type
}

func (t table) columns() []column { return slices.Concat(t.keys, t.fields) }

// tablesOf lists the components, and then entity.
func tablesOf(s *schema.Schema) (tables []table) {
	handle := column{"handle", schema.TypeRef}
	for _, c := range s.Components() {
		t := table{name: c.Name, keys: []column{handle}}
		if c.Multiple {
			t.keys = append(t.keys, column{"instance", schema.TypeInt32})
		}
		for _, f := range c.Fields {
			kind := f.Type
			if kind == schema.TypeVec2 || kind == schema.TypeVec3 {
				kind = schema.TypeFloat
			}
			for _, name := range c.Columns(f) {
				t.fields = append(t.fields, column{name, kind})
			}
		}
		tables = append(tables, t)
	}
	return append(tables, table{name: "entity", keys: []column{handle}})
}
