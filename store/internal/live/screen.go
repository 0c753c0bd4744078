package live

import (
	"slices"
	"strings"

	modernc "modernc.org/sqlite"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/state"
)

// This file decides what users' SQL may do: by its words, where those tell most clearly, and through SQLite's authorizer,
// which also sees into views.

const upsert = "UPDATE the rows that are there, then INSERT the others with WHERE NOT EXISTS (…)"

// refusal says why a statement cannot start with a word, or returns "".
func refusal(verb sqltext.Token) string {
	switch {
	case verb.IsAny("BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE"):
		return "this SQL already runs in a transaction; for one within it, use Try"
	case verb.IsAny("CREATE", "ALTER", "DROP"):
		return "tables follow from the declarations, and a migration creates views and lookup tables"
	case verb.IsAny("ATTACH", "DETACH", "VACUUM", "ANALYZE", "REINDEX"):
		return "SQL works on the live world, and on no file"
	}
	return ""
}

func (st *statement) screen(tokens []sqltext.Token) error {
	is := func(i int, words ...string) bool {
		return i >= 0 && i < len(tokens) && tokens[i].IsAny(words...)
	}
	refuse := func(i int, what, why string) error {
		return st.errorAt(tokens[i].Offset, sentinel.Errorf(state.ErrMisuse, "%s is not allowed: %s", what, why))
	}
	verb := 0
	st.explains = is(0, "EXPLAIN")
	for st.explains && is(verb, "EXPLAIN", "QUERY", "PLAN") && verb+1 < len(tokens) {
		verb++
	}
	if why := refusal(tokens[verb]); why != "" {
		return refuse(verb, strings.ToUpper(tokens[verb].Text), why)
	}
	depth, updates := 0, false
	for i := range tokens {
		switch {
		case is(i, "("):
			depth++
		case is(i, ")"):
			depth--
		case is(i, "UPDATE"):
			updates = true
		case is(i, "FROM") && updates && depth == 0:
			st.joins = true
		case is(i, "IGNORE") && is(i-1, "OR") && is(i-2, "INSERT", "UPDATE"):
			return refuse(i-1, "OR IGNORE", "leave those rows out with WHERE NOT EXISTS (…)")
		case is(i, "REPLACE") && (is(i+1, "INTO") || is(i-1, "OR") && is(i-2, "UPDATE")):
			return refuse(i, "REPLACE", upsert)
		case is(i, "CONFLICT") && is(i-1, "ON") && is(i+1, "(", "DO"):
			return refuse(i-1, "ON CONFLICT", upsert)
		case is(i, "RETURNING"):
			return refuse(i, "RETURNING", "SELECT the rows in another statement; last_insert_rowid() is the handle of a spawn")
		case is(i, "INTO"):
			st.redirectSpawn(tokens[i+1:])
		case is(i, "COLLATE"):
			st.collates = true
		case is(i, "LIMIT", "max"):
			st.stopsEarly = true
		}
	}
	return nil
}

// redirectSpawn sends an INSERT INTO entity to a twin that also has x, y and z. If entity had those itself, they would be
// ambiguous in every join with position.
func (st *statement) redirectSpawn(target []sqltext.Token) {
	named := func(i int, name string) bool { return i < len(target) && strings.EqualFold(target[i].Unquoted(), name) }
	if named(0, "main") && named(1, ".") && named(2, "entity") {
		st.edits = append(st.edits, edit{target[0], "temp"}, edit{target[2], " " + spawnTable + " "})
	} else if named(0, "entity") {
		st.edits = append(st.edits, edit{target[0], " " + spawnTable + " "})
	}
}

func (s *Session) authorize(action modernc.AuthorizerActionCode, first, second, _, view string) modernc.AuthorizerReturnCode {
	if s.trusted {
		return modernc.AuthorizerOK
	}
	if st := s.current; st != nil {
		used, within := s.extras.find(first), s.extras.find(view)
		st.collates = st.collates || used.collates || within.collates
		st.readsLookup = st.readsLookup || used.Type == "table"
		st.stopsEarly = st.stopsEarly || view != ""
	}
	if err := s.allows(action, first, second); err != nil {
		s.fail(err)
		return modernc.AuthorizerDeny
	}
	return modernc.AuthorizerOK
}

func (s *Session) allows(action modernc.AuthorizerActionCode, first, second string) error {
	if first == spawnTable && action != modernc.AuthInsert {
		return sentinel.Errorf(state.ErrMisuse, "names that start with ecs_ are the engine's own")
	}
	switch action {
	case modernc.AuthSelect, modernc.AuthRead, modernc.AuthRecursive:
		return nil
	case modernc.AuthFunction:
		if s.current != nil && isUnsteady(second) {
			s.current.unsteady = second
			s.current.rolls = s.current.rolls || strings.HasPrefix(second, "random")
		}
		return nil
	case modernc.AuthPragma:
		if describes(first) {
			return nil
		}
		return sentinel.Errorf(state.ErrMisuse, "PRAGMA %s is not allowed: only those that describe tables are, such as table_info", first)
	case modernc.AuthInsert, modernc.AuthUpdate, modernc.AuthDelete:
		return s.allowsWrite(first)
	}
	return sentinel.Errorf(state.ErrMisuse, "this statement is not allowed: SQL may only read and write the live tables")
}

func (s *Session) allowsWrite(name string) error {
	switch {
	case name == "sqlite_master": // SQLite asks as it sets up json_each and its kin, and itself refuses real writes.
	case s.current != nil && (name == spawnTable || isMover(name) || slices.ContainsFunc(s.tables, func(t *table) bool { return t.name == name })):
		s.current.writes = !s.current.explains
	default:
		return sentinel.Errorf(state.ErrMisuse, "%s cannot be written: it is not entity or a component, and only migrations write lookup tables", name)
	}
	return nil
}

// Every date function is listed, since any of them reads the clock when a value turns out to be 'now'.
func isUnsteady(function string) bool {
	return slices.Contains([]string{
		"random", "randomblob", "total_changes", "current_date", "current_time", "current_timestamp",
		"date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff",
	}, strings.ToLower(function))
}

func describes(pragma string) bool {
	return slices.Contains([]string{
		"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list",
		"function_list", "collation_list", "compile_options",
	}, strings.ToLower(pragma))
}
