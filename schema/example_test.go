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
