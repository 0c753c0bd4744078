package loader

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// A guess is the type that one value in a template suggests for its field. It is empty where the value is ambiguous.
type guess struct {
	name string
	kind schema.Type
	at   source.Place
}

func (g guess) isVector() bool { return shape.IsVector(schema.Field{Type: g.kind}) }

// inferFields gives each component without a fields key those that templates set, in the order of their names.
func inferFields(declarations []*declaration, drafts []*draft, excused map[string]bool, r *source.Report) {
	guesses := map[string]map[string][]guess{} // by folded component and field
	mods := map[string]string{}                // by folded component; no mod may change a component that is not its own
	for _, d := range declarations {
		if d.open {
			guesses[ident.Fold(d.Name)] = map[string][]guess{}
			mods[ident.Fold(d.Name)] = d.at.Mod
		}
	}
	for _, d := range drafts {
		for _, entry := range d.entries {
			name := ident.Fold(entry.Name)
			if fields := guesses[name]; fields != nil && entry.Value != nil && mods[name] == d.at.Mod {
				collectGuesses(d.file, entry.Value, fields)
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

func collectGuesses(f *yamltext.File, n *yamltext.Node, fields map[string][]guess) {
	for _, row := range yamltext.Items(n) {
		if row.Kind != yamltext.MappingNode {
			continue
		}
		for _, p := range f.Pairs(row) {
			if folded := ident.Fold(p.Name); yamltext.StrayHint(row, p) == "" && folded != "" {
				fields[folded] = append(fields[folded], guess{p.Name, guessType(p.Value), f.At(p.Key)})
			}
		}
	}
}

const numberPattern = `\s*[-+\x{2212}]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*`

var (
	numbers      = regexp.MustCompile(`^[(\[]?` + numberPattern + `(?:,` + numberPattern + `){0,2}[)\]]?$`)
	decimalComma = regexp.MustCompile(`^[-+\x{2212}]?\d+,\d+$`)
)

func guessType(n *yamltext.Node) schema.Type {
	text := strings.TrimSpace(strings.Map(source.PlainSpace, n.Value))
	switch {
	case n.Kind == yamltext.SequenceNode && len(n.Content) == 3, n.Kind == yamltext.MappingNode && len(n.Content) == 6:
		return schema.TypeVec3
	case n.Kind != yamltext.ScalarNode:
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

func (d *declaration) inferField(guesses []guess, r *source.Report) bool {
	best := guesses[0]
	for _, g := range guesses[1:] {
		switch {
		case best.kind == "" || best.kind == schema.TypeVec2 && g.kind == schema.TypeVec3:
			best = g
		case g.kind != "" && g.kind != best.kind && (!g.isVector() || !best.isVector()):
			r.Fail(g.at, "%s.%s looks like a %s here, but like a %s at %v; declare the field", d.Name, g.name, g.kind, best.kind, best.at)
			return false
		}
	}
	if best.kind == "" {
		r.Fail(best.at, "%s.%s is ambiguous; write a number with a decimal point or a vector as (1, 2), or declare the field", d.Name, best.name)
		return false
	}
	field := schema.Field{Name: guesses[0].name, Type: best.kind}
	field.Default = field.Initial()
	d.Fields = append(d.Fields, field)
	r.Warn(d.at, "%s.%s is inferred from %v; to declare it, add under \"fields:\" - %s",
		d.Name, field.Name, best.at, fieldLine(field))
	return true
}
