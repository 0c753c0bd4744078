package past

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A picture is all that a version holds, read entity by entity.
type picture struct {
	store.Counters
	digest string
	order  []handle // in which a loop visits the loaded entities
	facts  map[fact]string
}

// A fact is an entity's component, or with the name "" the entity itself.
type fact struct {
	handle    handle
	component string
}

type viewer interface {
	View(func(*store.Tx) error) error
}

func pictureOf(t testing.TB, v viewer) picture {
	t.Helper()
	p := picture{facts: map[fact]string{}}
	add := func(e store.Entity) {
		p.facts[fact{e.Handle(), ""}] = fmt.Sprint(door.Open(e).Residence(), " ", e.Template())
		for _, name := range e.Components() {
			p.facts[fact{e.Handle(), name}] = textOf(e.List(name))
		}
	}
	must(t, v.View(func(tx *store.Tx) error {
		p.Counters = tx.Counters()
		p.digest = tx.Digest()
		for h := range tx.Entities(store.Condition{}) {
			p.order = append(p.order, h)
			add(tx.Entity(h))
		}
		for e := range tx.UnloadedEntities() {
			add(e)
		}
		return nil
	}))
	return p
}

// textOf is fmt.Sprint at a fraction of its cost.
func textOf(rows []schema.Values) string {
	var text []byte
	for _, row := range rows {
		for _, name := range slices.Sorted(maps.Keys(row)) {
			text = append(append(text, name...), ':')
			switch v := row[name].(type) {
			case int64:
				text = strconv.AppendInt(text, v, 10)
			case handle:
				text = strconv.AppendInt(text, int64(v), 10)
			default:
				text = fmt.Append(text, v)
			}
			text = append(text, ' ')
		}
		text = append(text, ';')
	}
	return string(text)
}

func (p picture) alive(h handle) bool  { return p.facts[fact{h, ""}] != "" }
func (p picture) loaded(h handle) bool { return slices.Contains(p.order, h) }

// differing returns the facts that two pictures have otherwise.
func differing(a, b picture) (facts []fact) {
	all := maps.Clone(a.facts)
	maps.Copy(all, b.facts)
	for f := range all {
		if a.facts[f] != b.facts[f] {
			facts = append(facts, f)
		}
	}
	return facts
}

// sameFacts compares all but some components.
func sameFacts(t testing.TB, what string, got, want picture, but ...string) {
	t.Helper()
	for _, f := range differing(got, want) {
		if !slices.Contains(but, f.component) {
			t.Fatalf("%s, for version %d: entity %d has the %q\n     %s\nwant %s", what, want.Version, f.handle, f.component, got.facts[f], want.facts[f])
		}
	}
	if !slices.ContainsFunc(but, func(name string) bool { return slices.Contains(hot, name) }) && got.digest != want.digest {
		t.Fatalf("%s, for version %d: the digest is %s, want %s", what, want.Version, got.digest, want.digest)
	}
}

// sameWorld also compares the slots and the counters, but for the version.
func sameWorld(t testing.TB, what string, got, want picture, but ...string) {
	t.Helper()
	sameFacts(t, what, got, want, but...)
	got.Version = want.Version
	if got.Counters != want.Counters || !slices.Equal(got.order, want.order) {
		t.Fatalf("%s: the counters are %+v, want %+v; the order is\n     %v\nwant %v", what, got.Counters, want.Counters, got.order, want.order)
	}
}
