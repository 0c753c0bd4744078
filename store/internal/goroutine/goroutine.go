// Package goroutine tells goroutines apart, so that one that waits for itself can be given an error.
package goroutine

// An ID differs between any two goroutines that are running, and is never 0. One that has ended may pass its own on.
type ID uint64
