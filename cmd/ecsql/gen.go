package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/loader"
)

func genCommand() *cobra.Command {
	var (
		path, packageName string
		folder            gameFolder
	)
	cmd := &cobra.Command{
		Use:   "gen DIR",
		Short: "Write Go types for a game's components",
		Long: `Gen writes a struct for each component, a type for each enum, and a function BindTables that binds
them all. It replaces only a file that it wrote itself.`,
		Example: "  ecsql gen mygame -o components_gen.go --package main\n  //go:generate ecsql gen ../mygame -o components_gen.go",
		Args:    arguments("DIR"),
		RunE: func(_ *cobra.Command, args []string) error {
			folder.dir = args[0]
			game, err := folder.load()
			if err != nil {
				return err
			}
			code, err := loader.Generate(game.Schema, cmp.Or(packageName, os.Getenv("GOPACKAGE"), "main"))
			if err != nil {
				return usageError{err} // Declarations from files leave only the package's name to be wrong.
			}
			if path == "" {
				_, err = os.Stdout.Write(code)
				return err
			}
			return writeGenerated(path, code)
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the Go `FILE` to write (default: standard output)")
	cmd.Flags().StringVar(&packageName, "package", "", "the package's `NAME` (default: that of the go:generate line, or main)")
	folder.addModFlag(cmd)
	folder.addSaveFlag(cmd)
	return cmd
}

func writeGenerated(path string, code []byte) error {
	header, _, _ := bytes.Cut(code, []byte("\n"))
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		old, err := os.ReadFile(path)
		switch {
		case err != nil || bytes.Equal(old, code):
			return err
		case !bytes.HasPrefix(bytes.TrimPrefix(old, []byte("\ufeff")), header):
			return fmt.Errorf("%s was not written by ecsql gen; remove it, or choose another file", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, code, 0o666)
}
