package loader

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/schema"
)

func quoteShort(text string) string { return fmt.Sprintf("%.60q", text) }

func isVector(t schema.Type) bool { return t == schema.TypeVec2 || t == schema.TypeVec3 }

// value reads a field's value from the text that was typed, whatever type YAML would give it. A fault gives nil.
func (f *file) value(p pair, label string, field schema.Field) any {
	var (
		text string
		ok   bool
	)
	switch {
	case p.value.Tag == unsetTag:
		f.failUnset(p.value, label)
	case p.value.Kind != yaml.ScalarNode && isVector(field.Type):
		text, ok = f.vectorText(p.value, label)
	case field.Type == schema.TypeString || p.value.Kind != yaml.ScalarNode || isEmpty(p.value):
		text, ok = f.scalar(p, label)
	default:
		text, ok = p.value.Value, true
	}
	if !ok {
		return nil
	}
	value, err := field.Parse(text)
	if err != nil && isEmpty(p.value) {
		f.fail(f.at(p.key), "%s has no value", label)
	} else if err != nil {
		f.fail(f.at(p.value), "%s: %v", label, err)
	}
	return value
}

func (f *file) failUnset(n *yaml.Node, label string) {
	f.fail(f.at(n), "%s: only a template can leave a field %s", label, unsetTag)
}

func axisOf(name string) int { return slices.Index([]string{"x", "y", "z"}, strings.ToLower(name)) }

// vectorText rewrites [1, 2] or {x: 1, y: 2} as (1, 2).
func (f *file) vectorText(n *yaml.Node, label string) (string, bool) {
	axes := items(n)
	if n.Kind == yaml.MappingNode {
		axes = make([]*yaml.Node, 3)
		for _, p := range f.pairs(n) {
			if axisOf(p.name) < 0 {
				f.fail(f.at(p.key), "%s: a vector has x, y and z, not %s%s", label, quoteShort(p.name), strayHint(n, p))
				return "", false
			}
			axes[axisOf(p.name)] = p.value
		}
		if axes[2] == nil {
			axes = axes[:2]
		}
	}
	text := "("
	for i, axis := range axes {
		if axis == nil {
			f.fail(f.at(n), "%s: a vector needs both x and y", label)
			return "", false
		} else if axis.Kind != yaml.ScalarNode || strings.Contains(axis.Value, ",") {
			f.fail(f.at(axis), "%s: an axis is one number, with a decimal point and no commas, not %s", label, describe(axis))
			return "", false
		}
		if i > 0 {
			text += comma(axes[i-1], axis)
		}
		text += axis.Value
	}
	return text + ")", true
}

// comma returns the comma between two values with the space that was typed after it, which may tell a decimal comma.
func comma(before, after *yaml.Node) string {
	if gap := after.Column - before.Column - utf8.RuneCountInString(before.Value); before.Line == after.Line && gap > 0 {
		return "," + strings.Repeat(" ", min(gap-1, 80))
	}
	return ", "
}

// typed returns the value of one of the format's own keys, and whether it is given and sound.
func typed[T any](r record, key string, t schema.Type) (value T, ok bool) {
	if p, given := r.given(key); given {
		value, ok = r.value(p, key, schema.Field{Type: t}).(T)
	}
	return value, ok
}

func (r record) flag(key string) bool {
	set, _ := typed[bool](r, key, schema.TypeBool)
	return set
}
