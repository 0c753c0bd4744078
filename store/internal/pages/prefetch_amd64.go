package pages

// Prefetch starts to bring two rows into the cache, and does not wait for them. Either may be the zero Row.
//
//go:noescape
func Prefetch(a, b Row)
