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
	sheetFile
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

// Reads reports whether a game or a mod would read a file, given its slash-separated path within the folder.
func (insideGame) Reads(name string) bool {
	name = path.Clean(name)
	return roleOf(name) != noRole && !strings.Contains("/"+name, "/.")
}

func roleOf(name string) role {
	name = strings.ToLower(name)
	switch extension := path.Ext(name); {
	case name == settingsName:
		return settingsFile
	case extension == ".components":
		return componentsFile
	case extension == ".template":
		return templateFile
	case strings.HasSuffix(name, ".templates.csv"), strings.HasSuffix(name, ".templates.tsv"):
		return sheetFile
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
	case ".csv", ".tsv":
		guesses = []string{strings.TrimSuffix(name, path.Ext(name)) + "s" + path.Ext(name), strings.TrimSuffix(name, path.Ext(name))}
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
	return listLayer(Mod{FS: fsys}, dir, r)
}

func listLayer(layer Mod, dir string, r *source.Report) []string {
	fsys := layer.FS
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
			r.FailFile(source.Place{Mod: layer.Name, Path: dir}, err)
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

// A folder is the files of a game and of its mods, by role.
type folder map[role][]source.File

// sortFiles sorts the files of one folder by role, and warns of those that look as if they were meant to have one.
func sortFiles(layer Mod, r *source.Report) folder {
	files := folder{}
	for _, name := range listLayer(layer, ".", r) {
		file := source.File{FS: layer.FS, Mod: layer.Name, Path: name}
		switch role := roleOf(name); {
		case role != noRole:
			files[role] = append(files[role], file)
		case meantName(name) != "":
			warnUnread(r, file.Place(), meantName(name))
		case strings.EqualFold(path.Ext(name), ".sql"):
			r.Warn(file.Place(), "this file is not read; SQL is read only from setup/, subsystems/ and migrations/ at the top of the folder")
		}
	}
	return files
}

func warnUnread(r *source.Report, at source.Place, meant string) {
	r.Warn(at, "this file is not read; did you mean to name it %q?", meant)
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
