package loader

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ecsql/ecsql/internal/suggest"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// An objectName stands in a ref for the object of that name, until the objects have their handles.
type objectName string

// A named is the object that has a name.
type named struct {
	object int // its position in the set
	at     spot
}

// A nameUse is a ref that names an object.
type nameUse struct {
	name objectName
	ref
}

// nameIn returns the name that a ref's value is, or "" if it is meant as a handle or as none.
func nameIn(n *yamltext.Node) objectName {
	text := strings.TrimSpace(n.Value)
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "_"))
	if n.Kind != yamltext.ScalarNode || !unicode.IsLetter(first) || strings.EqualFold(text, "none") || strings.EqualFold(text, "null") {
		return ""
	}
	return objectName(norm.NFC.String(text))
}

func (k *kind) nameIn(field int, n *yamltext.Node) objectName {
	if k.Fields[field].Type != schema.TypeRef {
		return ""
	}
	return nameIn(n)
}

// readName notes the name of the object that is being read.
func (o *objectReader) readName(r yamltext.Record) {
	if r.Word("name") == "" {
		return
	}
	p, _ := r.Find("name")
	name := nameIn(p.Value)
	switch first, twice := o.names[name]; {
	case name == "":
		o.Fail(r.Place("name"), "%s cannot name an object; start it with a letter, so that no ref takes it for a handle", yamltext.QuoteShort(p.Value.Value))
	case twice:
		o.Fail(r.Place("name"), "the name %q is used twice; the first is at %v", name, o.place(first.at))
	default:
		o.names[name] = named{object: len(o.objects), at: o.spot(r.Place("name"))}
	}
}

// checkNames reports the refs to names that no object has.
func (o *objectReader) checkNames() {
	var known []string
	for name := range o.names {
		known = append(known, string(name))
	}
	slices.Sort(known)
	for _, use := range o.nameUses {
		if _, found := o.names[use.name]; found {
			continue
		}
		hint := ""
		if o.WantsHints() {
			hint = suggest.Hint(string(use.name), known)
		}
		o.Fail(o.place(use.at), "%s is %s, but no object has that name%s", o.kinds[use.kind].labels[use.field], yamltext.QuoteShort(string(use.name)), hint)
	}
}

// handlesByName returns the named objects that are alive, or nil.
func (s *objectSet) handlesByName(tx *store.Tx, handles []schema.Handle) (byName map[string]schema.Handle) {
	for name, n := range s.names {
		if !tx.Alive(handles[n.object]) {
			continue
		}
		if byName == nil {
			byName = map[string]schema.Handle{}
		}
		byName[string(name)] = handles[n.object]
	}
	return byName
}
