package model

import (
	"reflect"
	"strconv"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type handle = store.Handle

type Side uint16

func (Side) Values() []string { return []string{"red", "green", "blue"} }

type (
	Anchor struct {
		To handle `ecs:"on_delete=restrict"`
	}
	Focus struct {
		To    handle
		Level int32 `ecs:"index,min=0"`
	}
	Health struct {
		Points int64 `ecs:"min=0,max=Most"`
		Most   int32 `ecs:"default=9,max=9,clamp"`
	}
	Leash struct {
		To handle `ecs:"on_delete=remove"`
	}
	Name struct {
		Word string `ecs:"unique"`
	}
	Parent struct {
		To handle `ecs:"on_delete=despawn"`
	}
	Sail struct{}
	Team struct {
		Side Side `ecs:"index"`
		Foe  handle
	}
	Turret struct {
		Aim    handle `ecs:"on_delete=remove"`
		Pocket int32
		Spare  handle
	}
	Velocity struct{ X, Y float64 }
	Weather  struct{ Wind float32 }
)

// A kind is a component. They are in the order of their names.
type kind int

const (
	anchor kind = iota
	focus
	health
	leash
	name
	parent
	position
	sail
	team
	turret
	velocity
	weather
	kinds
)

// A row holds the fields of any component as numbers.
type row [3]float64

// A role says what a field holds.
type role int

const (
	small role = iota
	float
	word
	side
	clears
	removes
	despawns
	restricts
)

func (r role) isRef() bool { return r >= clears }

type field struct {
	name    string
	role    role
	indexed bool
}

// declared repeats by hand what the structs say, so that the model does not rely on package schema.
var declared = [kinds]struct {
	name   string
	fields []field
}{
	anchor:   {"anchor", []field{{"to", restricts, true}}},
	focus:    {"focus", []field{{"to", clears, true}, {"level", small, true}}},
	health:   {"health", []field{{"points", small, false}, {"most", small, false}}},
	leash:    {"leash", []field{{"to", removes, true}}},
	name:     {"name", []field{{"word", word, true}}},
	parent:   {"parent", []field{{"to", despawns, true}}},
	position: {"position", []field{{"x", float, false}, {"y", float, false}, {"z", float, false}}},
	sail:     {"sail", nil},
	team:     {"team", []field{{"side", side, true}, {"foe", clears, true}}},
	turret:   {"turret", []field{{"aim", removes, true}, {"pocket", small, false}, {"spare", clears, true}}},
	velocity: {"velocity", []field{{"x", float, false}, {"y", float, false}}},
	weather:  {"weather", []field{{"wind", float, false}}},
}

func (k kind) String() string  { return declared[k].name }
func (k kind) fields() []field { return declared[k].fields }

// ship is what the only template gives.
var ship = entity{template: "ship", rows: [kinds][]row{
	focus: {{0, 3}}, health: {{5, 9}}, position: {{}}, turret: {{0, 1}, {0, 2}}, velocity: {{1, 0}},
}}

func newSchema() (*schema.Schema, error) {
	s, err := schema.New(
		schema.Of[Anchor](), schema.Of[Focus](schema.Transient), schema.Of[Health](), schema.Of[Leash](), schema.Of[Name](),
		schema.Of[Parent](), schema.Of[Sail](schema.Requires("velocity")), schema.Of[Team](),
		schema.Of[Turret](schema.Multiple(), schema.UniqueTogether("aim", "pocket")),
		schema.Of[Velocity](schema.Hot), schema.Of[Weather](schema.Hot, schema.Singleton()))
	if err != nil {
		return nil, err
	}
	return s.WithTemplates(schema.Template{Name: "ship", Parts: []schema.Part{
		{Component: "focus", Values: schema.Values{"level": 3}},
		{Component: "health", Values: schema.Values{"points": 5}},
		{Component: "turret", Instances: []schema.Values{{"pocket": 1}, {"pocket": 2}}},
		{Component: "velocity", Values: schema.Values{"x": 1, "y": 0}},
	}})
}

// value returns a field's value as Eq, Entity.Set and SQL take it.
func (f field) value(v float64) any {
	switch f.role {
	case float:
		return v
	case word:
		return strconv.Itoa(int(v))
	case side:
		return Side(0).Values()[int(v)]
	}
	return int64(v)
}

func rowOf[T any](value T) (r row) {
	v := reflect.ValueOf(&value).Elem()
	for i := range v.NumField() {
		switch f := v.Field(i); {
		case f.CanFloat():
			r[i] = f.Float()
		case f.CanInt():
			r[i] = float64(f.Int())
		case f.CanUint():
			r[i] = float64(f.Uint())
		default:
			r[i], _ = strconv.ParseFloat(f.String(), 64)
		}
	}
	return r
}

func structOf[T any](r row) (value T) {
	v := reflect.ValueOf(&value).Elem()
	for i := range v.NumField() {
		if f := v.Field(i); f.Kind() == reflect.String {
			f.SetString(strconv.Itoa(int(r[i])))
		} else {
			f.Set(reflect.ValueOf(r[i]).Convert(f.Type()))
		}
	}
	return value
}

func mapped[A, B any](from []A, convert func(A) B) (to []B) {
	for _, a := range from {
		to = append(to, convert(a))
	}
	return to
}
