package pages

import "unsafe"

// Prefetch starts to bring two rows into the cache, and does not wait for them. It takes their first bytes and those at an
// offset, since a row may lie across two lines. Either may be the zero Row.
func Prefetch(a, b Row, offset uintptr) { prefetchPair(a.p, b.p, offset) }

// PrefetchSlice starts to bring the beginning of a slice into the cache. The processor finds the rest by itself.
func PrefetchSlice[T any](s []T) {
	const most = 2048
	if len(s) > 0 {
		prefetchRange(unsafe.Pointer(&s[0]), min(uintptr(len(s))*unsafe.Sizeof(s[0]), most))
	}
}
