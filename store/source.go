package store

import (
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/load"
)

// A source is a file that a world is loaded from.
type source struct {
	*file.File
	found *load.Found // by the last load that succeeded; nil before it
	stamp int64       // of the file, no later than that load
}

func openSource(path string, readOnly bool) (*source, error) {
	f, err := file.Open(path, readOnly)
	if err != nil {
		return nil, err
	}
	return &source{File: f}, nil
}

func (s *source) loaded(stamp int64, found load.Found) {
	s.stamp = stamp
	s.found = &found
}

// outdated reports whether anything was committed since the last load.
func (s *source) outdated() (bool, error) {
	stamp, err := s.Stamp()
	return s.found == nil || stamp != s.stamp, err
}
