package sqlvalue

import "math"

// Noise is the state of SQL's noise(…), which gives a float in [0, 1) that depends only on what was added. Replays rely
// on it, so it must never change.
type Noise uint64

// NewNoise starts on the arguments of one call.
func NewNoise(seed, tick int64) Noise { return Noise(0).mix(uint64(seed)).mix(uint64(tick)) }

// mix is the step of SplitMix64.
func (h Noise) mix(word uint64) Noise {
	h += Noise(word) + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func (h Noise) mixText(kind uint64, text string) Noise {
	h = h.mix(kind | uint64(len(text))<<8)
	for i := range len(text) {
		h = h.mix(uint64(text[i]))
	}
	return h
}

// Add takes the next argument.
func (h Noise) Add(v Value) Noise {
	if f := v.Float(); v.Kind == Float && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		v = OfInt(int64(f)) // 5.0 is 5, as it is everywhere in SQL.
	}
	switch v.Kind {
	case Int:
		return h.mix(1).mix(v.Bits)
	case Float:
		return h.mix(2).mix(v.Bits)
	case Text:
		return h.mixText(3, v.Text)
	case Blob:
		return h.mixText(4, v.Text)
	}
	return h.mix(0)
}

// Float returns the result.
func (h Noise) Float() float64 { return float64(h>>11) / (1 << 53) }
