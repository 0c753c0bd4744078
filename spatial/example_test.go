package spatial_test

import (
	"fmt"
	"log"

	"github.com/ecsql/ecsql/spatial"
)

func Example() {
	const friend, enemy = 0, 1
	tree, err := spatial.New([]spatial.Point{
		{X: 1, Y: 0, ID: 1, Tag: friend},
		{X: 3, Y: 4, ID: 2, Tag: enemy},
		{X: -9, Y: 2, ID: 3, Tag: enemy},
	}, spatial.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for p, distance := range tree.Root().Nearest(0, 0, func(p spatial.Point) bool { return p.Tag == enemy }) {
		fmt.Println("the nearest enemy is", p.ID, "at", distance)
		break
	}
	for a, b := range tree.Root().Pairs(5, nil) {
		fmt.Println(a.ID, "is close to", b.ID)
	}
	// Output:
	// the nearest enemy is 2 at 5
	// 1 is close to 2
}

func ExampleTree_Update() {
	ship := []spatial.Point{{X: 1, Y: 1, ID: 7}}
	before, err := spatial.New(ship, spatial.Options{})
	if err != nil {
		log.Fatal(err)
	}
	after, err := before.Update(ship, []spatial.Point{{X: 2, Y: 1, ID: 7}})
	if err != nil {
		log.Fatal(err)
	}
	for _, tree := range []*spatial.Tree{before, after} {
		for p := range tree.Root().All(nil) {
			fmt.Println(p.ID, "is at", p.X, p.Y)
		}
	}
	_, err = after.Update(ship, nil)
	fmt.Println(err)
	// Output:
	// 7 is at 1 1
	// 7 is at 2 1
	// point 7 at (1, 1): not in the tree
}
