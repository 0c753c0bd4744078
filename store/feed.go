package store

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A Projection is the part of a world's components that its clients may see. Package mirror builds on it.
type Projection struct {
	world      *World
	projection *patch.Projection
}

// Project lists what clients may see of an entity: public for all who see it, and private for its owner alone. A name is
// "component", "component.field" or "entity.template". A field that is listed as private is so in a public component too.
func (w *World) Project(public, private []string) (*Projection, error) {
	p, err := patch.NewProjection(w.image.World.Catalog, public, private)
	if err != nil {
		return nil, err
	}
	return &Projection{w, p}, nil
}

// Schema declares the listed fields for a client's [Follower], without their rules and defaults.
func (p *Projection) Schema() *schema.Schema { return p.projection.Schema }

// A Sight is what one client sees of a version. The zero Sight is nothing.
type Sight struct {
	Snapshot *Snapshot
	Seen     []Handle // ascending; one that is not loaded counts as not seen
	Owned    []Handle // ascending; those of them whose private fields it sees
}

// A Feed writes the patches for one connection, with each name spelled out once, so one [PatchDecoder] must read them all
// in order. It is for one goroutine at a time, and allocates nothing once it has grown.
type Feed struct {
	world   *World
	feed    *patch.Feed
	encoder patch.Encoder
}

// NewFeed returns a feed for a new connection.
func (p *Projection) NewFeed() *Feed { return &Feed{world: p.world, feed: p.projection.NewFeed()} }

// Append appends the forward-only patch from one sight to the next, at a cost that follows the entities seen. An entity
// spawns when it comes into sight and despawns when it leaves. A private field reads as zero where it is not owned.
// A patch that changed nothing has only its tick to tell, and need not be sent.
func (f *Feed) Append(buf []byte, before, after Sight) (_ []byte, changed bool, err error) {
	was, held, err := f.open(before)
	if err != nil {
		return buf, false, err
	}
	if held != nil {
		defer held.Release()
	}
	is, held, err := f.open(after)
	if err != nil {
		return buf, false, err
	}
	if held != nil {
		defer held.Release()
	}
	p := f.feed.Diff(was, is)
	return f.encoder.Append(buf, p), len(p.Entities)+len(p.Tables) > 0, nil
}

// open also returns the sight's version, if it has one, which the caller must Release.
func (f *Feed) open(s Sight) (patch.Sight, *state.Version, error) {
	if s.Snapshot == nil && len(s.Seen) == 0 {
		return patch.Sight{}, nil, nil
	}
	if s.Snapshot == nil || s.Snapshot.world != f.world || !inOrder(s.Seen) || !inOrder(s.Owned) {
		return patch.Sight{}, nil, misuse("a Sight needs a snapshot of the feed's world, and handles in ascending order")
	}
	v, err := s.Snapshot.version()
	if err != nil {
		return patch.Sight{}, nil, err
	}
	return patch.Sight{Snapshot: &v.Snapshot, Seen: s.Seen, Owned: s.Owned}, v, nil
}

func inOrder(handles []Handle) bool {
	var previous Handle
	for _, h := range handles {
		if h <= previous || h > schema.MaxHandle {
			return false
		}
		previous = h
	}
	return true
}

// A PatchDecoder reads the patches of one [Feed], in order. The zero value is ready.
type PatchDecoder struct{ decoder patch.Decoder }

// Decode reads the next patch, and refuses anything else with [ErrBadPatch]. The bytes may be a stranger's.
func (d *PatchDecoder) Decode(data []byte) (*Patch, error) {
	p, err := d.decoder.Decode(data)
	if err != nil {
		return nil, err
	}
	return &Patch{patch: p}, nil
}
