package shell

import (
	"context"
	"errors"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

type verb int

const (
	query verb = iota // and whatever the world is left to refuse
	write
	spawn
	begin
	commit
	rollback
	savepoint // or any other way to steer a transaction
)

func verbOf(statement string) verb {
	head := sqltext.Head(statement, 4)
	if len(head) == 0 {
		return query
	}
	first, rest := head[0], head[1:]
	if first.Is("INSERT") && len(rest) > 1 && (sqltext.Token{Text: rest[1].Unquoted()}).Is("entity") {
		return spawn
	} else if sqltext.Writes(statement) {
		return write
	}
	if first.Is("BEGIN") && len(rest) > 0 && rest[0].IsAny("DEFERRED", "IMMEDIATE", "EXCLUSIVE") {
		rest = rest[1:]
	}
	switch {
	case !first.IsAny("BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE"):
		return query
	case len(rest) > 1 || len(rest) == 1 && !rest[0].Is("TRANSACTION"):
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
	switch verb := verbOf(e.text); {
	case verb == query:
		return s.read(ctx, func(tx *store.Tx) error { return s.query(ctx, tx, e.text) })
	case verb == write || verb == spawn:
		return s.exec(ctx, e.text, verb == spawn)
	case verb == begin:
		return s.begin(e)
	case verb == savepoint:
		return errors.New("a transaction takes only BEGIN, COMMIT and ROLLBACK, each with its semicolon; there are no savepoints")
	case s.transaction == nil:
		return errors.New("no transaction is open")
	case verb == commit:
		return s.commit()
	}
	s.rollback()
	return nil
}

func (s *Shell) query(ctx context.Context, tx *store.Tx, text string) error {
	rows, err := tx.Query(text)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil || len(columns) == 0 {
		return err
	}
	values, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	result := s.Printer.Start(columns...)
	var count int64
	for ; err == nil && rows.Next(); count++ {
		if err = errors.Join(ctx.Err(), rows.Scan(into...)); err == nil {
			err = result.Row(values...)
		}
	}
	if err == nil {
		err = rows.Err()
	}
	if err != nil {
		result.Abandon()
		return err
	} else if err := result.Close(); err != nil {
		return err
	}
	s.chat("(%s)", output.Count(count, "row", "rows"))
	return nil
}

func (s *Shell) exec(ctx context.Context, text string, spawns bool) error {
	var count, handle int64
	err := s.write(ctx, func(tx *store.Tx) error {
		result, err := tx.Exec(text)
		if err != nil {
			return err
		}
		if count, err = result.RowsAffected(); err == nil {
			handle, err = result.LastInsertId()
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case spawns && count == 1:
		s.chat("(spawned entity %d)", handle)
	default:
		s.chat("(%s changed)", output.Count(count, "row", "rows"))
	}
	return nil
}
