package shell

import (
	"context"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/store"
)

// An object is a lookup table or a view, which a game's migrations made.
type object struct {
	Name string
	Type string
	SQL  string
}

func objects(tx *store.Tx) (list []object, err error) {
	err = tx.Select(&list, `SELECT name, type, sql FROM sqlite_schema
		WHERE (type = 'view' OR type = 'table' AND rootpage > 0) AND name NOT GLOB 'ecs_*' AND name NOT GLOB 'sqlite_*'
		ORDER BY name`)
	return list, err
}

// names returns what the world offers to a statement. They are only a help, so a failure just leaves some out.
func (s *Shell) names(ctx context.Context) (n complete.Names) {
	if ctx.Err() != nil {
		return n
	}
	_ = s.glance(ctx, func(tx *store.Tx) (err error) {
		n, err = complete.Read(tx)
		return err
	})
	return n
}
