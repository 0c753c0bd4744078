package past

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

type version struct {
	*store.Snapshot
	picture
}

func (g *game) version() version {
	s := g.Snapshot()
	g.t.Cleanup(s.Close)
	return version{s, pictureOf(g.t, s)}
}

func marshalled(t testing.TB, p *store.Patch) *store.Patch {
	t.Helper()
	data, err := p.MarshalBinary()
	must(t, err)
	read := new(store.Patch)
	must(t, read.UnmarshalBinary(data))
	return read
}

// A witness hears of commits through observers and an entity set.
type witness struct {
	*game
	set    *store.EntitySet
	events []string
	last   picture
}

func (g *game) witness() *witness {
	w := &witness{game: g, set: store.NewEntitySet(g.World, store.With(g.motor), g.cargo, g.pocket)}
	g.Observe(func(c store.Change[store.Entity]) { w.hear(c.Handle, "", c.Kind) })
	g.cargo.Observe(func(c store.Change[Cargo]) { w.hear(c.Handle, "cargo", c.Kind) })
	g.position.Observe(func(c store.Change[store.Position]) { w.hear(c.Handle, "position", c.Kind) })
	g.pocket.Observe(func(c store.Change[[]Pocket]) { w.hear(c.Handle, "pocket", c.Kind) })
	w.last = pictureOf(g.t, g)
	_, err := w.set.Apply()
	must(g.t, err)
	return w
}

func (w *witness) hear(h handle, component string, kind store.ChangeKind) {
	w.events = append(w.events, fmt.Sprint(h, " ", component, " ", kind))
}

// during runs a commit, and checks that what is heard of it is the difference between the pictures around it.
func (w *witness) during(what string, commit func() error) picture {
	w.t.Helper()
	before := w.last
	w.events = nil
	must(w.t, commit())
	after := pictureOf(w.t, w.World)
	w.last = after
	delta, err := w.set.Apply()
	must(w.t, err)
	for _, h := range delta.Added {
		w.hear(h, "set", store.Added)
	}
	for _, m := range delta.Changed {
		for _, name := range m.Components {
			w.hear(m.Handle, "set "+name, store.Changed)
		}
	}
	for _, r := range delta.Removed {
		w.hear(r.Handle, fmt.Sprint("set ", r.Despawned), store.Removed)
	}
	got := slices.Sorted(slices.Values(w.events))
	w.events = nil
	w.expect(before, after)
	if want := slices.Sorted(slices.Values(w.events)); !slices.Equal(got, want) {
		w.t.Fatalf("%s was heard as\n     %q\nwant %q", what, got, want)
	}
	return after
}

func (w *witness) expect(before, after picture) {
	member := func(p picture, h handle) bool { return p.loaded(h) && p.facts[fact{h, "motor"}] != "" }
	var handles []handle
	for _, f := range differing(before, after) {
		h := f.handle
		handles = append(handles, h)
		switch {
		case !slices.Contains([]string{"cargo", "position", "pocket"}, f.component):
			continue
		case before.facts[f] == "":
			w.hear(h, f.component, store.Added)
		case after.facts[f] == "":
			w.hear(h, f.component, store.Removed)
		default:
			w.hear(h, f.component, store.Changed)
		}
		if f.component != "position" && member(before, h) && member(after, h) {
			w.hear(h, "set "+f.component, store.Changed)
		}
	}
	slices.Sort(handles)
	for _, h := range slices.Compact(handles) {
		wasUnloaded := before.alive(h) && !before.loaded(h)
		for kind, happened := range map[store.ChangeKind]bool{
			store.Spawned: !before.alive(h), store.Despawned: !after.alive(h),
			store.Loaded: wasUnloaded && after.loaded(h), store.Unloaded: !wasUnloaded && after.alive(h) && !after.loaded(h),
		} {
			if happened {
				w.hear(h, "", kind)
			}
		}
		if !member(before, h) && member(after, h) {
			w.hear(h, "set", store.Added)
		} else if member(before, h) && !member(after, h) {
			w.hear(h, fmt.Sprint("set ", !after.alive(h)), store.Removed)
		}
	}
}

func (w *witness) apply(what string, p *store.Patch) picture {
	w.t.Helper()
	return w.during(what, func() error { return w.Update(func(tx *store.Tx) error { return tx.Apply(p) }) })
}

