package pages

// A Chunk is some rows of one page.
type Chunk struct {
	Page int
	Rows Mask
}

// Intersect appends, in order, the rows that all of the maps have. It is quickest with the smallest map first.
func Intersect(chunks []Chunk, maps []*Map) []Chunk {
	blocks := make([]*block, 0, 8)
	for n := range maps[0].blocks {
		blocks = blocks[:0]
		for _, m := range maps {
			if b := m.block(n, nil); b != nil {
				blocks = append(blocks, b)
			}
		}
		if len(blocks) == len(maps) {
			chunks = intersectBlocks(chunks, blocks, n*blockSize)
		}
	}
	return chunks
}

// This is much of the cost of a sparse join, so it keeps the mask in registers.
func intersectBlocks(chunks []Chunk, blocks []*block, first int) []Chunk {
pages:
	for i := range blockSize {
		a, b, c, d := ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)
		for _, block := range blocks {
			p := block.pages[i]
			if p == nil {
				continue pages
			}
			a, b, c, d = a&p.Mask[0], b&p.Mask[1], c&p.Mask[2], d&p.Mask[3]
		}
		if a|b|c|d != 0 {
			// A literal would be built on the stack and copied, which the sparse join of bench shows.
			chunks = append(chunks, Chunk{})
			chunk := &chunks[len(chunks)-1]
			chunk.Page = first + i
			chunk.Rows[0], chunk.Rows[1], chunk.Rows[2], chunk.Rows[3] = a, b, c, d
		}
	}
	return chunks
}
