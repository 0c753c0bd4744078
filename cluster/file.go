package cluster

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A localFile is what a process finds on its own disk.
type localFile struct {
	store.Counters
	path   string
	ledger map[string]string
}

// peek returns nil if there is no file.
func peek(path string) (*localFile, error) {
	counters, entries, err := door.Open((*store.World)(nil)).PeekLedger(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &localFile{counters, path, entries}, err
}

// checkZone refuses the file of another zone, and with founded that of none.
func (f *localFile) checkZone(zone string, founded bool) error {
	switch name := f.ledger[zoneKey]; {
	case name == "" && founded:
		return misuse("the zone exists, and %s holds another world; move that away, or give this process another file", f.path)
	case name != "" && name != zone:
		return misuse("%s is a file of the zone %.64q; give each process a file of its own", f.path, name)
	}
	return nil
}

// holds reports whether the file is the version that the leader of a term committed.
func (f *localFile) holds(term string, version int64) bool {
	return f.ledger[termKey] == term && f.Version == version
}

// A search is what a stream says of a file.
type search struct {
	found   bool
	at      position // if so, where the stream holds the file's version
	reached int64    // the last version of the file's term that was seen
}

var errEnough = errors.New("the search is over")

// search looks for a file's version in the part of the stream that is kept.
func (l *link) search(ctx context.Context, f *localFile, newest *backup) (s search, err error) {
	start := newest
	if f.Version < newest.Version {
		start = newest.oldest()
	}
	if f.holds(start.Term, start.Version) {
		return search{found: true, at: start.At}, nil
	}
	if f.ledger[termKey] == start.Term {
		s.reached = start.Version
	}
	last, err := l.awaitLastSequence(ctx)
	if err != nil {
		return s, err
	}
	r := reader{link: l, at: start.At}
	defer r.close()
	err = r.readUpTo(ctx, last, func(m message) error {
		if m.endsPatch() && f.ledger[termKey] == m.Term {
			s = search{f.Version == m.Version, m.at, m.Version}
		}
		if m.Version >= f.Version {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return s, err
}

// worthKeeping reports whether a file that the stream does not continue may hold commits that are nowhere else. If it got
// those from the stream, then the stream has lost them, which is an error.
func (f *localFile) worthKeeping(s search, newest *backup) (bool, error) {
	outdated := f.ledger[foundingKey] == newest.Founding && f.Version < newest.oldest().Version
	switch role := f.ledger[roleKey]; {
	case f.ledger[termKey] == "":
		return true, nil
	case role == leaderRole:
		return s.reached < f.Version, nil
	case role == resignedRole || outdated:
		return !outdated, nil
	}
	return true, damaged("the stream has a gap: it lacks version %d, which %s got from it. That file may be the best copy left; "+
		"to stand by all the same, move it away", f.Version, f.path)
}

// bringFile makes the process's file one that the stream continues, and returns from where.
func (n *node) bringFile(ctx context.Context, newest *backup) (position, error) {
	f, err := peek(n.Path)
	if err != nil {
		return position{}, err
	}
	if f == nil {
		return newest.At, n.install(ctx, newest, false)
	}
	if err := f.checkZone(n.Zone, true); err != nil {
		return position{}, err
	}
	s, err := n.link.search(ctx, f, newest)
	if err != nil || s.found {
		return s.at, err
	}
	keep, err := f.worthKeeping(s, newest)
	if err != nil {
		return position{}, err
	}
	return newest.At, n.install(ctx, newest, keep)
}

// install puts a backup in the place of the process's file, once it is all there.
func (n *node) install(ctx context.Context, b *backup, keepOld bool) error {
	n.link.logger.Info("fetching the zone's backup", "version", b.Version, "bytes", b.File.Bytes)
	return door.Open((*store.World)(nil)).Install(n.Path, func(scratch string) error {
		if err := n.link.download(ctx, b, scratch); err != nil || !keepOld {
			return err
		}
		return n.setAside()
	})
}

func (n *node) setAside() error {
	aside := n.Path + time.Now().UTC().Format(".aside-20060102-150405.000")
	w, err := store.Open(n.Path, store.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	if err := errors.Join(w.Backup(aside), w.Close()); err != nil {
		return err
	}
	n.link.logger.Warn("this process's file has commits that the zone lacks, so it was set aside", "path", aside)
	return nil
}
