package console

import (
	"fmt"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// HasUnloaded reports whether a world has any unloaded entity. One without is described as if there were no such thing.
func HasUnloaded(tx *store.Tx) bool {
	for range tx.UnloadedEntities() {
		return true
	}
	return false
}

// countUnloaded returns the rows that a table has of unloaded entities, or nil if it can have none.
func countUnloaded(tx *store.Tx, t table) (count any, err error) {
	if t.storage != string(schema.Persistent) && t.storage != string(schema.Hot) {
		return nil, nil
	}
	err = tx.Get(&count, "SELECT count(*) FROM unloaded."+sqltext.Quote(t.name))
	return count, err
}

func countUnloadedByTemplate(tx *store.Tx) (map[string]int64, error) {
	var groups []struct {
		Template string
		Entities int64
	}
	err := tx.Select(&groups, `SELECT template, count(*) AS entities FROM unloaded.entity WHERE template IS NOT NULL GROUP BY template`)
	counts := map[string]int64{}
	for _, g := range groups {
		counts[g.Template] = g.Entities
	}
	return counts, err
}

// unloadedReferrers returns the refs to an entity that unloaded ones hold.
func unloadedReferrers(tx *store.Tx, h store.Handle) (referrers []store.Referrer, err error) {
	if !HasUnloaded(tx) {
		return nil, nil
	}
	for _, c := range tx.Schema().Components() {
		for _, f := range c.Fields {
			if f.Type != schema.TypeRef || c.Storage == schema.Transient {
				continue
			}
			var holders []store.Handle
			query := fmt.Sprintf("SELECT DISTINCT handle FROM unloaded.%s WHERE %s = ?", sqltext.Quote(c.Name), sqltext.Quote(c.Columns(f)[0]))
			if err := tx.Select(&holders, query, h); err != nil {
				return nil, err
			}
			for _, holder := range holders {
				referrers = append(referrers, store.Referrer{Handle: holder, Component: c.Name, Field: f.Name})
			}
		}
	}
	return referrers, nil
}

// residenceRow returns the line that marks an entity as unloaded, or nil.
func residenceRow(e store.Entity) []any {
	row := []any{int64(e.Handle()), "entity", "unloaded", "true"}
	switch door.Open(e).Residence() {
	case residence.UnloadedAlone:
		return append(row, fmt.Sprintf("INSERT INTO ecs_load VALUES (%d) loads it", e.Handle()))
	case residence.UnloadedAlong:
		return append(row, "it loads with the entity that it would despawn with")
	}
	return nil
}

// Census describes a world in a few words. It does not count the unloaded entities, which would read them all.
func Census(tx *store.Tx) string {
	noun := "entities"
	if tx.Len() == 1 {
		noun = "entity"
	}
	if HasUnloaded(tx) {
		noun += " besides the unloaded"
	}
	return fmt.Sprintf("tick %d, %d %s", tx.Counters().Tick, tx.Len(), noun)
}
