package migrate

import (
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
)

// keepingKeys fails if run leaves more rows that refer to missing ones than there were, as a lookup table may have
// some that name entities which have since despawned.
func keepingKeys(db *session, h History, saved *schema.Schema, run func() error) error {
	name := h[0].Name
	if len(h) > 1 { // The check may read every table, so it is not made after each.
		name = "one of " + name + " to " + h[len(h)-1].Name
	}
	// The components of a save have no broken key, and may be large.
	sound := map[string]bool{"entity": true}
	if saved != nil {
		for _, c := range saved.Components() {
			sound[c.Name] = c.Storage != schema.Transient
		}
	}
	before, err := brokenKeys(db.Conn, func(table string) bool { return !sound[table] })
	if err == nil {
		err = run()
	}
	if err != nil {
		return err
	}
	after, err := brokenKeys(db.Conn, func(table string) bool { return !sound[table] || db.despawned || db.wrote(table) })
	total := func(keys []brokenKey) (n int64) {
		for _, key := range keys {
			n += key.Count
		}
		return n
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if total(after) <= total(before) {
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

func brokenKeys(db *sqlite.Conn, suspect func(table string) bool) (keys []brokenKey, err error) {
	var tables []string
	if err := db.Select(&tables, "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name"); err != nil {
		return nil, err
	}
	for _, table := range tables {
		if !suspect(table) {
			continue
		}
		var found []brokenKey
		err := db.Select(&found, `SELECT "table" AS child, parent, coalesce(', the first is row ' || min(rowid), '') AS first, count(*) AS count
			FROM pragma_foreign_key_check(?) GROUP BY 1, 2`, table)
		if err != nil {
			return nil, err
		}
		keys = append(keys, found...)
	}
	return keys, nil
}
