package save_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/save"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lower changes a limit for one test.
func lower[T any](t *testing.T, limit *T, to T) {
	was := *limit
	*limit = to
	t.Cleanup(func() { *limit = was })
}

func floats(n int) (fields []schema.Field) {
	for i := range n {
		fields = append(fields, schema.Field{Name: fmt.Sprint("f", i), Type: schema.TypeFloat})
	}
	return fields
}

// greedySchema has what takes much memory and little disk: wide components, and templates with wide or long transients.
func greedySchema(t *testing.T, instances int, more ...schema.Component) *schema.Schema {
	s, err := schema.New(append(more,
		schema.Component{Name: "wide", Fields: floats(200)},
		schema.Component{Name: "aura", Storage: schema.Transient, Fields: floats(400)},
		schema.Component{Name: "path", Storage: schema.Transient, Multiple: true, Fields: floats(3)},
	)...)
	must(t, err)
	s, err = s.WithTemplates(
		schema.Template{Name: "ghost", Parts: []schema.Part{{Component: "aura"}}},
		schema.Template{Name: "walker", Parts: []schema.Part{{Component: "path", Instances: make([]schema.Values, instances)}}},
	)
	must(t, err)
	return s
}

// opens opens a world as a stranger's, with no schema.
func opens(t *testing.T, path string) {
	t.Helper()
	w, err := store.Open(path, store.Options{ReadOnly: true})
	must(t, err)
	must(t, w.Close())
}

func TestALongTransientListForEachEntityOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	w, err := store.Open(path, store.Options{Schema: greedySchema(t, 4096), Init: func(tx *store.Tx) error {
		tx.SpawnMany(20_000, "walker")
		return nil
	}})
	must(t, err)
	must(t, w.Close())
	opens(t, path)
	if info, err := os.Stat(path); err != nil || info.Size() > 4<<20 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestEveryWorldThatIsWrittenOpens(t *testing.T) {
	lower(t, &format.FreeMemory, -64<<20) // So even a small world needs more room than its rows take.
	padded := 0
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		path := filepath.Join(t.TempDir(), "world.db")
		o := store.Options{Schema: greedySchema(t, random.IntN(20_000)), SaveEvery: time.Duration(seed%2) * time.Hour}
		w, err := store.Open(path, o)
		must(t, err)
		for range 6 {
			must(t, w.Update(func(tx *store.Tx) error { return greedyStep(tx, random) }))
			must(t, errors.Join(w.Flush(), w.Backup(path+".bak")))
			opens(t, path)
			opens(t, path+".bak")
		}
		must(t, w.Close())
		if hasRoom(t, path) {
			padded++
		}
	}
	if padded == 0 {
		t.Error("no world came near the limit")
	}
}

func greedyStep(tx *store.Tx, random *rand.Rand) (err error) {
	tx.SpawnMany(random.IntN(2000), []string{"", "ghost", "walker"}[random.IntN(3)])
	switch random.IntN(4) {
	case 0:
		_, err = tx.Exec("INSERT INTO wide (handle) SELECT handle FROM entity WHERE handle % 256 = 0 AND handle NOT IN (SELECT handle FROM wide)")
	case 1:
		_, err = tx.Exec("INSERT INTO ecs_unload (handle) SELECT handle FROM entity WHERE handle % 3 = 0")
	case 2:
		_, err = tx.Exec("INSERT INTO ecs_load (handle) SELECT handle FROM unloaded.entity")
	}
	return err
}

// hasRoom reports whether a file is refused once its free pages are gone.
func hasRoom(t *testing.T, path string) bool {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	must(t, err)
	_, err = conn.Exec("VACUUM")
	must(t, errors.Join(err, conn.Close()))
	return errors.Is(errors.Join(store.Check(path)...), store.ErrDamaged)
}

func TestRowsThatBorrowALongDefaultOpenAfterAnUpgrade(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	sign := schema.Component{Name: "sign", Fields: floats(1)}
	w, err := store.Open(path, store.Options{Schema: greedySchema(t, 1, sign), Init: func(tx *store.Tx) error {
		tx.SpawnMany(2000, "")
		_, err := tx.Exec("INSERT INTO sign (handle) SELECT handle FROM entity")
		return err
	}})
	must(t, err)
	must(t, w.Close())
	sign.Fields = append(sign.Fields, schema.Field{Name: "text", Type: schema.TypeString, Default: strings.Repeat("x", 12_000)})
	w, err = store.Open(path, store.Options{Schema: greedySchema(t, 1, sign)})
	must(t, err)
	must(t, w.Close())
	opens(t, path)
}

func TestARowThatIsTooLongFailsItsCommit(t *testing.T) {
	lower(t, save.MaxRow, 5000)
	s, err := schema.New(schema.Component{Name: "book", Fields: []schema.Field{
		{Name: "text", Type: schema.TypeString}, {Name: "cover", Type: schema.TypeBytes},
	}})
	must(t, err)
	w, err := store.Open(filepath.Join(t.TempDir(), "world.db"), store.Options{Schema: s, SaveEvery: time.Hour})
	must(t, err)
	write := func(text, cover int) error {
		return w.Update(func(tx *store.Tx) error {
			_, err := tx.Exec("INSERT INTO book VALUES (?, ?, ?)", tx.Spawn(), strings.Repeat("x", text), make([]byte, cover))
			return err
		})
	}
	if err := write(3000, 3000); !errors.Is(err, store.ErrValue) || !strings.Contains(err.Error(), "book.cover is too long") {
		t.Errorf("got %v", err)
	}
	must(t, errors.Join(write(3000, 2000), w.Close()))
}

func TestAWorldOfManyComponentsIsSound(t *testing.T) {
	var components []schema.Component
	for i := range 300 {
		c := schema.Component{Name: fmt.Sprint("c", i), Fields: []schema.Field{{Name: "n", Type: schema.TypeInt, Unique: i%2 == 0}}}
		if i%2 == 1 {
			c.Storage = schema.Hot
		}
		components = append(components, c)
	}
	path := filepath.Join(t.TempDir(), "world.db")
	w, err := store.Open(path, store.Options{Schema: greedySchema(t, 1, components...), Init: func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT INTO c298 VALUES (?1, 1); INSERT INTO c299 VALUES (?1, 1)", tx.Spawn())
		return err
	}})
	must(t, err)
	must(t, w.Update(func(tx *store.Tx) error {
		_, err := tx.Exec("UPDATE c299 SET n = 2")
		return err
	}))
	other, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	must(t, err)
	defer other.Close()
	if _, err := other.Exec("UPDATE c299 SET n = 3"); err == nil {
		t.Error("a hot table is not guarded")
	}
	must(t, w.Close())
	var n int
	must(t, other.Get(&n, `UPDATE c299 SET n = n + 1; SELECT a.n + b.n FROM c298 a INDEXED BY "c298.n", c299 b WHERE a.n = 1`))
	must(t, errors.Join(store.Check(path)...))
	if n != 4 {
		t.Errorf("the values come to %d", n)
	}
}
