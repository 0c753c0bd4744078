//go:build !amd64

package pages

import "unsafe"

func prefetchPair(_, _ unsafe.Pointer, _ uintptr) {}

func prefetchRange(unsafe.Pointer, uintptr) {}
