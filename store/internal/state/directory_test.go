package state

import (
	"math/rand/v2"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// Handles that agree in their low bits crowd the same homes, and the high ones share keys.
func TestTheDirectoryAgreesWithAMap(t *testing.T) {
	for _, stride := range []schema.Handle{1, 16, 1 << 20, 1 << keyBits} {
		f, random := newFixture(t, 0, nil), rand.New(rand.NewPCG(1, uint64(stride)))
		slots := map[schema.Handle]pages.Slot{}
		for range 30 {
			f.commit(func(d *Draft) {
				for range 100 {
					h := 1 + stride*schema.Handle(random.IntN(1000))
					if _, alive := slots[h]; alive {
						f.must(d.Despawn(h))
						delete(slots, h)
						continue
					}
					slot, err := d.Spawn(h, "")
					f.must(err)
					slots[h] = slot
				}
				for i := range schema.Handle(1000) {
					want, alive := slots[1+stride*i]
					if got, found := d.Slot(1 + stride*i); got != want || found != alive {
						t.Fatalf("entity %d is at %d, %v; want %d, %v", 1+stride*i, got, found, want, alive)
					}
				}
			})
		}
	}
}
