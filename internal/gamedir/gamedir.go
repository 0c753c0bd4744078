// Package gamedir finds a game's files on disk, so that a message can give a path that leads to one.
package gamedir

import (
	"cmp"
	"path/filepath"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/subsystems"
)

// Folders are those that a game was loaded from.
type Folders struct {
	Game string
	Mods map[string]string // by the mod's name, which stands in for the folder of one that is missing here
}

// Place returns faults whose paths lead from the current folder to their files.
func (f Folders) Place(faults []loader.Fault) (placed []loader.Fault) {
	for _, fault := range faults {
		fault.Path = f.pathOf(fault.Mod, fault.Path)
		fault.Mod = ""
		placed = append(placed, fault)
	}
	return placed
}

// Subsystem returns that of a script, whose errors have such a path.
func (f Folders) Subsystem(s loader.Script) subsystems.Subsystem {
	return subsystems.SQLFile(s.Name, f.pathOf(s.Mod, s.Path), s.Text)
}

func (f Folders) pathOf(mod, path string) string {
	folder := f.Game
	if mod != "" {
		folder = cmp.Or(f.Mods[mod], mod)
	}
	return filepath.Join(folder, filepath.FromSlash(path))
}
