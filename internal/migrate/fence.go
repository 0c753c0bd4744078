package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	modernc "modernc.org/sqlite"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// Pragmas that only read, or that last no longer than a migration.
var allowedPragmas = []string{
	"table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list", "foreign_key_list",
	"foreign_key_check", "integrity_check", "quick_check", "legacy_alter_table", "defer_foreign_keys",
}

// fenced runs a game's own code with no reach beyond the game's tables, and then clears what it left on the
// connection, so that migrations do the same whether they run together or months apart.
func (s *session) fenced(run func() error) error {
	db := s.Conn
	reserved, err := reservedNames(db)
	if err != nil {
		return err
	}
	s.guarded = true
	s.refusal = ""
	err = run()
	s.guarded = false
	if err != nil && s.refusal != "" {
		return errors.New(s.refusal)
	}
	if err != nil {
		return err
	}
	// The authorizer is not told what a table is renamed to.
	now, err := reservedNames(db)
	if i := slices.IndexFunc(now, func(name string) bool { return !slices.Contains(reserved, name) }); i >= 0 {
		return errors.New(objection(modernc.AuthCreateTable, now[i], ""))
	}
	return errors.Join(err, tidy(db))
}

func (s *session) guard(action modernc.AuthorizerActionCode, a, b string) modernc.AuthorizerReturnCode {
	if action == modernc.AuthPragma && a == "foreign_keys" && b != "" {
		return modernc.AuthorizerIgnore // With keys on, dropping a table would delete the rows that refer to it.
	}
	if reason := objection(action, a, b); reason != "" {
		s.refusal = reason
		return modernc.AuthorizerDeny
	}
	return modernc.AuthorizerOK
}

func reservedNames(db *sqlite.Conn) (names []string, err error) {
	err = db.Select(&names, `SELECT lower(name) || iif(schema = 'temp', ' in temp', '') FROM pragma_table_list WHERE lower(name) GLOB 'ecs_*'`)
	return names, err
}

func objection(action modernc.AuthorizerActionCode, a, b string) string {
	names := []string{a}
	switch action {
	case modernc.AuthAttach, modernc.AuthDetach:
		return "a migration cannot use ATTACH or VACUUM: it works on the save alone"
	case modernc.AuthCreateTrigger:
		return "a world cannot have triggers of its own; use a subsystem, or a TEMP trigger that lasts for this migration"
	case modernc.AuthCreateVTable:
		return "a world cannot have virtual tables"
	case modernc.AuthPragma:
		if b != "" && !slices.Contains(allowedPragmas, a) {
			return "a migration cannot set PRAGMA " + a
		}
		return ""
	case modernc.AuthFunction, modernc.AuthSavepoint:
		return ""
	case modernc.AuthAlterTable:
		names = []string{b}
	case modernc.AuthCreateIndex, modernc.AuthCreateTempTrigger:
		names = []string{a, b}
	}
	for _, name := range names {
		if strings.HasPrefix(name, "ecs_") {
			return "a migration cannot use " + name + ": names that start with ecs_ are the engine's, and change with its format"
		}
		if name == "entity" && (action == modernc.AuthAlterTable || action == modernc.AuthDropTable) {
			return "a migration can change the rows of entity, but not the table"
		}
	}
	return ""
}

func tidy(db *sqlite.Conn) error {
	if _, err := db.Exec("PRAGMA legacy_alter_table = OFF; BEGIN; COMMIT"); err != nil {
		return errors.New("it left a transaction open")
	}
	var left []struct{ Type, Name string }
	err := db.Select(&left, `SELECT type, name FROM temp.sqlite_schema WHERE type <> 'index' AND name NOT GLOB 'ecs_*' AND name NOT GLOB 'sqlite_*'`)
	for i := 0; i < len(left) && err == nil; i++ {
		_, err = db.Exec(fmt.Sprintf("DROP %s IF EXISTS temp.%s", left[i].Type, sqltext.Quote(left[i].Name)))
	}
	return err
}
