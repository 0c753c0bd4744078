package model

import "github.com/ecsql/ecsql/store"

// A bookmark is a version that the player may go back to.
type bookmark struct {
	snapshot *store.Snapshot
	world    world
}

// travel now and then marks the newest version, or rewinds to one that it has marked.
func (p *player) travel() {
	switch {
	case len(p.bookmarks) < 3 && p.oneIn(10):
		p.bookmarks = append(p.bookmarks, bookmark{p.Snapshot(), p.committed})
	case len(p.bookmarks) > 0 && p.oneIn(15):
		b := pick(p, p.bookmarks)
		p.log = []string{"Rewind"}
		p.events = nil
		p.must(p.Rewind(b.snapshot))
		p.version++
		p.tally["rewound"]++
		p.compareEvents(p.committed, b.world)
		p.committed, p.now = b.world, b.world
		if p.oneIn(2) {
			p.dropBookmarks()
		}
	}
}

func (p *player) dropBookmarks() {
	for _, b := range p.bookmarks {
		b.snapshot.Close()
	}
	p.bookmarks = nil
}
