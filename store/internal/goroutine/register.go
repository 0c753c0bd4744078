//go:build gc && (amd64 || arm64)

package goroutine

// Current returns the calling goroutine's ID: the address at which the runtime keeps it.
func Current() ID
