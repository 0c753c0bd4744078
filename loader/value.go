package loader

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

func isFloat(f schema.Field) bool { return f.Type == schema.TypeFloat || f.Type == schema.TypeFloat32 }

func isNumber(f schema.Field) bool {
	return isFloat(f) || f.Type == schema.TypeInt || f.Type == schema.TypeInt32
}

// readValue reads a field's value from the text that was typed, whatever type YAML would give it. A fault gives nil.
func readValue(f *yamltext.File, p yamltext.Pair, label string, field schema.Field) any {
	var (
		text string
		ok   bool
	)
	switch {
	case p.Value.Tag == yamltext.UnsetTag:
		failUnset(f, p.Value, label)
	case field.Type == schema.TypeList && p.Value.Kind == yamltext.SequenceNode:
		return readList(f, p.Value, label, field)
	case field.Type == schema.TypeList && p.Value.Kind == yamltext.MappingNode:
		f.Fail(f.At(p.Value), "%s takes a list, not keys and values", label)
	case field.Type == schema.TypeList && isNumber(field.Item()) && mayBeOneNumber(p.Value.Value):
		f.Fail(f.At(p.Value), "%s is ambiguous; write decimal points, and a space after each comma", label)
	case (field.Type == schema.TypeList || field.Type == schema.TypeTemplate) && saysNothing(p.Value):
		ok = true
	case field.Type == schema.TypeList:
		text, ok = f.Scalar(p, label)
	case p.Value.Kind != yamltext.ScalarNode && shape.IsVector(field):
		text, ok = vectorText(f, p.Value, label)
	case field.Type == schema.TypeBytes && yamltext.IsNull(p.Value): // null is base64 too.
		text, ok = f.Scalar(p, label)
	case field.Type == schema.TypeString || p.Value.Kind != yamltext.ScalarNode || yamltext.IsEmpty(p.Value):
		text, ok = f.Scalar(p, label)
	default:
		text, ok = p.Value.Value, true
	}
	if !ok {
		return nil
	}
	value, err := field.Parse(text)
	if err != nil && yamltext.IsEmpty(p.Value) {
		f.Fail(f.At(p.Key), "%s has no value", label)
	} else if err != nil {
		f.Fail(f.At(p.Value), "%s: %v", label, err)
	}
	return value
}

func failUnset(f *yamltext.File, n *yamltext.Node, label string) {
	f.Fail(f.At(n), "%s: only a template can leave a field %s", label, yamltext.UnsetTag)
}

func axisOf(name string) int { return slices.Index([]string{"x", "y", "z"}, strings.ToLower(name)) }

// vectorText rewrites [1, 2] or {x: 1, y: 2} as (1, 2).
func vectorText(f *yamltext.File, n *yamltext.Node, label string) (string, bool) {
	axes := yamltext.Items(n)
	if n.Kind == yamltext.MappingNode {
		axes = make([]*yamltext.Node, 3)
		for _, p := range f.Pairs(n) {
			if axisOf(p.Name) < 0 {
				f.Fail(f.At(p.Key), "%s: a vector has x, y and z, not %s%s", label, yamltext.QuoteShort(p.Name), yamltext.StrayHint(n, p))
				return "", false
			}
			axes[axisOf(p.Name)] = p.Value
		}
		if axes[2] == nil {
			axes = axes[:2]
		}
	}
	text := "("
	for i, axis := range axes {
		if axis == nil {
			f.Fail(f.At(n), "%s: a vector needs both x and y", label)
			return "", false
		}
		if axis.Kind != yamltext.ScalarNode || strings.Contains(axis.Value, ",") {
			f.Fail(f.At(axis), "%s: an axis is one number, with a decimal point and no commas, not %s", label, yamltext.Describe(axis))
			return "", false
		}
		if i > 0 {
			text += yamltext.Comma(axes[i-1], axis)
		}
		text += axis.Value
	}
	return text + ")", true
}

// typed returns the value of one of the format's own keys, and whether it is given and sound.
func typed[T any](r yamltext.Record, key string, t schema.Type) (value T, ok bool) {
	if p, given := r.Given(key); given {
		value, ok = readValue(r.File, p, key, schema.Field{Type: t}).(T)
	}
	return value, ok
}

func isSet(r yamltext.Record, key string) bool {
	set, _ := typed[bool](r, key, schema.TypeBool)
	return set
}

// saysNothing reports whether n is a bare none or null.
func saysNothing(n *yamltext.Node) bool {
	return yamltext.IsPlain(n) && !yamltext.IsEmpty(n) && (yamltext.IsNone(n) || yamltext.IsNull(n))
}
