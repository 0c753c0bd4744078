package loader

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
)

// A role is what a file is to a game.
type role int

const (
	noRole role = iota
	componentsFile
	templateFile
	objectsFile
	settingsFile
	setupFile
	subsystemFile
	migrationFile
)

const (
	settingsName   = "ecsql.yaml"
	migrationsName = "migrations"
)

func roleOf(name string) role {
	name = strings.ToLower(name)
	switch extension := path.Ext(name); {
	case name == settingsName:
		return settingsFile
	case extension == ".components":
		return componentsFile
	case extension == ".template":
		return templateFile
	case extension == ".gameobjects":
		return objectsFile
	case extension == ".sql":
		return map[string]role{"setup": setupFile, "subsystems": subsystemFile, migrationsName: migrationFile}[path.Dir(name)]
	}
	return noRole
}

// meantName returns the name that a file without a role was probably meant to have, or "".
func meantName(name string) string {
	bare := stem(name)
	guesses := []string{name + "s", strings.TrimSuffix(name, "s")}
	switch folder, _, _ := strings.Cut(name, "/"); strings.ToLower(path.Ext(name)) {
	case ".txt", ".yaml", ".yml":
		guesses = []string{path.Join(path.Dir(name), bare), path.Join(path.Dir(name), bare+".yaml")}
	case ".sql":
		guesses = []string{path.Join(folder, path.Base(name)), path.Join(folder+"s", path.Base(name))}
	}
	for _, guess := range guesses {
		if roleOf(guess) != noRole {
			return guess
		}
	}
	return ""
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// listFiles returns the files below dir in path order, but for hidden ones. It follows links, into each folder once.
func listFiles(fsys fs.FS, dir string, r *source.Report) []string {
	var (
		files   []string
		folders []fs.FileInfo
		visit   func(string)
	)
	visit = func(dir string) {
		if info, err := fs.Stat(fsys, dir); err == nil {
			if slices.ContainsFunc(folders, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
				return
			}
			folders = append(folders, info)
		}
		entries, err := fs.ReadDir(fsys, dir)
		if err != nil {
			r.FailFile(source.Place{Path: dir}, err)
		}
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."):
			case entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && isFolder(fsys, name):
				visit(name)
			default:
				files = append(files, name)
			}
		}
	}
	visit(dir)
	slices.Sort(files)
	return files
}

func isFolder(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.IsDir()
}

// gameFiles sorts the files of a game's folder by role.
func gameFiles(fsys fs.FS, r *source.Report) map[role][]source.File {
	files := map[role][]source.File{}
	for _, name := range listFiles(fsys, ".", r) {
		if role := roleOf(name); role != noRole {
			files[role] = append(files[role], source.File{FS: fsys, Path: name})
		} else if meant := meantName(name); meant != "" {
			warnUnread(r, name, meant)
		}
	}
	return files
}

func warnUnread(r *source.Report, name, meant string) {
	r.Warn(source.Place{Path: name}, "this file is not read; did you mean to name it %q?", meant)
}

// migrationsFolder returns the folder as it is, or nil. Package migrations reads it, so that a file has one checksum
// whether a game gives it through here or embeds it.
func migrationsFolder(fsys fs.FS) fs.FS {
	entries, _ := fs.ReadDir(fsys, ".")
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), migrationsName) && isFolder(fsys, entry.Name()) {
			folder, _ := fs.Sub(fsys, entry.Name())
			return folder
		}
	}
	return nil
}
