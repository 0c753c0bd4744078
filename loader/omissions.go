package loader

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/loader/internal/source"
)

// warnOfExtras names what migrations have added to the world.
func (e *exporter) warnOfExtras() error {
	var objects []struct{ Type, Name string }
	if err := e.tx.Select(&objects, "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY type, name"); err != nil {
		return err
	}
	var left []string
	for _, o := range objects {
		if !isLiveTable(e.catalog, o.Name) {
			left = append(left, fmt.Sprintf("the %s %q", cmp.Or(map[string]string{"table": "lookup table"}[o.Type], o.Type), o.Name))
		}
	}
	had := e.tx.World().Migrations()
	advice := "; a build runs the migrations to make it again, on a world with no entities"
	if len(had) == 0 {
		advice = ", which no migration made, so a build will not have it"
	}
	for _, what := range left {
		e.Warn(source.Place{Path: "."}, "the export leaves out %s%s", what, advice)
	}
	var here []string
	if folder := migrationsFolder(os.DirFS(e.out.root.Name())); folder != nil {
		here, _ = fs.Glob(folder, "*")
	}
	if missing := lacking(had, here); len(missing) > 0 {
		e.Warn(source.Place{Path: "."}, "the export leaves out the migration %s; copy the game's migrations folder here before you build it", spell(missing))
	}
	return nil
}

// warnOfCrossings says so if entities have left a zone, and may be in no other zone's export either.
func (e *exporter) warnOfCrossings() {
	crossings := 0
	for _, prefix := range []string{zone.OutboxPrefix, zone.HeldPrefix} {
		for range door.Open(e.tx).LedgerEntries(prefix) {
			crossings++
		}
	}
	if crossings > 0 {
		e.Warn(source.Place{Path: "."}, "the export leaves out the entities in the zone's outbox (crossings: %d); a backup has them", crossings)
	}
}

func isLiveTable(c *catalog, name string) bool {
	k := c.kind(name)
	return k != nil && k.Name == name || slices.Contains([]string{"entity", "near", "nearest"}, name)
}

func (e *exporter) warnOfRefs() {
	for _, label := range slices.Sorted(maps.Keys(e.outward)) {
		first := e.outward[label]
		e.Warn(source.Place{Path: objectsFolder}, "%s leads out of the export, as from entity %d to %d", label, first.from, first.to)
	}
}

// warnOfStrangers names the other files in the folder that a build would read into the world.
func (e *exporter) warnOfStrangers() {
	for _, name := range listFiles(os.DirFS(e.out.root.Name()), ".", &source.Report{}) {
		if role := roleOf(name); role != noRole && role != subsystemFile && role != migrationFile && !e.out.names[name] {
			e.Warn(source.Place{Path: name}, "this file is not part of the export, but a build of the folder will read it too")
		}
	}
}
