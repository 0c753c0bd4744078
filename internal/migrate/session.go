package migrate

import (
	"strings"

	modernc "modernc.org/sqlite"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
)

// A session is a connection during an upgrade. It notes which tables may have been written, so that the checks
// afterwards need not read the others.
type session struct {
	*sqlite.Conn
	written   map[string]bool // by name in lower case
	anyTable  bool            // may have been
	despawned bool            // rows of entity may have been deleted

	adding  bool   // the statement adds a column as its declaration has it
	guarded bool   // the statement is the game's own
	refusal string // why the fence stopped it
}

// watch runs an upgrade on the connection.
func (s *session) watch(db *sqlite.Conn, run func() error) error {
	*s = session{Conn: db, written: map[string]bool{}}
	if err := db.Authorize(s.authorize); err != nil {
		return err
	}
	defer func() { _ = db.Authorize(nil) }() // Taking it away cannot fail.
	return run()
}

func (s *session) authorize(action modernc.AuthorizerActionCode, a, b, _, _ string) modernc.AuthorizerReturnCode {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if action == modernc.AuthPragma && a == "quick_check" && s.adding {
		return modernc.AuthorizerIgnore // ADD COLUMN would read the whole table, to check the same default in each row.
	}
	if s.guarded {
		if verdict := s.guard(action, a, b); verdict != modernc.AuthorizerOK {
			return verdict
		}
	}
	switch action {
	case modernc.AuthInsert, modernc.AuthUpdate, modernc.AuthDelete, modernc.AuthDropTable:
		s.written[a] = true
		s.despawned = s.despawned || a == "entity" && action == modernc.AuthDelete
	case modernc.AuthAlterTable: // The authorizer is not told what a table is renamed to.
		s.anyTable = s.anyTable || !s.adding
	}
	return modernc.AuthorizerOK
}

func (s *session) wrote(table string) bool { return s.anyTable || s.written[strings.ToLower(table)] }

// run executes one statement, which was either generated from declarations or written by hand.
func (s *session) run(statement string, generated bool) error {
	s.adding = generated && addsColumn(statement)
	_, err := s.Exec(statement)
	s.adding = false
	return err
}

// runAll executes generated statements in one transaction.
func (s *session) runAll(statements []string, progress Progress) error {
	if _, err := s.Exec("BEGIN"); err != nil {
		return err
	}
	for i, statement := range statements {
		progress.Report(i, len(statements))
		if err := s.run(statement, true); err != nil {
			_, _ = s.Exec("ROLLBACK") // SQLite may have done that already.
			return plain(err)
		}
	}
	_, err := s.Exec("COMMIT")
	return err
}

// makeChanges runs the script of a plan.
func (s *session) makeChanges(plan *schemadiff.Plan, progress Progress) error {
	objects, err := plan.Objects(s.Conn)
	if err != nil {
		return err
	}
	var statements []string
	for _, section := range plan.Script(objects) {
		statements = append(statements, section.Statements...)
	}
	return s.runAll(statements, progress)
}
