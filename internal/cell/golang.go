package cell

import (
	"fmt"
	"math"
	"reflect"
	"slices"
)

// Pack converts a Go value of any fitting type to a cell for each lane.
func (c *Codec) Pack(value any) ([]Cell, error) { return c.pack(reflect.ValueOf(value)) }

func (c *Codec) pack(v reflect.Value) ([]Cell, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	lanes, ok := c.lanes(v)
	if !ok {
		return nil, c.misfit(v)
	}
	cells := make([]Cell, c.Lanes)
	for i, lane := range lanes {
		var err error
		cells[i], err = c.fromGo(lane)
		if err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (c *Codec) misfit(v reflect.Value) error {
	if !v.IsValid() {
		return fmt.Errorf("nil is not of type %s", c.Name)
	}
	return fmt.Errorf("%.60v (a Go %s) is not of type %s", fmt.Sprint(v), v.Type(), c.Name)
}

func (c *Codec) lanes(v reflect.Value) (lanes []reflect.Value, ok bool) {
	switch {
	case c.Lanes == 1:
		return []reflect.Value{v}, true
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			lanes = append(lanes, v.Field(i))
		}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			lanes = append(lanes, v.Index(i))
		}
	}
	return lanes, len(lanes) >= 2 && len(lanes) <= c.Lanes
}

func (c *Codec) fromGo(v reflect.Value) (Cell, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	number := c.Numeric() || c.Class == Ref
	switch kind := v.Kind(); {
	case kind == reflect.Invalid && c.nullable:
		return Cell{}, nil
	case c.Class == List:
		return c.listFromGo(v)
	case kind == reflect.Bool && c.Class == Bool:
		if v.Bool() {
			return OfInt(1), nil
		}
		return Cell{}, nil
	case kind == reflect.Uint16 && c.Class == Enum && v.Uint() < uint64(len(c.Values)):
		return Cell{Bits: v.Uint()}, nil
	case v.CanInt() && number:
		return c.fromSQL(c, v.Int())
	case v.CanUint() && number && v.Uint() <= math.MaxInt64:
		return c.fromSQL(c, int64(v.Uint()))
	case v.CanFloat() && number:
		return c.fromSQL(c, v.Float())
	case kind == reflect.String && c.Class == Enum:
		return parseEnum(c, v.String())
	case kind == reflect.String && (c.Class == Text || c.Class == Blob):
		return Cell{Text: v.String()}, nil
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 && c.Class == Blob:
		return Cell{Text: string(v.Bytes())}, nil
	}
	return Cell{}, c.misfit(v)
}

// IsList reports whether a Go type is a schema.List.
func IsList(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[Packed]())
}

// listFromGo takes a slice, an array or a schema.List of anything that fits the items.
func (c *Codec) listFromGo(v reflect.Value) (Cell, error) {
	if v.IsValid() && IsList(v.Type()) {
		if items := v.MethodByName("Items"); items.IsValid() {
			v = items.Call(nil)[0]
		}
	}
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return Cell{}, c.misfit(v)
	}
	return c.packItems(v.Len(), func(i int) ([]Cell, error) { return c.Item.pack(v.Index(i)) })
}

// listToGo gives the items of an enum their names.
func (c *Codec) listToGo(list Cell) Packed {
	if c.Item.Class != Enum {
		return Packed{list.Text}
	}
	items := slices.Collect(c.lanesOf(list))
	return Packed{PackStrings(len(items), func(i int) string { return formatEnum(c.Item, items[i]) })}
}

// Unpack returns a field's cells as a value of the given type, which for an enum is a string.
func (c *Codec) Unpack(as reflect.Type, cells []Cell) any {
	out := reflect.New(as).Elem()
	for i, v := range cells {
		lane := out
		if c.Lanes > 1 {
			lane = out.Field(i)
		}
		switch c.Class {
		case Bool:
			lane.SetBool(v.Bits != 0)
		case Integer, Ref:
			lane.SetInt(v.Int())
		case Real:
			lane.SetFloat(v.Float())
		case Text, Blob:
			lane.SetString(v.Text)
		case Enum:
			lane.SetString(formatEnum(c, v))
		case List:
			lane.Set(reflect.ValueOf(c.listToGo(v)).Convert(as))
		}
	}
	return out.Interface()
}
