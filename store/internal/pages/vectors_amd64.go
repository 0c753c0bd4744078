package pages

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX2

// plainFloats reports whether no float64 in so many bytes, a multiple of 128, is infinite, NaN or -0. It looks only at
// their upper halves, and so takes the very smallest negative numbers for -0.
//
//go:noescape
func plainFloats(data unsafe.Pointer, length uintptr) bool

// passesTests reports whether so many bytes, an even number of periods, pass all the tests, of which there must be one.
//
//go:noescape
func passesTests(data unsafe.Pointer, length, period uintptr, tests []vectorTest) bool
