package migrate

import (
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A game's migrations are written without its players' mods in mind. This file does for the mods' data what their
// author could not.

// sparingModValues runs migrations that may make a table again with a CHECK that lacks the values of mods. Such tables
// get their right CHECK afterwards, and the rules are checked at the end in any case.
func sparingModValues(db *session, saved *schema.Schema, run func() error) error {
	hasModValues := func(c schema.Component) bool {
		return slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return len(f.ModValues) > 0 })
	}
	if saved == nil || !slices.ContainsFunc(saved.Components(), hasModValues) {
		return run()
	}
	if _, err := db.Exec("PRAGMA ignore_check_constraints = ON"); err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	_, err := db.Exec("PRAGMA ignore_check_constraints = OFF")
	return err
}

const (
	living = `(SELECT "handle" FROM "entity")`
	// The entities that despawn because of a mod, whose rows in the game's tables are the engine's to remove too.
	doomed = `temp."mods:doomed"`
)

// despawnInMods treats the entities that migrations have deleted as despawned, for the components of mods: their rows
// go, and on_delete acts on the refs to them.
func despawnInMods(db *session, s *schema.Schema) error {
	if len(s.Mods()) == 0 || !db.despawned {
		return nil
	}
	round, err := despawnStatements(db, s)
	if err != nil {
		return err
	}
	if _, err := db.Exec("CREATE TABLE " + doomed + " (handle INTEGER PRIMARY KEY)"); err != nil {
		return err
	}
	var before, after int64
	for again := true; again; again = after > before {
		before = after
		if err := db.runAll(round, nil); err != nil {
			return err
		}
		if err := db.Get(&after, "SELECT count(*) FROM "+doomed); err != nil {
			return err
		}
	}
	_, err = db.Exec("DROP TABLE " + doomed)
	return err
}

// despawnStatements returns one round of the cascade.
func despawnStatements(db *session, s *schema.Schema) ([]string, error) {
	statements := []string{`DELETE FROM "entity" WHERE "handle" IN ` + doomed}
	for _, c := range s.Components() {
		present, err := schemadiff.HasTable(db.Conn, c)
		if err != nil {
			return nil, err
		}
		if !present {
			continue
		}
		gone := "IN " + doomed
		if c.Mod != "" {
			gone = "NOT IN " + living
		}
		table := sqltext.Quote(c.Name)
		statements = append(statements, fmt.Sprintf(`DELETE FROM %s WHERE "handle" %s`, table, gone))
		for _, f := range c.Fields {
			statements = append(statements, onDelete(table, f, gone)...)
		}
	}
	return statements, nil
}

// onDelete leaves a ref that restricts as it is, for the check of keys to refuse.
func onDelete(table string, f schema.Field, gone string) []string {
	column := sqltext.Quote(f.Name)
	where := fmt.Sprintf("WHERE %s IS NOT NULL AND %[1]s %s", column, gone)
	switch f.OnDelete {
	case schema.Clear:
		return []string{fmt.Sprintf("UPDATE %s SET %s = NULL %s", table, column, where)}
	case schema.Remove:
		return []string{fmt.Sprintf("DELETE FROM %s %s", table, where)}
	case schema.Despawn:
		return []string{fmt.Sprintf(`INSERT OR IGNORE INTO %s SELECT "handle" FROM %s %s`, doomed, table, where)}
	}
	return nil
}

// checkModNames refuses a migration that would make a table which a mod has.
func checkModNames(before *schema.Schema, s Step) error {
	if before == nil || s.declares == nil {
		return nil
	}
	for _, c := range before.Components() {
		if c.Mod == "" || c.Storage == schema.Transient {
			continue
		}
		if _, err := s.declares.Component(c.Name); err == nil {
			return fmt.Errorf("%s: it adds the component %s, which the save has from the mod %q; give the game's another name", s.Name, c.Name, c.Mod)
		}
	}
	return nil
}
