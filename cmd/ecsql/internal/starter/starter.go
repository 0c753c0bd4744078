// Package starter has the small game that ecsql init writes.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ecsql/ecsql/loader"
)

//go:embed pond
var pond embed.FS

// Write puts the game into dir, which it creates if need be. It refuses a folder that has a game's files.
func Write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	_, err := loader.Load(os.DirFS(dir))
	if !errors.Is(err, loader.ErrNoGame) {
		if _, err := os.ReadDir(dir); err != nil {
			return err
		}
		return fmt.Errorf("%s already holds a game; choose another folder", dir)
	}
	files, err := fs.Sub(pond, "pond")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
