package pages

import "unsafe"

//go:noescape
func prefetchPair(a, b unsafe.Pointer, offset uintptr)

//go:noescape
func prefetchRange(data unsafe.Pointer, length uintptr)
