package explorer

import (
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

const (
	smallestSplit = 16 // pixels; a cell smaller than this both ways is drawn whole
	maxLines      = 20_000
)

// cellLines returns the lines that split the tree's cells within a box, each as the column and row of its lower end
// and of its upper one. Larger cells come first, so it is the finest lines that a limit leaves out.
func cellLines(root store.Node, box spatial.Box, pixel float64) (lines []uint16) {
	column := func(x float64) uint16 { return step16((x-box.MinX)/(box.MaxX-box.MinX)*steps, steps) }
	row := func(y float64) uint16 { return step16((y-box.MinY)/(box.MaxY-box.MinY)*steps, steps) }
	for queue := []store.Node{root}; len(queue) > 0 && len(lines) < 4*maxLines; queue = queue[1:] {
		cell := queue[0].Cell()
		seen := spatial.Box{
			MinX: max(cell.MinX, box.MinX), MinY: max(cell.MinY, box.MinY),
			MaxX: min(cell.MaxX, box.MaxX), MaxY: min(cell.MaxY, box.MaxY),
		}
		if seen.MinX >= seen.MaxX || seen.MinY >= seen.MaxY || max(cell.MaxX-cell.MinX, cell.MaxY-cell.MinY) < smallestSplit*pixel {
			continue
		}
		quarters, split := queue[0].Children()
		if !split {
			continue
		}
		x, y := quarters[0].Cell().MaxX, quarters[0].Cell().MaxY
		if seen.Contains(x, seen.MinY) {
			lines = append(lines, column(x), row(seen.MinY), column(x), row(seen.MaxY))
		}
		if seen.Contains(seen.MinX, y) {
			lines = append(lines, column(seen.MinX), row(y), column(seen.MaxX), row(y))
		}
		queue = append(queue, quarters[:]...)
	}
	return lines
}
