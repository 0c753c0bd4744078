package loader

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// readEntries returns what stands under the components key of a template or an object: each component's name and its
// value, which is nil for a name alone.
func readEntries(r yamltext.Record) (entries []yamltext.Pair) {
	list, ok := r.Given("components")
	if !ok {
		return nil
	}
	for _, item := range yamltext.Items(list.Value) {
		switch {
		case item.Kind == yamltext.ScalarNode:
			for _, name := range r.Names(item) {
				entries = append(entries, yamltext.Pair{Name: name, Key: item})
			}
		case item.Kind != yamltext.MappingNode:
			r.Fail(r.At(item), "this must be the name of a component, not %s", yamltext.Describe(item))
		case item != list.Value && yamltext.IsUnderIndented(item):
			fields := &yamltext.Node{Kind: yamltext.MappingNode, Content: item.Content[2:], Line: item.Line, Column: item.Column}
			key := yamltext.Resolve(item.Content[0])
			entries = append(entries, yamltext.Pair{Name: strings.TrimSpace(key.Value), Key: key, Value: fields})
		default:
			entries = append(entries, r.Pairs(item)...)
		}
	}
	return entries
}

// A part is what a template or an object says about one component.
type part struct {
	kind  *kind
	at    source.Place
	drop  bool
	unset bool  // a name alone, in a template that leaves the fields without a default to its entities
	rows  []row // none for a name alone; more than one only for a multiple component
}

type row struct {
	at     source.Place
	fields []assignment
}

type assignment struct {
	field  int
	at     source.Place
	value  any  // nil if it is faulty or unset
	lacksZ bool // a vec3 that was written with two axes
}

// placeOf returns where the row gives a field, or else where it starts.
func (r row) placeOf(field int) source.Place {
	if i := r.find(field); i >= 0 {
		return r.fields[i].at
	}
	return r.at
}

// over lays the row's values over those that it starts with.
func (r row) over(start []any) []any {
	values := slices.Clone(start)
	for _, a := range r.fields {
		values[a.field] = a.value
	}
	return values
}

func (r row) find(field int) int {
	return slices.IndexFunc(r.fields, func(a assignment) bool { return a.field == field })
}

// A partReader reads the components of the templates or the objects of one file.
type partReader struct {
	*yamltext.File
	*catalog
	template bool
}

func (r partReader) parts(entries []yamltext.Pair) []part {
	parts := make([]part, 0, len(entries))
	for _, entry := range entries {
		if r.Full() {
			break
		}
		k := r.kind(entry.Name)
		if k == nil {
			if _, err := r.schema.Component(entry.Name); !r.excused[ident.Fold(entry.Name)] {
				r.Fail(r.At(entry.Key), "%v%s", err, cmp.Or(yamltext.ColonHint(entry.Name), fieldHint(parts, entry.Name)))
			}
		} else if first := findPart(parts, k); first != nil {
			r.Fail(r.At(entry.Key), "%s is listed twice; the first is at %v", k.Name, first.at)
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

func (r partReader) part(k *kind, entry yamltext.Pair) part {
	p := part{kind: k, at: r.At(entry.Key)}
	switch n := entry.Value; {
	case n == nil:
	case n.Tag == yamltext.UnsetTag && r.template:
		p.unset = true
	case n.Tag == yamltext.UnsetTag:
		failUnset(r.File, n, k.Name)
	case yamltext.IsNull(n):
		if yamltext.IsEmpty(n) && len(k.Fields) == 1 && k.Fields[0].Type == schema.TypeString {
			r.Scalar(entry, k.Name) // It may be a colour.
		}
	case yamltext.IsNone(n) && (yamltext.IsPlain(n) || !k.isOneWord()):
		p.drop = true
	case n.Kind == yamltext.SequenceNode && k.Multiple:
		r.CheckItems(n)
		for _, item := range n.Content {
			if r.Full() {
				break
			}
			item = yamltext.Resolve(item)
			p.rows = append(p.rows, r.row(k, yamltext.Pair{Name: entry.Name, Key: item, Value: item}))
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
func (r partReader) row(k *kind, entry yamltext.Pair) row {
	out := row{at: r.At(entry.Key)}
	n := entry.Value
	vector := len(k.Fields) == 1 && shape.IsVector(k.Fields[0])
	switch {
	case yamltext.IsNull(n):
	case n.Kind == yamltext.MappingNode && (!vector || !startsWithAxis(k, n)):
		for _, p := range r.Pairs(n) {
			if i := k.field(p.Name); i >= 0 {
				out.fields = append(out.fields, r.assignment(k, i, p))
			} else if !r.Full() && !r.excused[fieldKey(k.Name, p.Name)] {
				r.failField(k, n, p)
			}
		}
	case vector || len(k.Fields) == 1 && (n.Kind == yamltext.ScalarNode || k.Fields[0].Type == schema.TypeList):
		k.warnOfTightColon(r.File, n)
		out.fields = []assignment{r.assignment(k, 0, entry)}
	case n.Kind == yamltext.SequenceNode && !k.Multiple:
		r.Fail(r.At(n), "%s is not multiple, so it takes its fields without dashes, not a list", k.Name)
	default:
		r.Fail(r.At(n), "%s takes fields and their values, or none, not %s", k.Name, yamltext.Describe(n))
	}
	return out
}

func startsWithAxis(k *kind, n *yamltext.Node) bool {
	return len(n.Content) > 0 && axisOf(n.Content[0].Value) >= 0 && k.field(n.Content[0].Value) < 0
}

func (r partReader) assignment(k *kind, field int, p yamltext.Pair) assignment {
	a := assignment{field: field, at: r.At(p.Key)}
	switch name := k.nameIn(field, p.Value); {
	case r.template && p.Value.Tag == yamltext.UnsetTag:
	case r.template && name != "":
		r.Fail(r.At(p.Value), "%s: %s is not a handle, and only an object can name another; write a number or none", k.labels[field], yamltext.QuoteShort(string(name)))
	case name != "":
		a.value = name
	default:
		a.value = readValue(r.File, p, k.labels[field], k.Fields[field])
	}
	if !r.template { // The schema checks those of templates.
		r.checkTemplatesIn(k.Fields[field], a.value, k.labels[field], a.at, r.Report)
	}
	a.lacksZ = k.Fields[field].Type == schema.TypeVec3 && a.value != nil && lacksZ(r.File, p.Value)
	return a
}

func (r partReader) failField(k *kind, mapping *yamltext.Node, p yamltext.Pair) {
	_, err := k.Field(p.Name)
	hint := yamltext.StrayHint(mapping, p)
	if r.kind(p.Name) != nil {
		hint = cmp.Or(hint, "; to add that component, give it a dash of its own")
	}
	r.Fail(r.At(p.Key), "%v%s", err, hint)
}
