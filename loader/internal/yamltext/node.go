package yamltext

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/internal/ident"
)

// A Node is a value, a list or a mapping.
type Node = yaml.Node

// The kinds of a [Node].
const (
	ScalarNode   = yaml.ScalarNode
	SequenceNode = yaml.SequenceNode
	MappingNode  = yaml.MappingNode
)

// Resolve returns what an alias stands for, or else n.
func Resolve(n *Node) *Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsPlain reports whether n is a value without quotes or a tag.
func IsPlain(n *Node) bool { return n.Kind == ScalarNode && n.Style == 0 }

// IsEmpty reports whether nothing was typed for n.
func IsEmpty(n *Node) bool { return IsPlain(n) && n.Value == "" }

// IsNull reports whether n is empty, null or ~.
func IsNull(n *Node) bool { return n.Kind == ScalarNode && n.Tag == "!!null" }

// IsNone reports whether n is the word none, in any case.
func IsNone(n *Node) bool {
	return n.Kind == ScalarNode && strings.EqualFold(strings.TrimSpace(n.Value), "none")
}

// IsUnderIndented reports whether n is a list item whose further keys stand level with a first one that has no value.
func IsUnderIndented(n *Node) bool {
	return n.Kind == MappingNode && n.Style == 0 && len(n.Content) > 2 && IsEmpty(n.Content[1])
}

// QuoteShort returns the start of text in quotes, for a message.
func QuoteShort(text string) string { return fmt.Sprintf("%.60q", text) }

// Describe says what n is, for a message that wanted something else.
func Describe(n *Node) string {
	switch n.Kind {
	case SequenceNode:
		return "a list"
	case MappingNode:
		return "keys and values"
	}
	return QuoteShort(n.Value) + ColonHint(n.Value)
}

// ColonHint explains the text that results from key:value.
func ColonHint(text string) string {
	if strings.Contains(text, ":") {
		return "; put a space after the colon"
	}
	return ""
}

// StrayHint explains a key within braces that was not meant to be one.
func StrayHint(mapping *Node, p Pair) string {
	if mapping.Style&yaml.FlowStyle == 0 || !IsEmpty(p.Value) {
		return ""
	}
	return cmp.Or(ColonHint(p.Name), "; within braces, put text that holds a comma in quotes")
}

// Comma returns the comma between two values with the space that was typed after it, which may tell a decimal comma.
func Comma(before, after *Node) string {
	gap := after.Column - before.Column - utf8.RuneCountInString(before.Value)
	if before.Line == after.Line && gap > 0 {
		return "," + strings.Repeat(" ", min(gap-1, 80))
	}
	return ", "
}

// Items returns the items of a list that are not blank. Anything else is a list of one.
func Items(n *Node) []*Node {
	all := []*Node{n}
	if n.Kind == SequenceNode {
		all = make([]*Node, len(n.Content))
		for i, item := range n.Content {
			all[i] = Resolve(item)
		}
	}
	return slices.DeleteFunc(all, IsEmpty)
}

// A Pair is one key of a mapping with its value, which is never an alias.
type Pair struct {
	Name       string
	Key, Value *Node
}

// Pairs returns the keys of a mapping, followed by those that it merges and does not override.
func (f *File) Pairs(n *Node) []Pair {
	var merged []Pair
	own := make([]Pair, 0, len(n.Content)/2)
	seen := map[string]*Node{}
	for i := 0; i+1 < len(n.Content) && !f.Full(); i += 2 {
		key, value := Resolve(n.Content[i]), Resolve(n.Content[i+1])
		name := strings.TrimSpace(key.Value)
		switch folded := ident.Fold(name); {
		case key.Kind != ScalarNode:
			f.Fail(f.At(key), "a key must be a name, not %s", Describe(key))
		case key.Tag == "!!merge":
			merged = append(merged, f.merged(value)...)
		case seen[folded] != nil:
			f.Fail(f.At(key), "%q is given twice; the first is at %v", name, f.At(seen[folded]))
		default:
			seen[folded] = key
			own = append(own, Pair{name, key, value})
		}
	}
	for _, p := range merged {
		if folded := ident.Fold(p.Name); seen[folded] == nil {
			seen[folded] = p.Key
			own = append(own, p)
		}
	}
	return own
}

func (f *File) merged(n *Node) (pairs []Pair) {
	for _, mapping := range Items(n) {
		if mapping.Kind != MappingNode {
			f.Fail(f.At(mapping), "<< merges keys and values, not %s", Describe(mapping))
			continue
		}
		pairs = append(pairs, f.Pairs(mapping)...)
	}
	return pairs
}

// Names reads a list, or one value with commas between the names.
func (f *File) Names(n *Node) (names []string) {
	if n.Kind == ScalarNode {
		for name := range strings.SplitSeq(n.Value, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	for _, item := range Items(n) {
		if item.Kind != ScalarNode {
			f.Fail(f.At(item), "this must be a name, not %s", Describe(item))
			continue
		}
		names = append(names, item.Value)
	}
	return names
}
