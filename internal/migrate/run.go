package migrate

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	modernc "modernc.org/sqlite"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// apply runs one migration within the fence, and records it.
func (s Step) apply(db *session, progress Progress) error {
	place := s.Name
	err := db.fenced(func() error {
		if s.up != nil {
			return s.runFunc(db)
		}
		failed, err := s.runScript(db, progress)
		if failed != nil {
			line, _ := sqltext.Place(s.text, failed.Offset)
			place = fmt.Sprintf("%s:%d", s.Name, line)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", place, plain(err))
	}
	progress.Report(1, 1)
	return s.save(db.Conn)
}

func (s Step) runFunc(db *session) (err error) {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It matters only if Up fails or panics, and the copy is then thrown away.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := s.up(context.Background(), tx); err != nil {
		return err
	}
	return tx.Commit()
}

// runScript also returns the statement that failed, if one did.
func (s Step) runScript(db *session, progress Progress) (*sqltext.Statement, error) {
	if !s.noTransaction {
		if _, err := db.Exec("BEGIN"); err != nil {
			return nil, err
		}
	}
	for i, statement := range s.statements {
		progress.Report(i, len(s.statements))
		if err := db.run(statement.Text, s.declares != nil); err != nil {
			_, _ = db.Exec("ROLLBACK") // There may be no transaction.
			return &statement, err
		}
	}
	if s.noTransaction {
		return nil, nil
	}
	_, err := db.Exec("COMMIT")
	return nil, err
}

// plain takes the driver's codes off SQLite's words, which for a RAISE are the migration's own.
func plain(err error) error {
	if e, ok := errors.AsType[*modernc.Error](err); ok && errors.Is(e, err) { // A wrapped one has words of its own.
		return errors.New(sqlite.Message(err))
	}
	return err
}
