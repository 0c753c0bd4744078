// Package promises holds the project to what it has released: the exported API in testdata/api.txt, the command's
// subcommands and flags in testdata/command.txt, which package cmd/ecsql checks, and worlds that must always open.
//
// A change that makes a line of a record untrue fails the tests. So does an addition, until it is recorded with
//
//	go test ./tests/promises ./cmd/ecsql -run Released -add
//
// The first release's worlds are in testdata/worlds, and the second's in testdata/village, testdata/patches and
// testdata/zones.zip.
//
// As in Go's own promise, a struct may gain fields, so users should name them in literals.
package promises
