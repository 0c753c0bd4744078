package shell

import (
	"context"
	"errors"

	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// A verb is what a statement does to the shell's transaction.
type verb int

const (
	ordinary verb = iota // a query, a write, or whatever the world is left to refuse
	begin
	commit
	rollback
	savepoint // or any other way to steer a transaction
)

func verbOf(statement string) verb {
	head := sqltext.Head(statement, 4)
	if len(head) == 0 {
		return ordinary
	}
	first, rest := head[0], head[1:]
	if first.Is("BEGIN") && len(rest) > 0 && rest[0].IsAny("DEFERRED", "IMMEDIATE", "EXCLUSIVE") {
		rest = rest[1:]
	}
	switch {
	case !first.IsAny("BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE"):
		return ordinary
	case len(rest) > 1 || len(rest) == 1 && !rest[0].Is("TRANSACTION"):
		return savepoint
	case first.Is("BEGIN"):
		return begin
	case first.IsAny("COMMIT", "END"):
		return commit
	case first.Is("ROLLBACK"):
		return rollback
	}
	return savepoint
}

func (s *Shell) statement(ctx context.Context, e entry) error {
	verb := verbOf(e.text)
	switch {
	case verb == ordinary:
		return s.target.do(ctx, e, console.Step{Action: console.SQL, Text: e.text})
	case verb == savepoint:
		return errors.New("a transaction takes only BEGIN, COMMIT and ROLLBACK, each with its semicolon; there are no savepoints")
	case verb == begin && s.target.inTransaction():
		return errors.New("a transaction is already open")
	case verb == begin:
		s.begun = e
		return s.target.begin(ctx)
	case !s.target.inTransaction():
		return errors.New("no transaction is open")
	}
	return s.target.end(ctx, verb == commit)
}
