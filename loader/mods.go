package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/schema"
)

// A Mod is a folder whose files are added to a game's. Its components belong to it, and need none of the game's
// migrations.
type Mod struct {
	Name string // by which a save knows it, so it must not change; the command takes the folder's name
	FS   fs.FS
}

// layers returns the game's folder, as a Mod without a name, and then the mods.
func layers(game fs.FS, mods []Mod) ([]Mod, error) {
	all := append([]Mod{{FS: game}}, mods...)
	for i, layer := range all {
		what := "the game's folder"
		if i > 0 {
			what = fmt.Sprintf("the mod %q", layer.Name)
		}
		switch {
		case layer.FS == nil || i > 0 && layer.Name == "":
			return nil, errors.New("a mod needs a name and a folder")
		case slices.ContainsFunc(all[:i], func(other Mod) bool { return other.Name == layer.Name }):
			return nil, fmt.Errorf("%s is given twice", what)
		}
		_, err := fs.ReadDir(layer.FS, ".")
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", what, err)
		}
	}
	return all, nil
}

// addMod adds the files of a mod after those that are there.
func (files folder) addMod(mod Mod, r *source.Report) {
	root := source.Place{Mod: mod.Name, Path: "."}
	if holder, inside := files.holds(mod); inside {
		r.Fail(root, "this mod's folder is %v, so its files are read even without the mod; move it out", holder)
		return
	}
	own := sortFiles(mod, r)
	if len(own) == 0 {
		r.FailFile(root, ErrNoGame)
	}
	if len(own[migrationFile]) > 0 {
		r.Warn(own[migrationFile][0].Place(), "a mod's migrations are not run; its components follow the rules for a game without any")
	}
	delete(own, migrationFile)
	for role, more := range own {
		files[role] = append(files[role], more...)
	}
}

// holds reports whether some of the files lie in the mod's folder, and where that is.
func (files folder) holds(mod Mod) (source.Place, bool) {
	root, err := fs.Stat(mod.FS, ".")
	if err != nil {
		return source.Place{}, false
	}
	seen := map[source.Place]bool{}
	for _, file := range slices.Concat(slices.Collect(maps.Values(files))...) {
		for file.Path != "." {
			file.Path = path.Dir(file.Path)
			if seen[file.Place()] {
				break
			}
			seen[file.Place()] = true
			if info, err := fs.Stat(file.FS, file.Path); err == nil && os.SameFile(info, root) {
				return file.Place(), true
			}
		}
	}
	return source.Place{}, false
}

// mergeSubsystems puts the subsystems of mods among the game's, in the order of their names.
func mergeSubsystems(scripts []Script, r *source.Report) []Script {
	if !slices.ContainsFunc(scripts, func(s Script) bool { return s.Mod != "" }) {
		return scripts
	}
	slices.SortStableFunc(scripts, func(a, b Script) int { return cmp.Compare(path.Base(a.Path), path.Base(b.Path)) })
	first := map[string]Script{}
	return slices.DeleteFunc(scripts, func(s Script) bool {
		other, twice := first[s.Name]
		if twice && other.Mod != s.Mod {
			r.Fail(s.place(), "subsystem %q is declared twice; the first is at %v", s.Name, other.place())
			return true
		}
		first[s.Name] = s
		return false
	})
}

// A modListing is a mod that is loaded, or one that an export lists.
type modListing struct {
	schema.Mod
	at source.Place
}

func loadedMods(mods []Mod) (listings []modListing) {
	for _, mod := range mods {
		listings = append(listings, modListing{schema.Mod{Name: mod.Name}, source.Place{Mod: mod.Name, Path: "."}})
	}
	return listings
}

// withMods has a schema record the mods. Of two listings of one mod, the later counts.
func withMods(s *schema.Schema, listings []modListing, r *source.Report) *schema.Schema {
	for _, listing := range listings {
		others := slices.DeleteFunc(s.Mods(), func(mod schema.Mod) bool { return mod.Name == listing.Name })
		with, err := door.Open(s).WithMods(append(others, listing.Mod)...)
		if err != nil {
			r.Fail(listing.at, "%v", err)
			continue
		}
		s = with
	}
	return s
}
