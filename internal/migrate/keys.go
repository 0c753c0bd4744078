package migrate

import (
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
)

// keepingKeys fails if run leaves more rows that refer to missing ones than there were, as a lookup table may have
// some that name entities which have since despawned.
func keepingKeys(db *sqlite.Conn, h History, run func() error) error {
	name := h[0].Name
	if len(h) > 1 { // The check reads every table, so it is not made after each.
		name = "one of " + name + " to " + h[len(h)-1].Name
	}
	before, err := brokenKeys(db)
	if err == nil {
		err = run()
	}
	if err != nil {
		return err
	}
	after, err := brokenKeys(db)
	total := func(keys []brokenKey) (n int64) {
		for _, key := range keys {
			n += key.Count
		}
		return n
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	} else if total(after) <= total(before) {
		return nil
	}
	key := after[slices.IndexFunc(after, func(key brokenKey) bool { return !slices.Contains(before, key) })]
	return fmt.Errorf("%s: it leaves rows of %s that refer to rows of %s that do not exist (%d in all%s); "+
		"nothing cascades in a migration, so delete or change them too", name, key.Child, key.Parent, key.Count, key.First)
}

type brokenKey struct {
	Child, Parent, First string
	Count                int64
}

func brokenKeys(db *sqlite.Conn) (keys []brokenKey, err error) {
	err = db.Select(&keys, `SELECT "table" AS child, parent, coalesce(', the first is row ' || min(rowid), '') AS first, count(*) AS count
		FROM pragma_foreign_key_check GROUP BY 1, 2`)
	return keys, err
}
