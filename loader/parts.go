package loader

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/schema"
)

// entries returns what stands under the components key of a template or an object: each component's name and its
// value, which is nil for a name alone.
func (r record) entries() (entries []pair) {
	list, ok := r.given("components")
	if !ok {
		return nil
	}
	for _, item := range items(list.value) {
		switch {
		case item.Kind == yaml.ScalarNode:
			for _, name := range r.names(item) {
				entries = append(entries, pair{name: name, key: item})
			}
		case item.Kind != yaml.MappingNode:
			r.fail(r.at(item), "this must be the name of a component, not %s", describe(item))
		case item != list.value && isUnderIndented(item):
			fields := &yaml.Node{Kind: yaml.MappingNode, Content: item.Content[2:], Line: item.Line, Column: item.Column}
			key := resolve(item.Content[0])
			entries = append(entries, pair{strings.TrimSpace(key.Value), key, fields})
		default:
			entries = append(entries, r.pairs(item)...)
		}
	}
	return entries
}

// A part is what a template or an object says about one component.
type part struct {
	kind  *kind
	at    place
	drop  bool
	unset bool  // a name alone, in a template that leaves the fields without a default to its entities
	rows  []row // none for a name alone; more than one only for a multiple component
}

type row struct {
	at     place
	fields []assignment
}

type assignment struct {
	field int
	at    place
	value any // nil if it is faulty or unset
}

// placeOf returns where the row gives a field, or else where it starts.
func (r row) placeOf(field int) place {
	if i := r.find(field); i >= 0 {
		return r.fields[i].at
	}
	return r.at
}

func (r row) find(field int) int {
	return slices.IndexFunc(r.fields, func(a assignment) bool { return a.field == field })
}

// A partReader reads the components of the templates or the objects of one file.
type partReader struct {
	*file
	*catalog
	template bool
}

func (r partReader) parts(entries []pair) []part {
	parts := make([]part, 0, len(entries))
	for _, entry := range entries {
		k := r.kind(entry.name)
		if k == nil {
			if _, err := r.schema.Component(entry.name); !r.excused[ident.Fold(entry.name)] {
				r.fail(r.at(entry.key), "%v%s", err, cmp.Or(colonHint(entry.name), fieldHint(parts, entry.name)))
			}
		} else if first := findPart(parts, k); first != nil {
			r.fail(r.at(entry.key), "%s is listed twice; the first is at %v", k.Name, first.at)
		} else {
			parts = append(parts, r.part(k, entry))
		}
	}
	return parts
}

// fieldHint explains a field that has slipped out from under the component before it.
func fieldHint(before []part, name string) string {
	if len(before) == 0 || before[len(before)-1].kind.field(name) < 0 {
		return ""
	}
	return "; to set that field of " + before[len(before)-1].kind.Name + ", indent it like the component's other fields, without a dash"
}

func findPart(parts []part, k *kind) *part {
	for i := range parts {
		if parts[i].kind == k {
			return &parts[i]
		}
	}
	return nil
}

func (r partReader) part(k *kind, entry pair) part {
	p := part{kind: k, at: r.at(entry.key)}
	switch n := entry.value; {
	case n == nil:
	case n.Tag == unsetTag && r.template:
		p.unset = true
	case n.Tag == unsetTag:
		r.failUnset(n, k.Name)
	case isNull(n):
		if len(k.Fields) == 1 && k.Fields[0].Type == schema.TypeString {
			r.scalar(entry, k.Name) // It may be a colour.
		}
	case isNone(n) && (isPlain(n) || !k.isOneWord()):
		p.drop = true
	case n.Kind == yaml.SequenceNode && k.Multiple:
		r.checkItems(n)
		for _, item := range n.Content {
			item = resolve(item)
			p.rows = append(p.rows, r.row(k, pair{entry.name, item, item}))
		}
		p.drop = len(p.rows) == 0
	default:
		p.rows = []row{r.row(k, entry)}
	}
	return p
}

// isOneWord reports whether "none" in quotes could be the value of the component's only field.
func (k *kind) isOneWord() bool {
	return len(k.Fields) == 1 && (k.Fields[0].Type == schema.TypeString || slices.Contains(k.Fields[0].Values, "none"))
}

// row reads fields and their values. A component with one field may be given just that field's value.
func (r partReader) row(k *kind, entry pair) row {
	out, n := row{at: r.at(entry.key)}, entry.value
	vector := len(k.Fields) == 1 && isVector(k.Fields[0].Type)
	switch {
	case isNull(n):
	case n.Kind == yaml.MappingNode && (!vector || !startsWithAxis(k, n)):
		for _, p := range r.pairs(n) {
			if i := k.field(p.name); i >= 0 {
				out.fields = append(out.fields, r.assignment(k, i, p))
			} else if !r.excused[fieldKey(k.Name, p.name)] {
				r.failField(k, n, p)
			}
		}
	case vector || len(k.Fields) == 1 && n.Kind == yaml.ScalarNode:
		out.fields = []assignment{r.assignment(k, 0, entry)}
	case n.Kind == yaml.SequenceNode && !k.Multiple:
		r.fail(r.at(n), "%s is not multiple, so it takes its fields without dashes, not a list", k.Name)
	default:
		r.fail(r.at(n), "%s takes fields and their values, or none, not %s", k.Name, describe(n))
	}
	return out
}

func startsWithAxis(k *kind, n *yaml.Node) bool {
	return len(n.Content) > 0 && axisOf(n.Content[0].Value) >= 0 && k.field(n.Content[0].Value) < 0
}

func (r partReader) assignment(k *kind, field int, p pair) assignment {
	a := assignment{field: field, at: r.at(p.key)}
	if !r.template || p.value.Tag != unsetTag {
		a.value = r.value(p, k.labels[field], k.Fields[field])
	}
	return a
}

func (r partReader) failField(k *kind, mapping *yaml.Node, p pair) {
	_, err := k.Field(p.name)
	hint := strayHint(mapping, p)
	if r.kind(p.name) != nil {
		hint = cmp.Or(hint, "; to add that component, give it a dash of its own")
	}
	r.fail(r.at(p.key), "%v%s", err, hint)
}

// checkGiven reports the fields that neither start nor the row gives a value.
func (k *kind) checkGiven(start []any, given row, r *report) {
	for i, value := range start {
		if value == nil && given.find(i) < 0 {
			r.fail(given.at, "%s has no default, so it must be given here", k.labels[i])
		}
	}
}
