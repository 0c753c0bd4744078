package console

import (
	"errors"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

func query(tx *store.Tx, statement string, out Rows) error {
	rows, err := tx.Query(statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil || len(columns) == 0 {
		return err
	}
	if err := out.Start(columns); err != nil {
		return err
	}
	values := make([]any, len(columns))
	into := make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := errors.Join(tx.Context().Err(), rows.Scan(into...)); err != nil {
			return err
		}
		if err := out.Row(values); err != nil {
			return err
		}
	}
	return rows.Err()
}

func exec(tx *store.Tx, statement string) (Outcome, error) {
	result, err := tx.Exec(statement)
	if err != nil {
		return Outcome{}, err
	}
	changed, err := result.RowsAffected()
	if err != nil || changed != 1 || !spawns(statement) {
		return Outcome{Changed: changed}, err
	}
	handle, err := result.LastInsertId()
	return Outcome{Changed: changed, Spawned: store.Handle(handle)}, err
}

// spawns reports whether a statement inserts into the table entity.
func spawns(statement string) bool {
	head := sqltext.Head(statement, 3)
	return len(head) == 3 && head[0].Is("INSERT") && (sqltext.Token{Text: head[2].Unquoted()}).Is("entity")
}
