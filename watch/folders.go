package watch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quietTime is how long the files must rest before they are read. An editor saves in several steps, between which
	// the file is missing or empty.
	quietTime = 100 * time.Millisecond
	// longestWait keeps a file that is written all the time from putting a reload off for ever.
	longestWait = 600 * time.Millisecond
	// searchTime is how often a root that has gone is looked for.
	searchTime = 250 * time.Millisecond
)

// folders tells when a file that a game reads has changed. It watches folders and never files, since many editors save
// by putting a new file in the old one's place. Its paths are absolute, with links resolved.
type folders struct {
	roots    []string               // as they were given
	reads    func(name string) bool // whether a game reads the file with that slash path
	notifier *fsnotify.Watcher
	within   map[string]string // each folder that is read, and its slash path within its root
	linked   map[string]bool   // the files that links lead to
	missing  []string          // the roots that the last scan did not find
}

func watchFolders(roots []string, reads func(name string) bool) (*folders, error) {
	for _, root := range roots {
		if _, err := os.ReadDir(root); err != nil {
			return nil, err
		}
	}
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	f := &folders{roots: roots, reads: reads, notifier: notifier}
	if err := f.scan(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *folders) close() error { return f.notifier.Close() }

// scan watches the folders that there are now. Whatever changes after it is noticed, so it comes before reading them.
func (f *folders) scan() error {
	f.within = map[string]string{}
	f.linked = map[string]bool{}
	f.missing = nil
	for _, root := range f.roots {
		folder, err := resolve(root)
		if err != nil {
			f.missing = append(f.missing, root)
			continue
		}
		if err := f.visit(folder, "."); err != nil {
			return err
		}
	}
	return nil
}

func resolve(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// visit goes where the loader goes: through links, and not into what is hidden.
func (f *folders) visit(folder, within string) error {
	if _, seen := f.within[folder]; seen {
		return nil
	}
	f.within[folder] = within
	if err := f.add(folder); err != nil {
		return err
	}
	entries, _ := os.ReadDir(folder) // The loader reports a folder that cannot be read.
	for _, entry := range entries {
		var err error
		name := filepath.Join(folder, entry.Name())
		switch {
		case isHidden(name):
		case entry.IsDir():
			err = f.visit(name, path.Join(within, entry.Name()))
		case entry.Type()&fs.ModeSymlink != 0:
			err = f.visitLink(name, path.Join(within, entry.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folders) visitLink(link, within string) error {
	target, err := filepath.EvalSymlinks(link)
	switch {
	case err != nil:
		return nil // The loader reports it, if it is a game's file.
	case isFolder(target):
		return f.visit(target, within)
	case f.reads(within):
		f.linked[target] = true
		return f.add(filepath.Dir(target))
	}
	return nil
}

// add does not mind a folder that has just gone, of which its parent tells, nor being overtaken by close.
func (f *folders) add(folder string) error {
	err := f.notifier.Add(folder)
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fsnotify.ErrClosed) {
		return nil
	}
	return &fs.PathError{Op: "watch", Path: folder, Err: err}
}

func isHidden(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") }

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// awaitChange returns true once something has changed and come to rest, and false after close.
func (f *folders) awaitChange() bool {
	var quiet, overdue, search <-chan time.Time
	if len(f.missing) > 0 {
		search = time.Tick(searchTime)
	}
	for {
		changed := false
		select {
		case event, open := <-f.notifier.Events:
			if !open {
				return false
			}
			changed = f.matters(event)
		case _, open := <-f.notifier.Errors:
			if !open {
				return false
			}
			changed = true // Events may have been lost.
		case <-search:
			changed = slices.ContainsFunc(f.missing, isFolder)
		case <-quiet:
			return true
		case <-overdue:
			return true
		}
		if changed {
			quiet = time.After(quietTime)
		}
		if changed && overdue == nil {
			overdue = time.After(longestWait)
		}
	}
}

// matters leaves out the many events of a world's file and an editor's scratch files in the same folders.
func (f *folders) matters(event fsnotify.Event) bool {
	if _, read := f.within[event.Name]; read || f.linked[event.Name] {
		return true
	}
	parent, read := f.within[filepath.Dir(event.Name)]
	if !read || isHidden(event.Name) {
		return false
	}
	return f.reads(path.Join(parent, filepath.Base(event.Name))) || event.Has(fsnotify.Create) && isFolder(event.Name)
}
