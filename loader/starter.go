package loader

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
)

//go:embed starter
var starter embed.FS

// Init writes a small game into dir, which it creates if need be. It refuses a folder that already has a game's files.
func Init(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range listFiles(os.DirFS(dir), ".", &report{}) {
		if roleOf(name) != noRole {
			return fmt.Errorf("%s already holds a game, with the file %s; choose another folder", dir, name)
		}
	}
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
