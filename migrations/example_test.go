package migrations_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

// A game declared in Go calls New from a small program of its own, each time its declarations change.
func ExampleNew() {
	dir, err := os.MkdirTemp("", "migrations")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	write := func(name string, field schema.Field, renames ...string) {
		s, err := schema.New(schema.Component{Name: "health", Fields: []schema.Field{field}})
		if err != nil {
			log.Fatal(err)
		}
		file, err := migrations.New(dir, name, migrations.Options{Schema: s, Renames: renames})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", filepath.Base(file.Path), file.Changes)
	}

	write("baseline", schema.Field{Name: "hp", Type: schema.TypeInt})
	write("finer health", schema.Field{Name: "current", Type: schema.TypeFloat}, "health.hp=current")
	// Output:
	// 00001_baseline.sql ["health is new" "position is new"]
	// 00002_finer_health.sql ["health.hp is renamed to current" "health.current changes from int to float"]
}
