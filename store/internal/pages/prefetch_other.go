//go:build !amd64

package pages

// Prefetch is only a hint.
func Prefetch(_, _ Row) {}
