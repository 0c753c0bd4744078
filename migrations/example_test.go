package migrations_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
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

// The second release of a game renames a field in a generated file, and changes its values in Go.
func Example() {
	dir, err := os.MkdirTemp("", "game")
	check(err)
	defer os.RemoveAll(dir)
	folder, save := filepath.Join(dir, "migrations"), filepath.Join(dir, "world.db")
	firstRelease(folder, save)

	type Purse struct{ Pence int }
	s, err := schema.New(schema.Of[Purse]())
	check(err)
	_, err = migrations.New(folder, "pence", migrations.Options{Schema: s, Renames: []string{"purse.pounds=pence"}})
	check(err)

	scale := migrations.Func{Version: 3, Name: "scale", Up: func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE purse SET pence = pence * ?", 100)
		return err
	}}
	w, err := store.Open(save, store.Options{Schema: s, Migrations: os.DirFS(folder), GoMigrations: []migrations.Func{scale}})
	check(err)
	defer w.Close()

	fmt.Println(w.Upgrade().Pending, filepath.Base(w.Upgrade().OldFile))
	check(w.View(func(tx *store.Tx) error {
		fmt.Println(store.MustBind[Purse](w).Get(tx, 1))
		return nil
	}))
	// Output:
	// [00002_pence.sql 00003_scale.go] world.db.old
	// {700} true
}

func firstRelease(folder, save string) {
	type Purse struct{ Pounds int }
	s, err := schema.New(schema.Of[Purse]())
	check(err)
	_, err = migrations.New(folder, "baseline", migrations.Options{Schema: s})
	check(err)
	w, err := store.Open(save, store.Options{Schema: s, Migrations: os.DirFS(folder), Init: func(tx *store.Tx) error {
		store.MustBind[Purse](tx.World()).Set(tx, tx.Spawn(), Purse{Pounds: 7})
		return nil
	}})
	check(err)
	check(w.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