// worlds returns the paths and options of each way of saving.
func worlds(t *testing.T) map[string]store.Options {
	dir := t.TempDir()
	return map[string]store.Options{
		store.Memory: {}, filepath.Join(dir, "now.db"): {}, filepath.Join(dir, "later.db"): {SaveEvery: 3 * time.Millisecond},
	}
}

func TestThePatchBetweenAnyTwoVersionsLeadsThereAndBack(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for path, o := range worlds(t) {
			g := openGame(t, path, o, seed)
			g.populate()
			w := g.witness()
			versions := []version{g.version()}
			for range 25 {
				w.during("a commit", func() error {
					g.commit()
					return nil
				})
				versions = append(versions, g.version())
			}
			for i := range 9 {
				from, to := pick(g.Rand, versions...), pick(g.Rand, versions...)
				sameWorld(t, "a rewind", w.during("a rewind", func() error { return g.Rewind(from.Snapshot) }), from.picture)
				p := store.Diff(from.Snapshot, to.Snapshot)
				if i%3 == 1 {
					p = marshalled(t, p)
				}
				forward := p
				if i%3 == 2 {
					forward = marshalled(t, p.Forward())
				}
				got := w.apply("the patch", forward)
				sameFacts(t, "the patch", got, to.picture)
				if got.NextHandle < from.NextHandle {
					t.Fatalf("the patch lowered the next handle from %d to %d", from.NextHandle, got.NextHandle)
				}
				sameFacts(t, "its inverse", w.apply("its inverse", p.Inverse()), from.picture)
				versions = append(versions, g.version())
			}
			if path != store.Memory {
				must(t, g.Close())
				reopened := openGame(t, path, o, seed)
				sameWorld(t, "the file", pictureOf(t, reopened), versions[len(versions)-1].picture, transient...)
			}
		}
	})
}

func TestAPatchAppliesToAnotherWorld(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		g, other := openGame(t, store.Memory, store.Options{}, seed), openGame(t, store.Memory, store.Options{}, seed)
		g.populate()
		w := other.witness()
		last := version{}
		for round := range 6 {
			for range 4 {
				g.commit()
			}
			next := g.version()
			p := store.Diff(last.Snapshot, next.Snapshot)
			if round%2 == 1 {
				p = store.Diff(other.version().Snapshot, next.Snapshot)
			}
			sameFacts(t, "the other world", w.apply("the patch", marshalled(t, p)), next.picture)
			last = next
		}
	})
}

func TestAFollowerIsTheSameWorldAndCanTakeOver(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		g := openGame(t, store.Memory, store.Options{}, seed)
		g.populate()
		path := filepath.Join(t.TempDir(), "standby.db")
		must(t, g.Backup(path))
		f, err := store.Open(path, store.Options{Schema: newSchema(t)})
		must(t, err)
		defer f.Close()
		door.Open(f).StartFollowing()
		standby := gameOf(t, f, seed)
		w := standby.witness()
		var patches []*store.Patch
		stop := g.Follow(func(c store.Commit) { patches = append(patches, marshalled(t, c.Patch().Forward())) })
		versions := []version{g.version()}
		for range 30 {
			last := versions[len(versions)-1]
			for range 1 + g.IntN(2) {
				if g.IntN(8) == 0 {
					must(t, g.Rewind(pick(g.Rand, versions...).Snapshot))
				} else {
					g.commit()
				}
			}
			now := g.version()
			if g.IntN(3) == 0 { // A leader may merge its patches.
				patches = []*store.Patch{store.Diff(last.Snapshot, now.Snapshot)}
			}
			var got picture
			for _, p := range patches {
				got = w.during("a followed patch", func() error { return door.Open(f).ApplyNext(p) })
			}
			sameWorld(t, "the standby", got, now.picture, transient...)
			if got.Version != now.Version {
				t.Fatalf("the standby is at version %d, want %d", got.Version, now.Version)
			}
			patches = nil
			versions = append(versions, now)
		}
		stop()
		must(t, door.Open(f).Promote())
		for _, each := range []*game{gameOf(t, g.World, seed), standby} {
			for range 5 {
				each.commit()
			}
		}
		sameWorld(t, "the promoted standby", pictureOf(t, standby), pictureOf(t, g), transient...)
	})
}
