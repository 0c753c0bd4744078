package store

import (
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A projection is the part of a world's components that its clients may see. Package mirror builds on it.
type projection struct{ projection *patch.Projection }

// Project lists what clients may see of an entity: public for all who see it, and private for its owner alone. A name is
// "component", "component.field" or "entity.template". A field that is listed as private is so in a public component too.
func (in insideWorld) Project(public, private []string) (projection, error) {
	p, err := patch.NewProjection(in.Of.image.World.Catalog, public, private)
	return projection{p}, err
}

// Schema declares the listed fields for a client's mirror, without their rules and defaults.
func (p projection) Schema() *schema.Schema { return p.projection.Schema }

// A feed writes the patches for one connection, with each name spelled out once, so one decoder must read them all in
// order. It holds the version of its last patch until Close, and is for one goroutine at a time.
type feed struct {
	catalog *state.Catalog
	feed    *patch.Feed
	last    *state.Version
}

// NewFeed returns a feed for a new connection.
func (p projection) NewFeed() *feed {
	return &feed{catalog: p.projection.Catalog, feed: p.projection.NewFeed()}
}

// Append appends the forward-only patch to what the client sees in a View: the entities that meet either condition, and
// the private fields of those that it owns. An entity spawns when it comes into sight and despawns when it leaves.
// The cost follows the entities seen. A patch that changed nothing has only its tick to tell, and need not be sent.
func (f *feed) Append(buf []byte, tx *Tx, seen, owned Condition) (_ []byte, changed bool, err error) {
	if tx.asking(seen) == nil || tx.asking(owned) == nil || tx.Err() != nil {
		return buf, false, tx.Err()
	}
	if tx.view != &tx.base.Snapshot || tx.view.Catalog != f.catalog {
		return buf, false, misuse("a feed needs a View of its own world")
	}
	buf, changed, err = f.feed.Append(buf, f.last, tx.base, seen.test, owned.test)
	if err != nil {
		return buf, false, err
	}
	f.Close()
	tx.base.Hold() // It cannot fail, since the transaction holds it too.
	f.last = tx.base
	return buf, changed, nil
}

// Close lets go of the version.
func (f *feed) Close() {
	if f.last != nil {
		f.last.Release()
		f.last = nil
	}
}

// NewFeedDecoder returns what reads the patches of one feed, in order. It refuses anything else with [ErrBadPatch], and
// the bytes may be a stranger's.
func (insideWorld) NewFeedDecoder() func(data []byte) (*Patch, error) {
	var decoder patch.Decoder
	return func(data []byte) (*Patch, error) {
		p, err := decoder.Decode(data)
		if err != nil {
			return nil, err
		}
		return &Patch{patch: p}, nil
	}
}
