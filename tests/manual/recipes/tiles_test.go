package recipes_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type TileRow struct {
	Layer string
	Y     int
	Tiles schema.List[int64]
}

var tileRow = schema.Of[TileRow](schema.UniqueTogether("layer", "y"))

func setTile(tx *store.Tx, rows store.Table[TileRow], layer string, x, y int, tile int64) {
	for h := range tx.Entities(store.And(store.Eq(rows, "layer", layer), store.Eq(rows, "y", y))) {
		rows.Edit(tx, h, func(row *TileRow) { row.Tiles = row.Tiles.With(x, tile) })
	}
}

type tiledMap struct {
	TileWidth, TileHeight float64
	Layers                []struct {
		Name    string
		Width   int
		Data    []int64
		Objects []struct {
			Type, Class string // Tiled 1.9 writes class
			X, Y        float64
		}
	}
}

func spawnLevel(tx *store.Tx, file []byte) error {
	var level tiledMap
	if err := json.Unmarshal(file, &level); err != nil {
		return err
	}
	rows := store.MustBind[TileRow](tx.World())
	position := store.MustBind[store.Position](tx.World())
	for _, layer := range level.Layers {
		for y, tiles := range slices.Collect(slices.Chunk(layer.Data, max(layer.Width, 1))) {
			rows.Set(tx, tx.Spawn(), TileRow{Layer: layer.Name, Y: y, Tiles: schema.ListOf(tiles...)})
		}
		for _, o := range layer.Objects {
			if template := cmp.Or(o.Type, o.Class); template != "" {
				position.Set(tx, tx.SpawnFrom(template), store.Position{X: o.X / level.TileWidth, Y: o.Y / level.TileHeight})
			}
		}
	}
	return nil
}

const meadow = `{"type": "map", "width": 3, "height": 2, "tilewidth": 16, "tileheight": 16, "layers": [
	{"type": "tilelayer", "name": "ground", "width": 3, "height": 2, "data": [1, 1, 2, 3, 2147483649, 1]},
	{"type": "objectgroup", "name": "things", "objects": [
		{"id": 1, "type": "colonist", "point": true, "x": 40, "y": 8},
		{"id": 2, "type": "", "name": "a note", "x": 0, "y": 0},
		{"id": 3, "class": "colonist", "x": 16, "y": 16}
	]}
]}`

func Example_tileMap() {
	s, err := declare(tileRow).WithTemplates(schema.Template{Name: "colonist"})
	check(err)
	w := open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error { return spawnLevel(tx, []byte(meadow)) }})
	defer w.Close()
	check(w.Update(func(tx *store.Tx) error {
		setTile(tx, store.MustBind[TileRow](w), "ground", 2, 1, 9)
		return nil
	}))
	fmt.Println(ask(w, `SELECT group_concat(tiles, ' ' ORDER BY y) FROM tile_row`))
	fmt.Println(ask(w, `SELECT group_concat(format('%s at %g, %g', template, x, y), '; ' ORDER BY handle) FROM entity JOIN position USING (handle)`))
	// Output:
	// [1,1,2] [3,2147483649,9]
	// colonist at 2.5, 0.5; colonist at 1, 1
}
