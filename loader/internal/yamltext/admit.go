package yamltext

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// UnsetTag marks a field that a template leaves to its entities.
const UnsetTag = "!unset"

var knownTags = []string{UnsetTag, "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!seq", "!!map", "!!merge"}

// An extent is how large a node is once its aliases are followed.
type extent struct{ values, depth int }

// admit makes a parsed document safe to walk: it refuses one that is beyond the limits or contains itself. On the way
// it moves the nodes down by the lines above their piece, and mends what commas tore apart.
func (f *File) admit(root *Node, above int) bool {
	a := admission{File: f, above: above, anchors: map[*Node]extent{}}
	_, ok := a.measure(root, 1)
	return ok
}

type admission struct {
	*File
	above   int
	anchors map[*Node]extent // those that are complete
}

func (a admission) measure(n *Node, depth int) (size extent, ok bool) {
	n.Line += a.above
	size = extent{1 + len(n.Value)/64, 1}
	if n.Kind == yaml.AliasNode {
		size, ok = a.anchors[n.Alias]
		if !ok {
			a.Fail(a.At(n), "the alias *%s must come after the whole of its anchor, in the same document", n.Value)
			return size, false
		}
		a.aliased += size.values
	}
	switch {
	case depth+size.depth-1 > maxDepth:
		a.Fail(a.At(n), "this is nested deeper than the limit of %d", maxDepth)
		return size, false
	case a.aliased > maxAliased:
		a.Fail(a.At(n), "the aliases of this file expand to over the limit of %d values", maxAliased)
		return size, false
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains(knownTags, n.Tag):
		a.Fail(a.At(n), "YAML takes %q for a tag; put the text in quotes", n.Tag)
	}
	for _, child := range n.Content {
		inner, ok := a.measure(child, depth+1)
		if !ok {
			return size, false
		}
		size = extent{size.values + inner.values, max(size.depth, inner.depth+1)}
	}
	if n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 {
		rejoinNumbers(n)
	}
	if n.Kind == yaml.SequenceNode && n.Style&yaml.FlowStyle != 0 {
		rejoinAxes(n)
	}
	if n.Anchor != "" {
		a.anchors[n] = size
	}
	return size, true
}

// rejoinNumbers mends {at: (1, 2)} and {speed: 1,5}, where YAML takes what follows the comma for a key without a value.
func rejoinNumbers(n *Node) {
	var kept []*Node
	for i, joined := 0, 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if len(kept) == 0 || joined > 2 || !IsEmpty(value) || !IsPlain(key) || !IsPlain(kept[len(kept)-1]) ||
			!startsNumber(key.Value) || !startsNumber(strings.TrimLeft(kept[len(kept)-1].Value, "( ")) {
			kept = append(kept, key, value)
			joined = 0
			continue
		}
		last := kept[len(kept)-1]
		last.Value += Comma(last, key) + key.Value
		joined++
	}
	n.Content = kept
}

// rejoinAxes mends [at: (1, 2)], where YAML takes each axis after the first for an item of the list.
func rejoinAxes(n *Node) {
	kept := n.Content[:0]
	for i := 0; i < len(n.Content); i++ {
		item := n.Content[i]
		kept = append(kept, item)
		if item.Kind != yaml.MappingNode || len(item.Content) != 2 {
			continue
		}
		vector := item.Content[1]
		for _, axis := range laterAxes(vector, n.Content[i+1:]) {
			vector.Value += Comma(vector, axis) + axis.Value
			i++
		}
	}
	n.Content = kept
}

// laterAxes returns those of the next items that complete a vector which first opens, if any do.
func laterAxes(first *Node, next []*Node) []*Node {
	if !IsPlain(first) || !strings.HasPrefix(first.Value, "(") || strings.HasSuffix(first.Value, ")") {
		return nil
	}
	for i, axis := range next[:min(len(next), 2)] {
		if !IsPlain(axis) || !startsNumber(axis.Value) {
			return nil
		} else if strings.HasSuffix(axis.Value, ")") {
			return next[:i+1]
		}
	}
	return nil
}

func startsNumber(text string) bool { return strings.IndexAny(text, "0123456789+-.\u2212") == 0 }
