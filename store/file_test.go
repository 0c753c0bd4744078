package store_test

import (
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// fieldSamples has three values of each type: ordinary, extreme and zero. Hot components take those before string.
var fieldSamples = []struct {
	kind   schema.Type
	values [3]any
}{
	{schema.TypeBool, [3]any{true, true, false}},
	{schema.TypeInt, [3]any{int64(7), int64(math.MinInt64), int64(0)}},
	{schema.TypeInt32, [3]any{int32(-7), int32(math.MaxInt32), int32(0)}},
	{schema.TypeFloat, [3]any{0.1, -math.MaxFloat64, 0.0}},
	{schema.TypeFloat32, [3]any{float32(0.1), float32(math.SmallestNonzeroFloat32), float32(0)}},
	{schema.TypeEnum, [3]any{"it's", "2024-01-02 03:04:05", "plain"}},
	{schema.TypeVec2, [3]any{schema.Vec2{X: 1, Y: 2}, schema.Vec2{X: 5e-324, Y: 1 << 53}, schema.Vec2{}}},
	{schema.TypeVec3, [3]any{schema.Vec3{X: 1, Y: 2, Z: 3}, schema.Vec3{Z: -1e300}, schema.Vec3{}}},
	{schema.TypeString, [3]any{"2024-01-02 03:04:05", "a\x00'; --é", ""}},
	{schema.TypeBytes, [3]any{schema.Bytes("abc"), schema.Bytes("\x00\xff"), schema.Bytes("")}},
	{schema.TypeRef, [3]any{store.Handle(1), store.Handle(2), store.Handle(0)}},
}

const hotSamples = 8

func sampleSchema(t *testing.T) *schema.Schema {
	t.Helper()
	var fields []schema.Field
	for _, sample := range fieldSamples {
		f := schema.Field{Name: "a_" + string(sample.kind), Type: sample.kind}
		if f.Type == schema.TypeEnum {
			f.Values = []string{"plain", "it's", "2024-01-02 03:04:05"}
		}
		fields = append(fields, f)
	}
	s, err := schema.New(
		schema.Component{Name: "kept", Fields: fields},
		schema.Component{Name: "listed", Fields: fields, Multiple: true},
		schema.Component{Name: "heated", Fields: fields[:hotSamples], Storage: schema.Hot},
		schema.Component{Name: "fleeting", Fields: fields, Storage: schema.Transient},
		schema.Component{Name: "tag"}, schema.Component{Name: "hot_tag", Storage: schema.Hot},
	)
	if err == nil {
		s, err = s.WithTemplates(schema.Template{Name: "thing", Parts: []schema.Part{
			{Component: "fleeting", Values: schema.Values{"a_int": 5}},
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func sampleValues(n, fields int) schema.Values {
	values := schema.Values{}
	for _, sample := range fieldSamples[:fields] {
		values["a_"+string(sample.kind)] = sample.values[n%3]
	}
	return values
}

// setSamples gives the entities 1 to 3 other values in each round, and spawns them in round 0.
func setSamples(round int) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		for tx.Len() < 3 {
			tx.SpawnFrom("thing")
		}
		for i := range 3 {
			e, all := tx.Entity(store.Handle(i+1)), len(fieldSamples)
			e.Set("kept", sampleValues(i+round, all))
			e.Set("fleeting", sampleValues(i+round, all))
			e.Set("heated", sampleValues(i+round, hotSamples))
			e.SetList("listed", []schema.Values{sampleValues(1, all), sampleValues(2, all)}[:(i+round)%3])
			e.SetList("tag", make([]schema.Values, (i+round)%2))
			e.SetList("hot_tag", make([]schema.Values, (i+round)%2))
		}
		return nil
	}
}

func openFile(t *testing.T, path string, o store.Options) *store.World {
	t.Helper()
	w, err := store.Open(path, o)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, w.Close()) })
	return w
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// savedValues returns all that a world should keep.
func savedValues(t *testing.T, w *store.World) map[string]any {
	t.Helper()
	values := map[string]any{}
	succeed(t, w.View(func(tx *store.Tx) error {
		values["counters"], values["digest"] = tx.Counters(), tx.Digest()
		for h := range tx.Entities(store.Condition{}) {
			for _, c := range w.Schema().Components() {
				if c.Storage != schema.Transient {
					values[fmt.Sprint(h, c.Name)] = tx.Entity(h).List(c.Name)
				}
			}
		}
		return nil
	}))
	return values
}

func sameSaved(t *testing.T, want, got map[string]any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the world differs (-want +got):\n%s", diff)
	}
}

func TestEveryTypeAndStorageSurvivesReopening(t *testing.T) {
	for name, o := range map[string]store.Options{"default": {}, "Fsync": {Fsync: true}, "SaveEvery": {SaveEvery: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "world.db")
			o.Schema = sampleSchema(t)
			o.Init = setSamples(0)
			o.Seed = 42
			w := openFile(t, path, o)
			for round := 1; round <= 4; round++ {
				succeed(t, w.Tick(t.Context(), 1, setSamples(round)))
				succeed(t, w.Flush())
				want := savedValues(t, w)
				reader := openFile(t, path, store.Options{ReadOnly: true})
				sameSaved(t, want, savedValues(t, reader))
				succeed(t, reader.Close())
				if round%2 == 0 {
					succeed(t, w.Close())
					sameAsPlainConnection(t, path)
					w = openFile(t, path, o)
					sameSaved(t, want, savedValues(t, w))
				}
			}
			succeed(t, w.View(func(tx *store.Tx) error {
				if got, _ := tx.Entity(1).Get("fleeting"); got["a_int"] != int64(5) || got["a_string"] != "" {
					t.Errorf("a transient component came back as %v, not as its template has it", got)
				}
				return nil
			}))
		})
	}
}

