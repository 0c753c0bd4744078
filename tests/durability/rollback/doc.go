// Package rollback rewinds and kills the example games at random, and holds them, their history and its replay to a run
// that nothing disturbed.
//
// For a long run: go test ./tests/durability/rollback -kills 200 -ticks 1000
package rollback
