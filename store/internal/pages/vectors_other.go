//go:build !amd64

package pages

import "unsafe"

const hasVectors = false

func plainFloats(unsafe.Pointer, uintptr) bool { return false }

func passesTests(unsafe.Pointer, uintptr, uintptr, []vectorTest) bool { return false }
