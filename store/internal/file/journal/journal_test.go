package journal

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// hotWorld has two pages of entities, two in three of them with a row of every size of field.
func hotWorld(t testing.TB, seed uint64) (*state.World, *state.Table) {
	s, err := schema.New(schema.Component{Name: "motor", Storage: schema.Hot, Fields: []schema.Field{
		{Name: "on", Type: schema.TypeBool}, {Name: "gear", Type: schema.TypeEnum, Values: []string{"low", "high"}},
		{Name: "turns", Type: schema.TypeInt32}, {Name: "heat", Type: schema.TypeFloat32}, {Name: "force", Type: schema.TypeVec2},
	}})
	must(t, err)
	world, random := state.NewWorld(s, state.TreeOptions{}), rand.New(rand.NewPCG(seed, 0))
	table, _ := world.Catalog.Table("motor")
	d := world.Begin()
	for h := range schema.Handle(300) {
		slot, err := d.Spawn(h+1, "")
		must(t, err)
		if h%3 == 0 {
			continue
		}
		row, _ := d.Edit(table, slot)
		for i, v := range []cell.Cell{
			cell.OfInt(random.Int64N(2)), cell.OfInt(random.Int64N(2)), cell.OfInt(random.Int64N(1000) - 500),
			cell.OfFloat(float64(random.Float32())), cell.OfFloat(random.Float64()), cell.OfFloat(float64(seed)),
		} {
			row.SetCell(table.Columns[i].Field, v)
		}
	}
	d.Seal(func(err error) bool { t.Fatal(err); return false })
	d.Publish().Release()
	return world, table
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func imageOf(s *state.Snapshot, t *state.Table) (blob []byte) {
	for index, p := range s.Map(t).All() {
		blob = AppendRecord(blob, t, p, state.Chunk{Page: index, Rows: p.Mask})
	}
	return blob
}

func TestAnImageRestoresEveryValueAndNoPartOfARecordPasses(t *testing.T) {
	from, fromTable := hotWorld(t, 1)
	to, table := hotWorld(t, 2)
	want := from.Latest()
	defer want.Release()
	blob, d := imageOf(&want.Snapshot, fromTable), to.Begin()
	whole := 0
	for size := 1; size <= len(blob); size++ {
		if Replay(d, table, blob[:size], func(state.Chunk) {}) == nil {
			whole++
		}
	}
	if whole != 2 || d.Digest() != want.Digest() {
		t.Errorf("%d lengths pass for two records, and the digest is %s for %s", whole, d.Digest(), want.Digest())
	}
}

// A forged blob has a good checksum. It may change values, but only to those that a commit could have written.
func FuzzJournal(f *testing.F) {
	world, table := hotWorld(f, 1)
	base := world.Latest()
	defer base.Release()
	digest := base.Digest()
	one := AppendRecord(nil, table, base.Map(table).Page(0), state.Chunk{Rows: pages.Mask{2}})
	f.Add(imageOf(&base.Snapshot, table))
	for i := range one {
		f.Add(slices.Concat(one[:i], []byte{0xff}, one[i+1:]))
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		d, stale := world.Begin(), SlotSet{}
		sound := Replay(d, table, blob, stale.Add) == nil
		if sound {
			d.Seal(func(error) bool { sound = false; return false })
		}
		if d.Map(table).Len != base.Map(table).Len || stale.Count > d.Map(table).Len || base.Digest() != digest {
			t.Fatal("the blob added or removed rows, or changed another version")
		} else if !sound {
			return
		}
		again := imageOf(&d.Snapshot, table)
		for _, m := range d.Sorted(d.Map(table)) {
			row := d.Rows(table, m.Slot).At(0)
			for _, c := range table.Columns {
				v, err := c.Codec.FromSQL(c.Codec.ToSQL(row.Cell(c.Field)))
				must(t, err)
				row.SetCell(c.Field, v)
			}
		}
		if !slices.Equal(again, imageOf(&d.Snapshot, table)) {
			t.Fatal("the blob left a value that its table cannot hold")
		}
	})
}
