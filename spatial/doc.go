// Package spatial is an immutable quad tree of points in the plane.
//
// [New] builds a [Tree]. [Tree.Update] returns another that shares every node
// it did not change, so any number of goroutines may read any version without
// locks. Queries start at a [Node]: the root, or any node below it.
//
// # Shape
//
// A node splits when it holds more points than the tree's capacity, unless
// they all lie on one spot. The root splits at the origin. Any other node
// splits at the centre of the smallest square that holds its points, among the
// squares whose side is a power of two and whose corners are multiples of that
// side. There are thus no bounds to configure, and empty space adds no depth.
//
// The shape, and the order of every result, depend only on the capacity and
// the set of points, never on the updates that led to it.
//
// # Caveats
//
// IDs must be unique. The tree does not check this; points that share an ID
// come in no fixed order. Coordinates must be finite, and -0 is stored as 0.
// A query with a NaN argument, a negative distance or an inverted box finds
// nothing. Points crowded on one spot share one leaf, which an update copies.
package spatial
