package save

import (
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// Repage gives a new copy of a world, which nobody else is using, pages of some size. If it fails, the copy is removed.
func Repage(path string, size int) error {
	conn, err := file.Connect(path, sqlite.ReadWrite)
	if err == nil {
		err = errors.Join(conn.WithCause(repage(conn, size)), conn.Close())
	}
	if err != nil {
		return errors.Join(err, Remove(path))
	}
	return nil
}

func repage(conn *sqlite.Conn, want int) error {
	if size, err := conn.PageSize(); err != nil || size == want {
		return err
	}
	before, err := format.Size(conn)
	if err != nil {
		return err
	}
	return steps(
		exec(conn, fmt.Sprintf("%s; PRAGMA page_size = %d; VACUUM", unjournalled, want)),
		func() error { _, err := grow(conn, before); return err }, // Its free pages may have been room that it needs.
		exec(conn, finished),
	)
}
