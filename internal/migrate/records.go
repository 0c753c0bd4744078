package migrate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// A Record is what a save remembers of a migration.
type Record struct {
	Version  int64
	Name     string
	Checksum string // empty for one in Go
}

// The table takes the place of goose's own, which knows neither names nor checksums.
const recordTable = `CREATE TABLE IF NOT EXISTS ecs_migrations (
    version  INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    checksum TEXT NOT NULL
) STRICT`

// Applied returns the migrations that a save has had, in order.
func Applied(db *sqlite.Conn) (records []Record, err error) {
	var kinds []string
	if err := db.Select(&kinds, "SELECT type FROM pragma_table_list('ecs_migrations')"); err != nil || len(kinds) == 0 {
		return nil, err
	}
	if kinds[0] != "table" {
		return nil, errors.New("ecs_migrations is not an ordinary table")
	}
	err = db.Select(&records, "SELECT version, name, checksum FROM ecs_migrations ORDER BY version")
	return records, err
}

func (r Record) save(db *sqlite.Conn) error {
	_, err := db.Exec(recordTable)
	if err == nil {
		_, err = db.Exec("INSERT INTO ecs_migrations VALUES (?, ?, ?)", r.Version, r.Name, r.Checksum)
	}
	return err
}

// Find returns the position of the migration with this version, or -1.
func (h History) Find(version int64) int {
	return slices.IndexFunc(h, func(s Step) bool { return s.Version == version })
}

// pending returns the migrations that follow the applied ones, which must be just how h begins.
func (h History) pending(applied []Record) (History, error) {
	if len(applied) == 0 {
		return h, nil
	}
	last := applied[len(applied)-1]
	if len(h) == 0 {
		return nil, fmt.Errorf("%w: it has had migrations up to %s, and the game has none", ErrNewerSave, last.Name)
	}
	if newest := h[len(h)-1]; last.Version > newest.Version {
		return nil, fmt.Errorf("%w: it has had migration %s, and the game's last is %s", ErrNewerSave, last.Name, newest.Name)
	}
	for i, r := range applied {
		switch {
		case h.Find(r.Version) < 0:
			return nil, fmt.Errorf("%w: %s was applied, and is missing now; put it back", ErrEdited, r.Name)
		case h[i].Version != r.Version:
			return nil, fmt.Errorf("%w: %s comes before %s, which was applied without it; give it a number after the last", ErrEdited, h[i].Name, r.Name)
		case h[i].Checksum != r.Checksum:
			return nil, fmt.Errorf("%w: %s has been edited since it was applied; put it back as it was, and make the change in a new migration", ErrEdited, h[i].Name)
		}
	}
	return h[len(applied):], nil
}
