package store

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/archive"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
)

// A source is a file that a world is loaded from.
type source struct {
	*file.File
	found *load.Found // by the last load that succeeded; nil before it
	stamp int64       // of the file, from before that load

	bench   *upgrade.Bench              // the upgraded copy that was loaded in its place, or nil
	readers atomic.Pointer[reader.Pool] // of what was loaded
}

func openSource(path string, readOnly bool) (*source, error) {
	f, err := file.Open(path, readOnly)
	if err != nil {
		return nil, err
	}
	return &source{File: f}, nil
}

// outdated reports whether anything was committed since the last load.
func (s *source) outdated() (bool, error) {
	stamp, err := s.Stamp()
	return s.found == nil || stamp != s.stamp, err
}

// reopen moves to the file that has taken the place of this one. Until it is loaded, there is nothing to read.
func (s *source) reopen(path string) error {
	f, err := file.Open(path, true)
	if err != nil {
		return err
	}
	_ = s.Close() // It was only read.
	s.File = f
	s.found = nil
	return nil
}

// use moves to what has just been loaded, and lets go of what was before.
func (s *source) use(readers *reader.Pool, bench *upgrade.Bench) {
	if old := s.readers.Swap(readers); old != nil && old != readers {
		_ = old.Close() // It was only read.
	}
	if s.bench != nil {
		_ = s.bench.Discard() // It has no file to leave behind.
	}
	s.bench = bench
}

func (s *source) closeReaders() error {
	if readers := s.readers.Load(); readers != nil {
		return readers.Close()
	}
	return nil
}

// Close closes a file that was only read.
func (s *source) Close() error {
	err := s.closeReaders()
	if s.bench != nil {
		err = errors.Join(err, s.bench.Discard())
		s.bench = nil
	}
	return errors.Join(err, s.File.Close())
}

// read loads the source as the game must see it, from an upgraded copy if need be. With into, that gets a new version.
func (w *World) read(into *load.Image) (image load.Image, u Upgrade, err error) {
	src := w.source
	stamp, err := src.Stamp()
	if err != nil {
		return image, u, err
	}
	o := load.Options{Schema: w.options.Schema, Tree: w.options.tree(), Into: into, Hold: w.hold(), Absorb: w.path == Memory}
	job := upgradeJob{world: w, watched: into == nil}
	defer job.discard()
	if into == nil || w.upgrade.Needed() {
		if err := job.prepare(); err != nil {
			return image, job.Upgrade, err
		}
	}
	var found load.Found
	if job.bench != nil {
		image, found, err = job.run(o)
	} else {
		image, found, err = w.loadAsItIs(o)
	}
	if src.Torn() {
		err = fmt.Errorf("%w while it was read, so try again", ErrModified)
	}
	if err != nil {
		return image, job.Upgrade, err
	}
	if job.bench != nil {
		src.use(job.bench.Readers(), job.bench)
		job.bench = nil
		if found.Bulk.Unloaded && !o.Absorb {
			v := image.World.Latest()
			image.World.SetArchive(archive.Pinned(src.readers.Load(), archive.Pin{Version: v.Version, Saves: found.Saves}))
			v.Release()
		}
	}
	src.stamp = stamp
	src.found = &found
	return image, job.Upgrade, nil
}

func (w *World) loadAsItIs(o load.Options) (load.Image, load.Found, error) {
	src := w.source
	switch {
	case w.ownsSource():
		src.use(reader.Borrow(src.Conn), nil)
	case src.found == nil || src.bench != nil:
		src.use(reader.Single(src.Reader), nil)
	}
	return load.Load(src.readers.Load(), o)
}

// hold returns for how long the world must go on seeing the tick that it is about to load.
func (w *World) hold() time.Duration {
	if !w.options.ReadOnly {
		return reader.Always // Open goes on to copy it, or to write to it.
	}
	// Holds that follow each other closely would keep a game's WAL from ever starting over.
	if info, err := os.Stat(w.source.Path + "-wal"); err == nil && info.Size() > format.WALKept && w.source.found != nil {
		return 0
	}
	return archive.Grace
}

// reread gives a read-only world the newest version in its file.
func (w *World) reread() error {
	_, _, err := w.read(&w.image)
	if errors.Is(err, migrations.ErrNewerSave) || errors.Is(err, migrations.ErrEdited) || errors.Is(err, migrations.ErrMismatch) {
		return fmt.Errorf("%w: %w", ErrModified, err)
	}
	return err
}

var errNoFile = errors.New("the world has no file")

// readFile calls fn in a read transaction on the world's file. Others may wait for it, so fn must run no user's code.
func (w *World) readFile(fn func(*sqlite.Conn) error) error {
	var readers *reader.Pool
	switch {
	case w.saver != nil:
		readers = w.saver.writer.Readers()
	case w.source != nil:
		readers = w.source.readers.Load()
	default:
		return errNoFile
	}
	return readers.Read(func(c *reader.Conn) error { return fn(c.Conn) })
}
