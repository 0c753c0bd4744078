// Package past plays random histories of a world with every type and storage, and holds patches, rewinds, followers, the
// file's history and replays to what was read, value by value, from each version as it was made.
//
// For a long run: go test ./tests/model/past -seeds 500
package past
