package spatial_test

import (
	"testing"

	"github.com/ecsql/ecsql/spatial"
)

func TestParallelBuildsGiveTheSameTree(t *testing.T) {
	for _, spread := range []string{"uniform", "negative", "borders", "extremes"} {
		points := newModel(spread, 20_000).points
		for goroutines, capacity := range map[int]int{2: 32, 8: 15_000} {
			tree, err := spatial.New(points, spatial.Options{Capacity: capacity, Goroutines: goroutines})
			if err != nil {
				t.Fatal(err)
			}
			checkShape(t, tree.Root(), mustNew(t, capacity, points).Root(), capacity)
		}
	}
}
