//go:build !gc || !(amd64 || arm64)

package goroutine

import (
	"fmt"
	"runtime"
)

// Current returns the calling goroutine's ID: its number in the head of a stack trace, which takes microseconds to read.
func Current() (id ID) {
	var head [32]byte
	n := runtime.Stack(head[:], false)
	_, _ = fmt.Sscanf(string(head[:n]), "goroutine %d", &id) // Every trace starts so.
	return id
}
