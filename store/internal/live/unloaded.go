package live

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// The database unloaded has the entities that are not in memory, and inserting into these two tables moves them.
const (
	unloadedDatabase = "unloaded"
	loadTable        = "ecs_load"
	unloadTable      = "ecs_unload"
)

// offerUnloaded creates those tables when a statement first seems to name one, so that other games pay nothing for them.
func (s *Session) offerUnloaded(text string) error {
	if s.hasUnloaded || !namesUnloaded(text) {
		return nil
	}
	var sql strings.Builder
	fmt.Fprintf(&sql, "ATTACH ':memory:' AS %s;", unloadedDatabase)
	for i, t := range s.tables {
		if t.component == nil || t.component.Storage != schema.Transient {
			fmt.Fprintf(&sql, "CREATE VIRTUAL TABLE %s.%s USING ecsql(%[1]s_%[3]d);", unloadedDatabase, sqltext.Quote(t.name), i)
		}
	}
	for _, name := range []string{loadTable, unloadTable} {
		fmt.Fprintf(&sql, "CREATE VIRTUAL TABLE temp.%s USING ecsql(%[1]s);", name)
	}
	s.hasUnloaded = true
	s.trusted = true
	defer func() { s.trusted = false }()
	_, err := s.conn.Exec(sql.String())
	return err
}

func namesUnloaded(text string) bool {
	var previous string
	for t := range sqltext.Tokens(text) {
		name := strings.ToLower(t.Unquoted())
		if name == loadTable || name == unloadTable || t.Is(".") && previous == unloadedDatabase {
			return true
		}
		previous = name
	}
	return false
}

// connectUnloaded is [Session.connect] for those tables.
func (s *Session) connectUnloaded(which string) (_ virtual.Table, declaration string) {
	if isMover(which) {
		return &mover{session: s, loads: which == loadTable}, "CREATE TABLE x (handle INTEGER)"
	}
	number, found := strings.CutPrefix(which, unloadedDatabase+"_")
	i, err := strconv.Atoi(number)
	if !found || err != nil || i < 0 || i >= len(s.tables) {
		return nil, ""
	}
	return &unloadedTable{like: s.tables[i]}, s.tables[i].declaration()
}

func isMover(name string) bool { return slices.Contains([]string{loadTable, unloadTable}, name) }
