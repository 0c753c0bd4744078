// Package migrate reads a game's migrations, compares them with what a save has had, and applies the rest.
package migrate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/textfile"
	"github.com/ecsql/ecsql/schema"
)

// Package migrations documents these.
var (
	ErrBadFile   = errors.New("bad migration")
	ErrNewerSave = errors.New("the save is newer than the game")
	ErrEdited    = errors.New("the migrations are not those that the save has had")
	ErrMismatch  = errors.New("the tables do not match the declarations")
	ErrFailed    = errors.New("upgrade failed")
)

// Func has the fields of migrations.Func, which this package cannot import.
type Func = struct {
	Version int64
	Name    string
	Up      func(context.Context, *sql.Tx) error
}

// A Step is one migration.
type Step struct {
	Record
	script
	text string
	up   func(context.Context, *sql.Tx) error

	// These are from the comment that ends a generated file.
	declares             *schema.Schema
	renames              []schemadiff.Rename
	templates            map[string]string // new names by old
	fingerprint, follows string            // of its declarations, and of those that it starts from
}

// A History is migrations in order.
type History []Step

// Read reads and checks the migrations in a folder, which may be nil or missing, and puts those in Go among them.
func Read[F ~Func](fsys fs.FS, funcs []F) (h History, err error) {
	var faults []error
	for _, f := range funcs {
		f := Func(f)
		name := fmt.Sprintf("%05d_%s.go", f.Version, f.Name)
		if f.Version < 1 || f.Up == nil {
			faults = append(faults, bad(name, "a migration in Go needs a Version from 1 on, and an Up"))
		}
		h = append(h, Step{Record: Record{Version: f.Version, Name: name}, up: f.Up})
	}
	if fsys != nil {
		files, err := readFolder(fsys, func(version int64) bool { return h.Find(version) >= 0 })
		h = append(h, files...)
		faults = append(faults, err)
	}
	slices.SortStableFunc(h, byVersion)
	for i := 1; i < len(h); i++ {
		if h[i].Version == h[i-1].Version {
			faults = append(faults, bad(h[i].Name, "%s has the same number; write the one that has not shipped again, after the other", h[i-1].Name))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return h, h.checkChain()
}

func bad(name, format string, args ...any) error {
	return fmt.Errorf("%w %s: %w", ErrBadFile, name, fmt.Errorf(format, args...))
}

func readFolder(fsys fs.FS, hasFunc func(version int64) bool) (h History, err error) {
	entries, err := fs.ReadDir(fsys, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if len(entries) == 1 && entries[0].IsDir() && entries[0].Name() == "migrations" { // as go:embed leaves it
		fsys, err = fs.Sub(fsys, "migrations")
		if err == nil {
			entries, err = fs.ReadDir(fsys, ".")
		}
	}
	faults := []error{err}
	for _, entry := range entries {
		name := entry.Name()
		version, err := goose.NumericComponent(name)
		switch inGo := path.Ext(name) == ".go"; {
		case isAside(name):
		case entry.IsDir():
			faults = append(faults, bad(name, "goose would skip this folder and all in it; move it elsewhere"))
		case err != nil:
			faults = append(faults, bad(name, "goose would skip this file; name it like 00002_add_armour.sql, or move it elsewhere"))
		case inGo && !hasFunc(version):
			faults = append(faults, bad(name, "it would be skipped: only the game's own program can run it, as a migrations.Func of version %d", version))
		case !inGo:
			step, err := readFile(fsys, name, version)
			h = append(h, step)
			faults = append(faults, err)
		}
	}
	return h, errors.Join(faults...)
}

// isAside reports a file that nobody would expect to run: a hidden one, a note, or Go that is not a migration.
func isAside(name string) bool {
	lower := strings.ToLower(name)
	numbered := name[0] >= '0' && name[0] <= '9'
	return name[0] == '.' || strings.HasSuffix(name, "_test.go") || lower == "thumbs.db" || lower == "desktop.ini" ||
		!numbered && (strings.HasPrefix(lower, "readme") || path.Ext(lower) == ".md" || path.Ext(name) == ".go")
}

func readFile(fsys fs.FS, name string, version int64) (Step, error) {
	step := Step{Record: Record{Version: version, Name: name}}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return step, bad(name, "%w", err)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return step, bad(name, "%w", err)
	}
	return Parse(step.Record, text)
}

// Parse reads the text of a migration's file.
func Parse(r Record, text string) (Step, error) {
	text = strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") + "\n"
	r.Checksum = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
	step := Step{Record: r, text: text}
	var err error
	step.script, err = readScript(r.Name, text)
	if err == nil {
		err = step.readComment()
	}
	return step, err
}

// Names returns the names of the migrations.
func (h History) Names() (names []string) {
	for _, step := range h {
		names = append(names, step.Name)
	}
	return names
}

// Declarations returns those that the last generated migration in a folder leads to, or nil if it has none. It passes
// over migrations in Go.
func Declarations(fsys fs.FS) (*schema.Schema, error) {
	if fsys == nil {
		return nil, nil
	}
	h, err := readFolder(fsys, func(int64) bool { return true })
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(h, byVersion)
	return h.Declarations(), nil
}

func byVersion(a, b Step) int { return cmp.Compare(a.Version, b.Version) }
