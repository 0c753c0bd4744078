package recipes_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type Colony struct {
	Name string
	Day  int
}

func printMenu() error {
	slots, err := filepath.Glob("saves/*.db")
	for _, slot := range slots {
		save, err := store.Peek(slot)
		if err != nil {
			fmt.Println(filepath.Base(slot), "cannot be read")
			continue
		}
		colony := save.Singletons["colony"]
		fmt.Println(filepath.Base(slot), colony["name"], "day", colony["day"])
	}
	return err
}

func loadSlot(slot string, o store.Options) (*store.World, error) {
	saved, err := store.Open(slot, store.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(saved.Backup("current.db"), saved.Close()); err != nil {
		return nil, err
	}
	return store.Open("current.db", o)
}

func Example_saveSlots() {
	defer inScratchFolder()()
	options := store.Options{Schema: declare(schema.Of[Colony](schema.Singleton()))}
	w := open("current.db", options)
	exec(w, `INSERT INTO entity DEFAULT VALUES; INSERT INTO colony VALUES (1, 'Hope', 12)`)

	check(os.MkdirAll("saves", 0o777))
	check(w.Backup("saves/1.db"))

	exec(w, `UPDATE colony SET day = 40`)
	check(os.WriteFile("saves/2.db", []byte("no world"), 0o666))
	check(printMenu())
	check(w.Close())
	w, err := loadSlot("saves/1.db", options)
	check(err)
	defer w.Close()
	fmt.Println("playing day", ask(w, `SELECT day FROM colony`))
	// Output:
	// 1.db Hope day 12
	// 2.db cannot be read
	// playing day 12
}
