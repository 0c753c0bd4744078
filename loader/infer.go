package loader

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/schema"
)

// A guess is the type that one value in a template suggests for its field. It is empty where the value is ambiguous.
type guess struct {
	name string
	kind schema.Type
	at   place
}

// inferFields gives each component without a fields key those that templates set, in the order of their names.
func inferFields(declarations []*declaration, drafts []*draft, excused map[string]bool, r *report) {
	guesses := map[string]map[string][]guess{} // by folded component and field
	for _, d := range declarations {
		if d.open {
			guesses[ident.Fold(d.Name)] = map[string][]guess{}
		}
	}
	for _, d := range drafts {
		for _, entry := range d.entries {
			if fields := guesses[ident.Fold(entry.name)]; fields != nil && entry.value != nil {
				collectGuesses(d.source.file, entry.value, fields)
			}
		}
	}
	for _, d := range declarations {
		if fields := guesses[ident.Fold(d.Name)]; d.open {
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				if !d.inferField(fields[name], r) {
					excused[fieldKey(d.Name, name)] = true
				}
			}
		}
	}
}

func collectGuesses(f *file, n *yaml.Node, fields map[string][]guess) {
	for _, row := range items(n) {
		if row.Kind != yaml.MappingNode {
			continue
		}
		for _, p := range f.pairs(row) {
			if folded := ident.Fold(p.name); strayHint(row, p) == "" && folded != "" {
				fields[folded] = append(fields[folded], guess{p.name, guessType(p.value), f.at(p.key)})
			}
		}
	}
}

const numberPattern = `\s*[-+\x{2212}]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*`

var (
	numbers      = regexp.MustCompile(`^[(\[]?` + numberPattern + `(?:,` + numberPattern + `){0,2}[)\]]?$`)
	decimalComma = regexp.MustCompile(`^[-+\x{2212}]?\d+,\d+$`)
)

func guessType(n *yaml.Node) schema.Type {
	text := strings.TrimSpace(strings.Map(plainSpace, n.Value))
	switch {
	case n.Kind == yaml.SequenceNode && len(n.Content) == 3, n.Kind == yaml.MappingNode && len(n.Content) == 6:
		return schema.TypeVec3
	case n.Kind != yaml.ScalarNode:
		return schema.TypeVec2
	case decimalComma.MatchString(text):
		return ""
	case numbers.MatchString(text):
		return []schema.Type{schema.TypeFloat, schema.TypeVec2, schema.TypeVec3}[strings.Count(text, ",")]
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return schema.TypeBool
	}
	return schema.TypeString
}

func (d *declaration) inferField(guesses []guess, r *report) bool {
	best := guesses[0]
	for _, g := range guesses[1:] {
		switch {
		case best.kind == "" || best.kind == schema.TypeVec2 && g.kind == schema.TypeVec3:
			best = g
		case g.kind != "" && g.kind != best.kind && (!isVector(g.kind) || !isVector(best.kind)):
			r.fail(g.at, "%s.%s looks like a %s here, but like a %s at %v; declare the field", d.Name, g.name, g.kind, best.kind, best.at)
			return false
		}
	}
	if best.kind == "" {
		r.fail(best.at, "%s.%s is ambiguous; write a number with a decimal point or a vector as (1, 2), or declare the field", d.Name, best.name)
		return false
	}
	field := schema.Field{Name: guesses[0].name, Type: best.kind}
	field.Default = field.Initial()
	d.Fields = append(d.Fields, field)
	r.warn(d.source.place("name"), "%s.%s is inferred from %v; to declare it, add under \"fields:\" - %s",
		d.Name, field.Name, best.at, fieldLine(field))
	return true
}
