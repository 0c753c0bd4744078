package loader

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ecsql/ecsql/loader/internal/source"
)

// A staging holds the files of an export in a hidden folder until all of them are written.
type staging struct {
	root   *os.Root // so that no name or link leads out of the export's folder
	hidden string
	names  map[string]bool
}

func newStaging(dir string) (*staging, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &staging{root: root, hidden: ".export-" + rand.Text(), names: map[string]bool{}}, nil
}

func (s *staging) discard() {
	_ = s.root.RemoveAll(s.hidden) // What is left of it is hidden, and so never read.
	_ = s.root.Close()
}

const markStart = "# ecsql export wrote "

// mark returns a file's first line. With the name in it, a copy that a person makes is not taken for the export's own.
func mark(name string) string {
	return markStart + name + ", and will replace it while this line is here."
}

// foldPath makes equal the names that some file system takes for the same.
func foldPath(name string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(name))) }

// isMarked reports whether an export wrote the file, however it has been saved since.
func (s *staging) isMarked(name string) bool {
	if info, err := s.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	line := source.File{FS: s.root.FS(), Path: name}.FirstLine()
	return foldPath(line) == foldPath(mark(name))
}

// write syncs the file, since a game may despawn what it has exported.
func (s *staging) write(name string, text []byte) error {
	if _, err := s.root.Lstat(name); err == nil && !s.isMarked(name) {
		return fmt.Errorf("%s: %w, and no export wrote it; move it away, or choose another folder", filepath.Join(s.root.Name(), name), fs.ErrExist)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot export into %s: %w", s.root.Name(), err)
	}
	staged := path.Join(s.hidden, name)
	if err := s.root.MkdirAll(path.Dir(staged), 0o777); err != nil {
		return fmt.Errorf("cannot export into %s: %w", s.root.Name(), err)
	}
	file, err := s.root.Create(staged)
	if err != nil {
		return err
	}
	s.names[name] = true
	_, err = io.Copy(file, io.MultiReader(strings.NewReader(mark(name)+"\n"), bytes.NewReader(text)))
	return errors.Join(err, file.Sync(), file.Close())
}

// publish puts the files in place of the earlier export's. Stale ones go first, since on some file systems one of them
// may be a new one under another spelling.
func (s *staging) publish() error {
	names := slices.Sorted(maps.Keys(s.names))
	for _, name := range names {
		if err := s.root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return fmt.Errorf("cannot export into %s: %w", s.root.Name(), err)
		}
	}
	for _, folder := range []string{templatesFolder, objectsFolder} {
		for _, name := range listFiles(s.root.FS(), folder, &source.Report{}) {
			if s.names[name] || !s.isMarked(name) {
				continue
			}
			if err := s.root.Remove(name); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		if err := s.root.Rename(path.Join(s.hidden, name), name); err != nil {
			return err
		}
	}
	for _, name := range []string{objectsFolder, templatesFolder, "."} {
		if folder, err := s.root.Open(name); err == nil {
			_ = folder.Sync() // It keeps the new names through a power cut, on the systems that can.
			_ = folder.Close()
		}
	}
	return nil
}
