package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func fastest() Set {
	if !cpu.X86.HasAVX2 {
		return portable
	}
	return Set{
		Add: addAVX2, Subtract: subtractAVX2, Multiply: multiplyAVX2, Divide: divideAVX2, MultiplyAdd: multiplyAddAVX2, Sqrt: sqrtAVX2,
		Less: lessAVX2, LessOrEqual: lessOrEqualAVX2, Equal: equalAVX2, NotEqual: notEqualAVX2, Unordered: unorderedAVX2,
		LessInt: lessIntAVX2, EqualInt: equalIntAVX2, AddInt: addIntAVX2, RemainderInt: remainderIntAVX2,
		Count: countAVX2, Load: loadAVX2, Store: storeAVX2,
	}
}

func addAVX2(dst, a, b *Vector, n int)
func subtractAVX2(dst, a, b *Vector, n int)
func multiplyAVX2(dst, a, b *Vector, n int)
func divideAVX2(dst, a, b *Vector, n int)
func multiplyAddAVX2(dst, a, b, c *Vector, n int)
func sqrtAVX2(dst, a *Vector, n int)
func lessAVX2(a, b *Vector, n int) Mask
func lessOrEqualAVX2(a, b *Vector, n int) Mask
func equalAVX2(a, b *Vector, n int) Mask
func notEqualAVX2(a, b *Vector, n int) Mask
func unorderedAVX2(a, b *Vector, n int) Mask
func lessIntAVX2(a, b *Vector, n int) Mask
func equalIntAVX2(a, b *Vector, n int) Mask
func addIntAVX2(dst, a, b *Vector, n int) bool
func remainderIntAVX2(dst, a, b *Vector, n int) bool
func countAVX2(dst *Vector, first int64, n int)
func loadAVX2(dst *Vector, src unsafe.Pointer, stride uintptr, n int)
func storeAVX2(dst unsafe.Pointer, src *int64, stride uintptr, n int)
