package explorer

import (
	"fmt"
	"math"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// noValue is the colour code of an entity that lacks the field, or whose label came after all codes were taken.
const noValue = 255

// A colourRequest names a field, or nothing for templates.
type colourRequest struct {
	Component string      `json:"component"`
	Field     string      `json:"field"`
	Range     *[2]float64 `json:"range"` // of the last frame, which this one only widens
}

// colour gives each dot a code: numbers and the lengths of vectors along a range, and all else by label.
func (f *frame) colour(tx *store.Tx, request colourRequest) error {
	f.codes = make([]byte, len(f.handles))
	if request.Component == "" {
		label(f, "", func(h store.Handle) string { return tx.Entity(h).Template() }, func(name string) string { return name })
		return nil
	}
	c, err := tx.Schema().Component(request.Component)
	if err != nil {
		return err
	}
	field, err := c.Field(request.Field)
	if err != nil {
		return err
	}
	read := func(h store.Handle) any {
		values, _ := tx.Entity(h).Get(c.Name)
		return values[field.Name]
	}
	switch field.Type {
	case schema.TypeGo, schema.TypeBytes:
		return fmt.Errorf("the map cannot be coloured by %s.%s, a field of type %s", c.Name, field.Name, field.Type)
	case schema.TypeBool, schema.TypeEnum, schema.TypeString, schema.TypeRef:
		label(f, nil, read, func(v any) string { return fmt.Sprintf("%.60s", fieldValue(field, v).Text) })
	default:
		f.grade(read, request.Range)
	}
	return nil
}

func label[T comparable](f *frame, missing T, read func(store.Handle) T, name func(T) string) {
	f.Labels = []string{}
	codes := map[T]byte{missing: noValue}
	for i, h := range f.handles {
		v := read(h)
		code, known := codes[v]
		if !known {
			if code = byte(len(f.Labels)); code < noValue {
				codes[v], f.Labels = code, append(f.Labels, name(v))
			}
		}
		f.codes[i] = code
	}
}

func (f *frame) grade(read func(store.Handle) any, last *[2]float64) {
	low, high := math.Inf(1), math.Inf(-1)
	if last != nil {
		low, high = last[0], last[1]
	}
	sizes := make([]float64, len(f.handles))
	for i, h := range f.handles {
		if sizes[i] = magnitude(read(h)); !math.IsNaN(sizes[i]) {
			low, high = min(low, sizes[i]), max(high, sizes[i])
		}
	}
	if low <= high {
		f.Range = &[2]float64{low, high}
	}
	span := high/2 - low/2 // halved, so that it cannot overflow
	for i, size := range sizes {
		switch {
		case math.IsNaN(size):
			f.codes[i] = noValue
		case span == 0:
			f.codes[i] = noValue / 2
		default:
			f.codes[i] = byte(math.Round((size/2 - low/2) / span * (noValue - 1)))
		}
	}
}

// magnitude returns NaN for a value that is missing.
func magnitude(v any) float64 {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case int32:
		return float64(v)
	case float64:
		return v
	case float32:
		return float64(v)
	case schema.Vec2:
		return min(math.Hypot(v.X, v.Y), math.MaxFloat64)
	case schema.Vec3:
		return min(math.Hypot(math.Hypot(v.X, v.Y), v.Z), math.MaxFloat64)
	}
	return math.NaN()
}
