package explorer

import (
	"fmt"
	"hash/crc32"
	"math"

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

// colour gives each dot a code: numbers and the lengths of vectors and lists along a range, and all else by label.
func (f *frame) colour(tx *store.Tx, request colourRequest) error {
	if request.Component == "" {
		f.codes, f.Labels = labelByTemplate(tx, f.handles)
		return nil
	}
	c, field, err := declaredField(tx.Schema(), request.Component, request.Field)
	if err != nil {
		return err
	}
	read := func(h store.Handle) any {
		values, _ := tx.Entity(h).Get(c.Name)
		return values[field.Name]
	}
	switch traitsOf(field).Colouring {
	case byLabel:
		f.codes, f.Labels = label(f.handles, nil, read, func(v any) string { return shorten(fieldValue(field, v).Text) })
	case byScale:
		codec := codecOf(field)
		f.grade(func(h store.Handle) float64 { return magnitude(codec, read(h)) }, request.Range)
	default:
		return fmt.Errorf("the map cannot be coloured by %s.%s, a field of type %s", c.Name, field.Name, field.Type)
	}
	return f.nameLacking(tx, c.Name)
}

// nameLacking tells the dots without a colour apart by their templates.
func (f *frame) nameLacking(tx *store.Tx, component string) error {
	c, err := tx.World().Component(component)
	if err != nil {
		return err
	}
	without := store.Without(c)
	var handles []store.Handle
	for i, h := range f.handles {
		switch {
		case f.codes[i] != noValue:
		case len(f.Labels) == noValue && !tx.Matches(h, without):
			handles = append(handles, 0) // It has a value, for which no code was left.
		default:
			handles = append(handles, h)
		}
	}
	f.lacking, f.Templates = labelByTemplate(tx, handles)
	return nil
}

func labelByTemplate(tx *store.Tx, handles []store.Handle) (codes []byte, labels []string) {
	template := func(h store.Handle) string { return tx.Entity(h).Template() }
	return label(handles, "", template, func(name string) string { return name })
}

// label numbers the values that read gives, in the order in which they come.
func label[T comparable](handles []store.Handle, missing T, read func(store.Handle) T, name func(T) string) (codes []byte, labels []string) {
	codes = make([]byte, len(handles))
	labels = []string{}
	codeOf := map[T]byte{missing: noValue}
	for i, h := range handles {
		v := read(h)
		code, known := codeOf[v]
		if !known {
			code = byte(len(labels))
		}
		if !known && code < noValue {
			codeOf[v] = code
			labels = append(labels, name(v))
		}
		codes[i] = code
	}
	return codes, labels
}

// shorten ends a long label with its checksum, since the page gives one colour to labels that are the same.
func shorten(label string) string {
	start := fmt.Sprintf("%.60s", label)
	if start == label {
		return label
	}
	return fmt.Sprintf("%s… %08x", start, crc32.ChecksumIEEE([]byte(label)))
}

func (f *frame) grade(sizeOf func(store.Handle) float64, last *[2]float64) {
	low, high := math.Inf(1), math.Inf(-1)
	if last != nil {
		low, high = last[0], last[1]
	}
	f.codes = make([]byte, len(f.handles))
	sizes := make([]float64, len(f.handles))
	for i, h := range f.handles {
		sizes[i] = sizeOf(h)
		if !math.IsNaN(sizes[i]) {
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
