package loader

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/suggest"
)

func (f *file) at(n *yaml.Node) place { return f.placeAt(n.Line, n.Column) }

func (f *file) placeAt(line, column int) place {
	return place{f.path, line, max(1, column-f.shift[line])}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }
func isEmpty(n *yaml.Node) bool { return isPlain(n) && n.Value == "" }
func isNull(n *yaml.Node) bool  { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func isNone(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && strings.EqualFold(strings.TrimSpace(n.Value), "none")
}

// isUnderIndented reports whether n is a list item whose further keys stand level with a first one that has no value.
func isUnderIndented(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style == 0 && len(n.Content) > 2 && isEmpty(n.Content[1])
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "keys and values"
	}
	return quoteShort(n.Value) + colonHint(n.Value)
}

// colonHint explains the text that results from key:value.
func colonHint(text string) string {
	if strings.Contains(text, ":") {
		return "; put a space after the colon"
	}
	return ""
}

// A pair is one key of a mapping with its value, which is never an alias.
type pair struct {
	name       string
	key, value *yaml.Node
}

// pairs returns the keys of a mapping, followed by those that it merges and does not override.
func (f *file) pairs(n *yaml.Node) []pair {
	var merged []pair
	own := make([]pair, 0, len(n.Content)/2)
	seen := map[string]*yaml.Node{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		name := strings.TrimSpace(key.Value)
		switch folded := ident.Fold(name); {
		case key.Kind != yaml.ScalarNode:
			f.fail(f.at(key), "a key must be a name, not %s", describe(key))
		case key.Tag == "!!merge":
			merged = append(merged, f.merged(value)...)
		case seen[folded] != nil:
			f.fail(f.at(key), "%q is given twice; the first is at %v", name, f.at(seen[folded]))
		default:
			seen[folded], own = key, append(own, pair{name, key, value})
		}
	}
	for _, p := range merged {
		if folded := ident.Fold(p.name); seen[folded] == nil {
			seen[folded], own = p.key, append(own, p)
		}
	}
	return own
}

func (f *file) merged(n *yaml.Node) (pairs []pair) {
	for _, source := range items(n) {
		if source.Kind != yaml.MappingNode {
			f.fail(f.at(source), "<< merges keys and values, not %s", describe(source))
			continue
		}
		pairs = append(pairs, f.pairs(source)...)
	}
	return pairs
}

// items returns the items of a list that are not blank. Anything else is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	all := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		all = make([]*yaml.Node, len(n.Content))
		for i, item := range n.Content {
			all[i] = resolve(item)
		}
	}
	return slices.DeleteFunc(all, isEmpty)
}

// A record is a mapping with a fixed set of keys.
type record struct {
	*file
	node   *yaml.Node
	keys   []pair // named as the format spells them
	strays bool   // it has keys that the format lacks, which may be why one is missing
}

func (f *file) record(n *yaml.Node, what string, keys ...string) (record, bool) {
	r := record{file: f, node: n}
	if n.Kind != yaml.MappingNode {
		f.fail(f.at(n), "%s is written as keys and values, such as \"%s: ...\", not as %s", what, keys[0], describe(n))
		return r, false
	}
	for _, p := range f.pairs(n) {
		i := slices.Index(keys, p.name)
		if i < 0 {
			i = slices.IndexFunc(keys, func(key string) bool { return ident.Fold(key) == ident.Fold(p.name) })
		}
		if i < 0 {
			hint := cmp.Or(strayHint(n, p), suggest.Hint(p.name, keys), "; its keys are "+strings.Join(keys, ", "))
			r.strays = true
			f.fail(f.at(p.key), "%s has no key %s%s", what, quoteShort(p.name), hint)
			continue
		}
		r.keys = append(r.keys, pair{keys[i], p.key, p.value})
	}
	return r, true
}

// strayHint explains a key within braces that was not meant to be one.
func strayHint(mapping *yaml.Node, p pair) string {
	if mapping.Style&yaml.FlowStyle == 0 || !isEmpty(p.value) {
		return ""
	}
	return cmp.Or(colonHint(p.name), "; within braces, put text that holds a comma in quotes")
}

func (r record) find(key string) (pair, bool) {
	for _, p := range r.keys {
		if p.name == key {
			return p, true
		}
	}
	return pair{}, false
}

// given is find for a key where null and none mean the same as leaving it out.
func (r record) given(key string) (pair, bool) {
	p, ok := r.find(key)
	return p, ok && !isNull(p.value) && !isNone(p.value)
}

// need reports that a key is missing, unless a stray one may have been meant for it.
func (r record) need(key, what string) {
	if !r.strays {
		r.fail(r.place(key), "%s needs a %s", what, key)
	}
}

// place returns where a key is, or else where the record starts.
func (r record) place(key string) place {
	if p, ok := r.find(key); ok {
		return r.at(p.key)
	}
	return r.at(r.node)
}

// text returns a key's value as it was typed, or "".
func (r record) text(key string) string {
	p, ok := r.find(key)
	if !ok {
		return ""
	}
	text, _ := r.scalar(p, key)
	return text
}

// word returns the value of a key that holds a name or a number, or "" for none.
func (r record) word(key string) string {
	p, ok := r.given(key)
	if !ok {
		return ""
	} else if p.value.Kind != yaml.ScalarNode {
		r.fail(r.at(p.value), "%s takes one value, not %s", key, describe(p.value))
	}
	return strings.TrimSpace(p.value.Value)
}

// names reads a list, or one value with commas between the names.
func (f *file) names(n *yaml.Node) (names []string) {
	if n.Kind == yaml.ScalarNode {
		for name := range strings.SplitSeq(n.Value, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	for _, item := range items(n) {
		if item.Kind != yaml.ScalarNode {
			f.fail(f.at(item), "this must be a name, not %s", describe(item))
			continue
		}
		names = append(names, item.Value)
	}
	return names
}
