package schema_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/features"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
)

type metres float32

// behavesAsASlice takes at least three items, and the JSON of them.
func behavesAsASlice[T schema.Item](t *testing.T, text string, items ...T) {
	t.Helper()
	list := schema.ListOf(items...)
	if !slices.Equal(list.Items(), items) || list.String() != text {
		t.Errorf("%v became %v, printed as %s", items, list.Items(), list)
	}
	for cut := range len(items) + 1 {
		head, tail := list.Slice(0, cut), list.Slice(cut, len(items))
		if head != schema.ListOf(items[:cut]...) || head.Append(tail.Items()...) != list {
			t.Errorf("%s was cut at %d into %s and %s", list, cut, head, tail)
		}
	}
	if changed := list.With(0, items[1]); changed.At(0) != items[1] || list.At(0) != items[0] || list.Slice(1, 1) != (schema.List[T]{}) {
		t.Errorf("%s with its second item first is %s", list, changed)
	}
	var back schema.List[T]
	data, _ := json.Marshal(list)
	if err := json.Unmarshal(data, &back); err != nil || back != list {
		t.Errorf("%s came back from %s as %s, %v", list, data, back, err)
	}
}

func TestListsOfEachType(t *testing.T) {
	behavesAsASlice(t, "[true,false,true]", true, false, true)
	behavesAsASlice[int64](t, "[-1,0,9223372036854775807]", -1, 0, math.MaxInt64)
	behavesAsASlice[int32](t, "[-2147483648,0,1]", math.MinInt32, 0, 1)
	behavesAsASlice[metres](t, "[0.1,2.0,0.0]", 0.1, 2, 0)
	behavesAsASlice(t, "[0.0,5.0e-324,1.0e+15]", math.Copysign(0, -1), 5e-324, 1e15)
	behavesAsASlice(t, `["","a\"\n","é"]`, "", "a\"\n", "é")
	behavesAsASlice[Side](t, `["it's aft","port","port"]`, 1, 0, 0)
	behavesAsASlice[schema.TemplateName](t, `["orc","","elf"]`, "orc", "", "elf")
	behavesAsASlice(t, "[[1.0,2.0],[0.0,0.0],[3.0,-4.5]]", schema.Vec2{X: 1, Y: 2}, schema.Vec2{}, schema.Vec2{X: 3, Y: -4.5})
	behavesAsASlice(t, "[[0.0,0.0,1.0],[0.0,0.0,0.0],[0.0,0.0,0.0]]", schema.Vec3{Z: 1}, schema.Vec3{}, schema.Vec3{})
}

func TestReadingAListAllocatesNothing(t *testing.T) {
	path, names := schema.ListOf(make([]schema.Vec2, 200)...), schema.ListOf("a", "b")
	allocations := testing.AllocsPerRun(10, func() {
		for _, step := range path.Slice(1, path.Len()).All() {
			if step.X != 0 || names.At(1) != "b" {
				t.Error("an item has changed")
			}
		}
	})
	if allocations > 0 {
		t.Errorf("it took %v allocations", allocations)
	}
}

func TestEveryTypeHasItsGoTypes(t *testing.T) {
	for _, name := range cell.Names() {
		for _, f := range []schema.Field{{Type: schema.Type(name)}, {Type: schema.TypeList, Of: schema.Type(name)}} {
			if cell.For(f.TypeName(), nil) == nil {
				continue
			}
			if shape.ValueType(f) == nil {
				t.Errorf("%s has no Go type", f.TypeName())
			} else if back := door.Open(new(schema.Schema)).FieldOf(shape.ValueType(f)); back.TypeName() != f.TypeName() && name != "enum" {
				t.Errorf("the Go type of %s declares %s", f.TypeName(), back.TypeName())
			}
		}
	}
}

type Patrol struct {
	Path   schema.List[schema.Vec2] `ecs:"default=[(1, 2), (3, 4)]"`
	Sides  schema.List[Side]        `ecs:"default=[port, port]"`
	Calls  schema.TemplateName      `ecs:"default=guard,index"`
	Morale int64                    `ecs:"min=0,clamp"`
}

func TestNewDeclarationsSurviveJSONAndNameTheirFeatures(t *testing.T) {
	if used := features.Used(mustNew(t, schema.Of[EveryType]())); used != nil {
		t.Errorf("released declarations use %q", used)
	}
	patrol := schema.Of[Patrol](schema.IndexTogether("Morale", "Calls"))
	patrol.InGo, patrol.Mod = true, "watch"
	s, err := mustNew(t, patrol).WithTemplates(
		schema.Template{Name: "a", Abstract: true, Children: []schema.Child{{Parts: []schema.Part{part("patrol", schema.Values{"sides": []Side{1}})}}}},
		schema.Template{Name: "b", Children: []schema.Child{}},
		schema.Template{Name: "c", Parent: "a", Parents: []string{"b"}})
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(s)
	back := new(schema.Schema)
	if err := json.Unmarshal(data, back); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(back); string(again) != string(data) || !slices.Equal(features.Used(back), features.Known()) {
		t.Errorf("%s came back as %s, with %q", data, again, features.Used(back))
	}
	c, _ := back.Component("patrol")
	if c.Fields[0].Default != schema.ListOf(schema.Vec2{X: 1, Y: 2}, schema.Vec2{X: 3, Y: 4}) || c.Fields[1].Default != schema.ListOf("port", "port") {
		t.Errorf("the fields are %v", c.Fields)
	}
}

func TestFaultyListsAndRules(t *testing.T) {
	with := func(f schema.Field) schema.Component {
		f.Name = "f"
		return schema.Component{Name: "c", Fields: []schema.Field{f, {Name: "n", Type: "int"}}}
	}
	ints := with(schema.Field{Type: "list", Of: "int"})
	for want, c := range map[string]schema.Component{
		"a list needs of":         with(schema.Field{Type: "list"}),
		`did you mean "vec2"`:     with(schema.Field{Type: "list", Of: "vect2"}),
		"multiple component with": with(schema.Field{Type: "list", Of: "ref"}),
		`no list of "list"`:       with(schema.Field{Type: "list", Of: "list"}),
		"only a list has of":      with(schema.Field{Type: "int", Of: "int"}),
		"no type \"list of int\"": with(schema.Field{Type: "list of int"}),
		"an enum needs":           with(schema.Field{Type: "list", Of: "enum"}),
		"have bounds, not a list": with(schema.Field{Type: "list", Of: "int", Min: "0"}),
		"cannot have index":       with(schema.Field{Type: "list", Of: "int", Index: true}),
		"item 1: 1.5 is not":      with(schema.Field{Type: "list", Of: "int", Default: []any{1, 1.5}}),
		"clamp needs":             with(schema.Field{Type: "int", Clamp: true}),
		"not among the values":    with(schema.Field{Type: "enum", Values: []string{"a"}, ModValues: map[string]string{"b": "m"}}),
		"enums, not a list":       {Name: "c", Storage: schema.Hot, Fields: ints.Fields},
		"indexes cannot list f":   {Name: "c", Fields: ints.Fields, Indexes: [][]string{{"n", "f"}}},
		`has no field "m"`:        {Name: "c", Fields: ints.Fields, Indexes: [][]string{{"n", "m"}}},
	} {
		_, err := schema.New(c)
		wantInvalid(t, err, want)
	}
	_, err := schema.New(schema.Component{Name: "ship", Required: []string{"aura"}}, schema.Component{Name: "aura", Mod: "magic"})
	wantInvalid(t, err, `belongs to the mod "magic"`)
}
