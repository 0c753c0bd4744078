package schema_test

import (
	"fmt"
	"log"

	"github.com/ecsql/ecsql/schema"
)

func ExampleOf() {
	type Fuel struct {
		Litres float64 `ecs:"default=40,min=0"`
	}
	s, err := schema.New(schema.Of[Fuel](schema.Hot))
	if err != nil {
		log.Fatal(err)
	}
	fuel, _ := s.Component("fuel")
	fmt.Println(fuel.DDL()[0])
	// Output:
	// CREATE TABLE "fuel" (
	//     "handle" INTEGER PRIMARY KEY REFERENCES "entity" ("handle") DEFERRABLE INITIALLY DEFERRED,
	//     "litres" REAL NOT NULL DEFAULT 40.0 CHECK ("litres" >= 0.0)
	// ) STRICT
}

// New reports every fault at once, each as an [*schema.Error].
func ExampleNew() {
	_, err := schema.New(schema.Component{Name: "hull", Storage: schema.Hot, Fields: []schema.Field{
		{Name: "maxPlates", Type: schema.TypeInt, Default: 20},
		{Name: "plates", Type: schema.TypeInt, Max: "maxPlate"},
		{Name: "label", Type: schema.TypeString},
	}})
	fmt.Println(err)
	// Output:
	// hull.plates: hull has no field "maxPlate"; did you mean "maxPlates"?
	// hull.label: a hot component holds only numbers, bools, vectors and enums, not a string
}

func ExampleSchema_WithTemplates() {
	type Engine struct{ Power, Cylinders int }
	s, err := schema.New(schema.Of[Engine]())
	if err != nil {
		log.Fatal(err)
	}
	s, err = s.WithTemplates(
		schema.Template{Name: "car", Parts: []schema.Part{{Component: "engine", Values: schema.Values{"power": 90, "cylinders": 4}}}},
		schema.Template{Name: "racer", Parent: "car", Parts: []schema.Part{{Component: "engine", Values: schema.Values{"power": 400}}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	racer, _ := s.Resolve("racer")
	fmt.Println(racer.Parts[0].Values)
	// Output: map[cylinders:4 power:400]
}
