package live

import (
	"math"

	"github.com/ecsql/ecsql/store/internal/virtual"
)

// noise returns a float in [0, 1) that depends only on its arguments. Replays rely on it, so it must never change.
func noise(seed, tick int64, args virtual.Values) float64 {
	var h uint64
	mix := func(word uint64) { // the step of SplitMix64
		h += word + 0x9e3779b97f4a7c15
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		h ^= h >> 31
	}
	mixText := func(kind uint64, text string) {
		mix(kind | uint64(len(text))<<8)
		for i := range len(text) {
			mix(uint64(text[i]))
		}
	}
	mix(uint64(seed))
	mix(uint64(tick))
	for i := range args.Len() {
		arg := args.At(i).Any()
		if f, ok := arg.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
			arg = int64(f) // 5.0 is 5, as it is everywhere in SQL.
		}
		switch v := arg.(type) {
		case int64:
			mix(1)
			mix(uint64(v))
		case float64:
			mix(2)
			mix(math.Float64bits(v))
		case string:
			mixText(3, v)
		case []byte:
			mixText(4, string(v))
		default:
			mix(0)
		}
	}
	return float64(h>>11) / (1 << 53)
}
