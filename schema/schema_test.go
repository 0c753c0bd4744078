package schema_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	_ "modernc.org/sqlite"

	"github.com/ecsql/ecsql/schema"
)

type Side uint16

func (Side) Values() []string { return []string{"port", "it's aft"} }

type EveryType struct {
	Afloat bool          `ecs:"default=true"`
	MaxHP  int           `ecs:"default=9223372036854775807,min=1" description:"At full repair"`
	Order  int32         `ecs:"default=-3,max=MaxHP"`
	Mass   float64       `ecs:"default=5e-324,min=0"`
	Drag   float32       `ecs:"default=0.1,max=0.1"`
	Label  string        `ecs:"name=title,unique,default='a, ''b'';\x00'"`
	Chart  schema.Bytes  `ecs:"default=AP8="`
	Side   Side          `ecs:"default='it''s aft'"`
	Anchor schema.Vec2   `ecs:"index,default=(1, 2),max=10"`
	Wind   schema.Vec3   `ecs:"index=false"`
	Owner  schema.Handle `ecs:"on_delete=despawn"`
}

func mustNew(t *testing.T, components ...schema.Component) *schema.Schema {
	t.Helper()
	s, err := schema.New(components...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantInvalid(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, schema.ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an invalid declaration with %q", err, want)
	}
}

func TestOfReadsTypesAndTags(t *testing.T) {
	c, err := mustNew(t, schema.Of[EveryType](schema.Multiple(), schema.Requires("Position"), schema.UniqueTogether("Owner", "Side"))).Component("EveryType")
	if err != nil {
		t.Fatal(err)
	}
	want := schema.Component{
		Name: "every_type", Storage: schema.Persistent, Multiple: true, Required: []string{"position"}, Unique: [][]string{{"owner", "side"}},
		Fields: []schema.Field{
			{Name: "afloat", Type: schema.TypeBool, Default: true},
			{Name: "max_hp", Type: schema.TypeInt, Default: int64(math.MaxInt64), Min: "1", Description: "At full repair"},
			{Name: "order", Type: schema.TypeInt32, Default: int32(-3), Max: "max_hp"},
			{Name: "mass", Type: schema.TypeFloat, Default: 5e-324, Min: "0"},
			{Name: "drag", Type: schema.TypeFloat32, Default: float32(0.1), Max: "0.1"},
			{Name: "title", Type: schema.TypeString, Default: "a, 'b';\x00", Unique: true},
			{Name: "chart", Type: schema.TypeBytes, Default: schema.Bytes("\x00\xff")},
			{Name: "side", Type: schema.TypeEnum, Default: "it's aft", Values: Side(0).Values()},
			{Name: "anchor", Type: schema.TypeVec2, Default: schema.Vec2{X: 1, Y: 2}, Max: "10", Index: true},
			{Name: "wind", Type: schema.TypeVec3},
			{Name: "owner", Type: schema.TypeRef, OnDelete: schema.Despawn},
		},
	}
	if diff := cmp.Diff(want, c, cmp.AllowUnexported(c)); diff != "" {
		t.Error(diff)
	}
}

type boxed[T any] struct{ Value T }

// These names become columns in saves, so they can never change.
func TestOfNamesInSnakeCase(t *testing.T) {
	var names []string
	for _, f := range schema.Of[struct{ MaxHP, HPBar, TargetIDs, Level2Boss, UIIsOpen, X, ÉtéChaud int }]().Fields {
		names = append(names, f.Name)
	}
	if got, want := strings.Join(names, " "), "max_hp hp_bar target_ids level2_boss ui_is_open x été_chaud"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	mustNew(t, schema.Of[boxed[int]](schema.Named("box")))
}

func TestFaultyDeclarations(t *testing.T) {
	type path struct{ Steps []int }
	type typo struct {
		A int `ecs:"defualt=1"`
	}
	with := func(fields ...schema.Field) schema.Component { return schema.Component{Name: "a", Fields: fields} }
	number := func(name string) schema.Field { return schema.Field{Name: name, Type: schema.TypeInt} }
	for want, components := range map[string][]schema.Component{
		`"Entity" cannot name a component: it is reserved`: {{Name: "Entity"}},
		`"near" cannot`:                {{Name: "near"}},
		`start with "ecs_"`:            {{Name: "ECS_state"}},
		`start with "sqlite_"`:         {{Name: "sqlite_master"}},
		"only letters":                 {{Name: `a"; DROP`}},
		"start it with a letter":       {{Name: "2d"}},
		"only in case or underscores":  {{Name: "big_gun"}, {Name: "BigGun"}},
		`"a" is declared twice`:        {{Name: "a"}, {Name: "a"}},
		`"Handle" cannot name a field`: {with(number("Handle"))},
		`field "HP" differs`:           {with(number("hp"), number("HP"))},
		"both need the column v_x":     {with(number("v_x"), schema.Field{Name: "v", Type: schema.TypeVec2})},
		`did you mean "float"`:         {with(schema.Field{Name: "b", Type: "flot"})},
		"an enum needs":                {with(schema.Field{Name: "b", Type: schema.TypeEnum})},
		"above its max":                {with(schema.Field{Name: "b", Type: schema.TypeInt, Min: "2", Max: "1"})},
		"the default of a.b is 0":      {with(schema.Field{Name: "b", Type: schema.TypeInt, Min: "2", Default: 0})},
		"a ref starts as none":         {with(schema.Field{Name: "b", Type: schema.TypeRef, Default: 3})},
		"not a finite number":          {with(schema.Field{Name: "b", Type: schema.TypeFloat, Default: math.NaN()})},
		"position is built in":         {{Name: "position", Fields: []schema.Field{number("x")}}},
		"cannot require":               {{Name: "a", Required: []string{"b"}}, {Name: "b", Storage: schema.Transient}},
		"cannot be multiple":           {{Name: "a", Storage: schema.Hot, Multiple: true}},
		"a hot component holds only":   {schema.Of[EveryType](schema.Hot)},
		"a []int cannot be saved":      {schema.Of[path]()},
		`did you mean "default"`:       {schema.Of[typo]()},
		"with schema.Named":            {schema.Of[struct{}]()},
		"give it one":                  {schema.Of[boxed[int]]()},
		"a component is a struct":      {schema.Of[int]()},
	} {
		_, err := schema.New(components...)
		wantInvalid(t, err, want)
	}
	mustNew(t, schema.Of[path](schema.Transient))
}

func TestJSONRoundTrip(t *testing.T) {
	s, err := mustNew(t, schema.Of[EveryType](), schema.Component{Name: "tag", Multiple: true}).WithTemplates(
		schema.Template{Name: "a", Parts: []schema.Part{
			{Component: "every_type", Values: schema.Values{"title": "", "mass": math.MaxFloat64, "owner": schema.MaxHandle}},
			{Component: "tag", Instances: []schema.Values{{}, {}}},
		}})
	if err == nil { // A template that was renamed keeps its old spelling too.
		s, err = s.WithTemplates(schema.Template{Name: "A", Parent: "a", Parts: []schema.Part{{Component: "tag", Drop: true}}})
	}
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(s)
	var read schema.Schema
	if err := errors.Join(err, json.Unmarshal(data, &read)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(s, &read, cmp.AllowUnexported(read, schema.Component{})); diff != "" {
		t.Error(diff)
	}
	if err := json.Unmarshal([]byte(`{"components": [{"name": "entity"}]}`), &read); !errors.Is(err, schema.ErrInvalid) {
		t.Errorf("a reserved name gave %v", err)
	}
}

func TestSQLiteAcceptsAndEnforcesDDL(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	statements := []string{"CREATE TABLE entity (handle INTEGER PRIMARY KEY)"}
	for _, c := range mustNew(t,
		schema.Of[EveryType](schema.Named("group")), schema.Component{Name: "метка"},
		schema.Of[EveryType](schema.Multiple(), schema.UniqueTogether("owner", "wind")),
	).Components() {
		statements = append(statements, c.DDL()...)
	}
	for _, statement := range append(statements, `INSERT INTO "group" (handle) VALUES (1)`) {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	var defaults bool
	err = db.QueryRow(`SELECT title = ? AND chart = x'00ff' AND side = ? AND drag = ? AND mass = ? AND anchor_y = 2 AND owner IS NULL FROM "group"`,
		"a, 'b';\x00", "it's aft", float64(float32(0.1)), 5e-324).Scan(&defaults)
	if err != nil || !defaults {
		t.Errorf("the defaults differ: %v", err)
	}
	for _, change := range []string{"afloat = 2", "max_hp = 0", `"order" = 2147483648`, `max_hp = 1, "order" = 2`, "side = 'up'", "anchor_y = 11", "mass = 'a'"} {
		if _, err := db.Exec(`UPDATE "group" SET ` + change); err == nil {
			t.Errorf("%s was accepted", change)
		}
	}
	if _, err := db.Exec(`INSERT INTO "group" (handle) VALUES (2)`); err == nil {
		t.Error("a second row with the same title was accepted")
	}
}
