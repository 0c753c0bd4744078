package yamltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/loader/internal/source"
)

// A Record is a mapping with a fixed set of keys.
type Record struct {
	*File
	Keys []Pair // named as the format spells them

	node   *Node
	strays bool // it has keys that the format lacks, which may be why one is missing
}

// Record reads n as what has the given keys, in any case, and reports the others.
func (f *File) Record(n *Node, what string, keys ...string) (Record, bool) {
	r := Record{File: f, node: n}
	if n.Kind != MappingNode {
		f.Fail(f.At(n), "%s is written as keys and values, such as \"%s: ...\", not as %s", what, keys[0], Describe(n))
		return r, false
	}
	for _, p := range f.Pairs(n) {
		i := slices.Index(keys, p.Name)
		if i < 0 {
			i = slices.IndexFunc(keys, func(key string) bool { return ident.Fold(key) == ident.Fold(p.Name) })
		}
		if i >= 0 {
			r.Keys = append(r.Keys, Pair{keys[i], p.Key, p.Value})
			continue
		}
		r.strays = true
		if f.Full() {
			break
		}
		hint := cmp.Or(StrayHint(n, p), suggest.Hint(p.Name, keys), "; its keys are "+strings.Join(keys, ", "))
		f.Fail(f.At(p.Key), "%s has no key %s%s", what, QuoteShort(p.Name), hint)
	}
	return r, true
}

// Find returns a key with its value.
func (r Record) Find(key string) (Pair, bool) {
	for _, p := range r.Keys {
		if p.Name == key {
			return p, true
		}
	}
	return Pair{}, false
}

// Given is [Record.Find] for a key where null and none mean the same as leaving it out.
func (r Record) Given(key string) (Pair, bool) {
	p, ok := r.Find(key)
	return p, ok && !IsNull(p.Value) && !IsNone(p.Value)
}

// Need reports that a key is missing, unless a stray one may have been meant for it.
func (r Record) Need(key, what string) {
	if !r.strays {
		r.Fail(r.Place(key), "%s needs a %s", what, key)
	}
}

// Place returns where a key is, or else where the record starts.
func (r Record) Place(key string) source.Place {
	if p, ok := r.Find(key); ok {
		return r.At(p.Key)
	}
	return r.At(r.node)
}

// Text returns a key's value as it was typed, or "".
func (r Record) Text(key string) string {
	p, ok := r.Find(key)
	if !ok {
		return ""
	}
	text, _ := r.Scalar(p, key)
	return text
}

// Word returns the value of a key that holds a name or a number, or "" for none.
func (r Record) Word(key string) string {
	p, ok := r.Given(key)
	if !ok {
		return ""
	}
	if p.Value.Kind != ScalarNode {
		r.Fail(r.At(p.Value), "%s takes one value, not %s", key, Describe(p.Value))
	}
	return strings.TrimSpace(p.Value.Value)
}

// List returns the names under a key, as [File.Names] reads them.
func (r Record) List(key string) []string {
	p, ok := r.Given(key)
	if !ok {
		return nil
	}
	return r.Names(p.Value)
}
