package loader

import (
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// These forms have a meaning that released games may rely on, but are more often slips. Each brings a warning.

// lacksZ reports whether n, which is a sound vector, has only two axes.
func lacksZ(f *yamltext.File, n *yamltext.Node) bool {
	switch n.Kind {
	case yamltext.MappingNode:
		return len(f.Pairs(n)) == 2
	case yamltext.SequenceNode:
		return len(yamltext.Items(n)) == 2
	}
	return strings.Count(n.Value, ",") == 1
}

// warnOfLostZ speaks up where a vector without a z replaces one that had it.
func (k *kind) warnOfLostZ(start []any, given row, r *source.Report) {
	for _, a := range given.fields {
		if was, ok := start[a.field].(schema.Vec3); ok && a.lacksZ && was.Z != 0 {
			r.Warn(a.at, "%s has no z here, so it becomes 0 and does not stay %v; give all three axes", k.labels[a.field], was.Z)
		}
	}
}

// warnOfTightColon speaks up where "field:value" is taken whole as the value of a component's only field.
func (k *kind) warnOfTightColon(f *yamltext.File, n *yamltext.Node) {
	name, _, found := strings.Cut(n.Value, ":")
	if found && yamltext.IsPlain(n) && k.Fields[0].Type == schema.TypeString && k.field(strings.TrimSpace(name)) == 0 {
		f.Warn(f.At(n), "%s is all of %s; put a space after the colon, or the text in quotes", k.labels[0], yamltext.QuoteShort(n.Value))
	}
}
