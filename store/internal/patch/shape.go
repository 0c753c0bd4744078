package patch

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Shape is what a patch knows of a component.
type Shape struct {
	Name     string
	Multiple bool
	Partial  bool     // the component may have more columns
	Columns  []Column // those of Go values come last
}

// A Column is a field, or one axis of it.
type Column struct {
	Name, Field string
	Codec       *cell.Codec // nil for a Go value
	encoding    encoding
}

// An encoding is how a column's values are held and written.
type encoding uint8

const (
	asVarint encoding = iota
	asFloat32
	asFloat64
	asText
	asGoValue // in memory only
)

func newColumn(name, field string, codec *cell.Codec) Column {
	c := Column{Name: name, Field: field, Codec: codec}
	switch codec.Memory.Kind() {
	case reflect.Float32:
		c.encoding = asFloat32
	case reflect.Float64:
		c.encoding = asFloat64
	case reflect.String:
		c.encoding = asText
	default:
		c.encoding = asVarint
	}
	return c
}

// typeName describes the column's type in a message. Columns of the same type have the same.
func (c *Column) typeName() string {
	if c.Codec == nil {
		return "a Go value"
	}
	if len(c.Codec.Values) > 0 {
		return c.Codec.Name + " (" + strings.Join(c.Codec.Values, ", ") + ")"
	}
	return c.Codec.Name
}

func (c *Column) sameType(codec *cell.Codec) bool {
	return c.Codec.Name == codec.Name && slices.Equal(c.Codec.Values, codec.Values)
}

// shapeOf returns the shape of a whole table.
func shapeOf(t *state.Table) *Shape {
	s := &Shape{Name: t.Name, Multiple: t.Multiple, Columns: make([]Column, 0, len(t.Columns)+len(t.Opaque))}
	for _, c := range t.Columns {
		s.Columns = append(s.Columns, newColumn(c.Name, c.Declared.Name, c.Codec))
	}
	for _, f := range t.Fields {
		if f.Type == schema.TypeGo {
			s.Columns = append(s.Columns, Column{Name: f.Name, Field: f.Name, encoding: asGoValue})
		}
	}
	return s
}

// stored returns the columns that have bytes.
func (s *Shape) stored() []Column {
	n := len(s.Columns)
	for n > 0 && s.Columns[n-1].encoding == asGoValue {
		n--
	}
	return s.Columns[:n]
}

// A binding is where a world keeps the columns of a shape.
type binding struct {
	table  *state.Table
	fields []*pages.Field // by column of the shape; nil for a Go value that the world lacks
}

// bindOwn is bind for the shape of that very table.
func bindOwn(s *Shape, t *state.Table) binding {
	b := binding{table: t, fields: make([]*pages.Field, len(s.Columns))}
	for i := range s.Columns {
		if i < len(t.Columns) {
			b.fields[i] = t.Columns[i].Field
		} else {
			b.fields[i] = t.Opaque[s.Columns[i].Name]
		}
	}
	return b
}

// bind finds a shape's columns by their names, and says in what the world's component differs.
func (s *Shape) bind(catalog *state.Catalog) (binding, error) {
	t, err := catalog.Table(s.Name)
	if err != nil {
		return binding{}, otherSchema("%v", err)
	}
	if t.Multiple != s.Multiple {
		return binding{}, otherSchema("%s is multiple in only one of the patch and the world", t.Name)
	}
	unmatched := make(map[string]*state.Column, len(t.Columns))
	for _, c := range t.Columns {
		unmatched[c.Name] = c
	}
	b := binding{table: t, fields: make([]*pages.Field, len(s.Columns))}
	for i := range s.Columns {
		c := &s.Columns[i]
		if c.encoding == asGoValue {
			b.fields[i] = t.Opaque[c.Name]
			continue
		}
		own := unmatched[c.Name]
		if own == nil {
			return binding{}, otherSchema("the patch has %s.%.100s, which the world lacks", t.Name, c.Name)
		}
		if !c.sameType(own.Codec) {
			declared := newColumn(own.Name, own.Declared.Name, own.Codec)
			return binding{}, otherSchema("%s is %.200s in the patch, and %.200s in the world", own.Label(), c.typeName(), declared.typeName())
		}
		b.fields[i] = own.Field
		delete(unmatched, c.Name)
	}
	for _, c := range t.Columns {
		if !s.Partial && unmatched[c.Name] != nil {
			return binding{}, otherSchema("the world has %s, which the patch lacks", c.Label())
		}
	}
	return b, nil
}

func otherSchema(format string, args ...any) error {
	return sentinel.Errorf(ErrBadPatch, "the patch is for another schema: "+format, args...)
}

// read returns a value as a commit leaves it.
func (c *Column) read(row pages.Row, f *pages.Field) cell.Cell {
	value := row.Cell(f)
	value.Bits = c.settle(value.Bits)
	return value
}

// settle turns -0, which a draft may still hold, into 0.
func (c *Column) settle(bits uint64) uint64 {
	if bits == 1<<63 && c.encoding != asVarint {
		return 0
	}
	return bits
}
