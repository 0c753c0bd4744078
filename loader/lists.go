package loader

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// readList reads a YAML list as the value of a list field, each item as a field of its type would be.
func readList(f *yamltext.File, n *yamltext.Node, label string, field schema.Field) any {
	f.CheckItems(n)
	nodes := yamltext.Items(n)
	item := field.Item()
	if shape.IsVector(item) {
		nodes = rejoinVectors(nodes)
	}
	if isNumber(item) && mayHaveDecimalComma(nodes) {
		f.Fail(f.At(n), "%s is ambiguous; write decimal points, and a space after each comma or after none", label)
		return nil
	}
	items := make([]any, len(nodes))
	for i, node := range nodes {
		if f.Full() {
			return nil
		}
		items[i] = readValue(f, yamltext.Pair{Key: node, Value: node}, label, item)
	}
	if slices.Contains(items, nil) {
		return nil
	}
	value, err := field.Convert(items)
	if err != nil {
		f.Fail(f.At(n), "%s: %v", label, err)
	}
	return value
}

// rejoinVectors mends [(1, 2), (3, 4)], which YAML cuts at every comma.
func rejoinVectors(nodes []*yamltext.Node) (joined []*yamltext.Node) {
	var open *yamltext.Node
	for i, n := range nodes {
		switch plain := yamltext.IsPlain(n); {
		case open != nil && plain && !strings.HasPrefix(n.Value, "(") && strings.Count(open.Value, ",") < 3:
			open.Value += yamltext.Comma(nodes[i-1], n) + n.Value
		case plain && strings.HasPrefix(n.Value, "("):
			open = new(*n)
			joined = append(joined, open)
		default:
			open = nil
			joined = append(joined, n)
		}
		if strings.HasSuffix(n.Value, ")") {
			open = nil
		}
	}
	return joined
}

// mayHaveDecimalComma reports whether some commas stand tight between digits while others have a space, as in [1,5, 2].
func mayHaveDecimalComma(nodes []*yamltext.Node) bool {
	tight, spaced := false, false
	for i := 1; i < len(nodes); i++ {
		before, after := nodes[i-1], nodes[i]
		if yamltext.Comma(before, after) != "," {
			spaced = spaced || before.Line == after.Line
		} else if !strings.Contains(before.Value, ".") && strings.Trim(after.Value, "0123456789") == "" {
			tight = true
		}
	}
	return tight && spaced
}

var tightComma = regexp.MustCompile(`\d,\d`)

// mayBeOneNumber is mayHaveDecimalComma for a list that is one text. Without brackets, any tight comma may be decimal.
func mayBeOneNumber(text string) bool {
	return tightComma.MatchString(text) && (!strings.HasPrefix(text, "[") || strings.Contains(text, ", "))
}

// templatesIn returns the templates that a value names.
func templatesIn(field schema.Field, value any) (names []string) {
	values := []any{value}
	if field.Of == schema.TypeTemplate && value != nil {
		values = field.Items(value)
	}
	for _, value := range values {
		if name, _ := value.(schema.TemplateName); name != "" {
			names = append(names, string(name))
		}
	}
	return names
}