// sameAsPlainConnection compares the tables of a closed file with the live ones, and lets SQLite check the file.
func sameAsPlainConnection(t *testing.T, path string) {
	t.Helper()
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	succeed(t, err)
	defer conn.Close()
	plain := func(query string) [][]any {
		rows, err := conn.Query(query)
		succeed(t, err)
		return rowsOfQuery(t, rows)
	}
	faults := plain(`SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok' UNION ALL SELECT "table" FROM pragma_foreign_key_check
		UNION ALL SELECT component FROM ecs_journal UNION ALL SELECT name FROM sqlite_schema WHERE type = 'trigger'`)
	if len(faults) > 0 {
		t.Errorf("the closed file has faults, a journal or triggers: %v", faults)
	}
	w := openFile(t, path, store.Options{ReadOnly: true})
	defer w.Close()
	queries := []string{"SELECT handle, template FROM entity ORDER BY 1", "SELECT * FROM listed ORDER BY 1, 2"}
	for _, table := range []string{"kept", "heated", "position", "tag", "hot_tag"} {
		queries = append(queries, "SELECT * FROM "+table+" ORDER BY 1")
	}
	for _, query := range queries {
		succeed(t, w.View(func(tx *store.Tx) error {
			rows, err := tx.Query(query)
			succeed(t, err)
			if diff := cmp.Diff(rowsOfQuery(t, rows.Rows), plain(query)); diff != "" {
				t.Errorf("%s (-live +file):\n%s", query, diff)
			}
			return nil
		}))
	}
}

func rowsOfQuery(t *testing.T, rows *sql.Rows) (all [][]any) {
	t.Helper()
	defer rows.Close()
	columns, _ := rows.Columns()
	for rows.Next() {
		row, pointers := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			pointers[i] = &row[i]
		}
		succeed(t, rows.Scan(pointers...))
		for i, v := range row {
			if blob, ok := v.([]byte); ok {
				row[i] = schema.Bytes(blob)
			}
		}
		all = append(all, row)
	}
	succeed(t, rows.Err())
	return all
}
