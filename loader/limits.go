package loader

// docs/files.md states these.
const (
	maxFileBytes  = 128 << 20
	maxPieceBytes = 16 << 20                     // of YAML parsed at once, which takes up to 84 bytes of memory for each
	maxItemBytes  = maxPieceBytes - 2*pieceBytes // of an exported object, which shares its piece with others
	maxDepth      = 64
	maxAliased    = 5_000_000 // values that the aliases of one file stand for
	maxFaults     = 10_000
)
