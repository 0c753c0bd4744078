package pages

import "unsafe"

// PlainFloats reports whether no float in the page is infinite, NaN or -0. It is false for a page of lists.
func (l *Layout) PlainFloats(p *Page) bool {
	if l.element != nil {
		return len(l.element.floats) == 0
	}
	return len(l.floats) == 0 || p.checked == p.Rev || l.scanFloats(p)
}

// CheckFloats does the work of PlainFloats now, while a page that was just written is still in the processor's cache.
func (l *Layout) CheckFloats(p *Page) {
	p.checked = 0
	if len(l.floats) > 0 && l.scanFloats(p) {
		p.checked = p.Rev
	}
}

func (l *Layout) scanFloats(p *Page) bool {
	if l.dense && len(l.floats) == int(l.size/8) && len(l.floats) == len(l.Fields) {
		return plainWords(unsafe.Slice((*uint64)(p.data), Size*len(l.floats)))
	}
	for _, f := range l.floats {
		for i := range uintptr(Size) {
			at := unsafe.Add(p.data, i*l.size+f.Offset)
			if f.size == 8 {
				if w := *(*uint64)(at); w == 1<<63 || w<<1 >= 0x7ff<<53 {
					return false
				}
			} else if w := *(*uint32)(at); w == 1<<31 || w<<1 >= 0xff<<24 {
				return false
			}
		}
	}
	return true
}

// plainWords may be wrongly false, when the sum overflows; the caller then looks at each value.
func plainWords(words []uint64) bool {
	const minusZero = 1 << 63
	var a, b, c, d float64
	for ; len(words) >= 8; words = words[8:] {
		w, f := (*[8]uint64)(words), (*[8]float64)(unsafe.Pointer(&words[0]))
		if w[0] == minusZero || w[1] == minusZero || w[2] == minusZero || w[3] == minusZero ||
			w[4] == minusZero || w[5] == minusZero || w[6] == minusZero || w[7] == minusZero {
			return false
		}
		a, b, c, d = a+(f[0]+f[4]), b+(f[1]+f[5]), c+(f[2]+f[6]), d+(f[3]+f[7])
	}
	sum := a + b + c + d
	return sum*0 == 0 // An infinity or a NaN anywhere makes this NaN.
}
