// Package yamltext reads YAML as people type it, and writes scalars that read back the same.
//
// [Read] mends what has one meaning (tabs, odd spaces, numbers that a comma tore apart), reports the rest at its true
// place, and enforces the limits. What it hands on are nodes that are safe to walk, with every value still the text
// that was typed. It knows nothing of components or templates.
package yamltext

// docs/files.md states these limits.
const (
	// MaxPieceBytes is how much YAML is parsed at once, which takes up to 84 bytes of memory for each.
	MaxPieceBytes = 16 << 20
	// MaxItemBytes is the size of a list's item that is sure to load, though it shares its piece with others.
	MaxItemBytes = MaxPieceBytes - 2*pieceBytes

	maxDepth   = 64
	maxAliased = 5_000_000 // values that the aliases of one file stand for
)
