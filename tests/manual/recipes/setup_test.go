package recipes_test

import (
	"log"
	"os"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func declare(components ...schema.Component) *schema.Schema {
	s, err := schema.New(components...)
	check(err)
	return s
}

func open(path string, o store.Options) *store.World {
	w, err := store.Open(path, o)
	check(err)
	return w
}

func exec(w *store.World, text string) {
	check(w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec(text)
		return err
	}))
}

func ask(w *store.World, query string) (answer string) {
	check(w.View(func(tx *store.Tx) error { return tx.Get(&answer, query) }))
	return answer
}

// inScratchFolder changes to an empty folder, until leave removes it.
func inScratchFolder() (leave func()) {
	home, err := os.Getwd()
	check(err)
	scratch, err := os.MkdirTemp("", "recipes")
	check(err)
	check(os.Chdir(scratch))
	return func() {
		check(os.Chdir(home))
		check(os.RemoveAll(scratch))
	}
}
