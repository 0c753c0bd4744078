package live

import (
	"errors"
	"strconv"

	"github.com/ecsql/ecsql/store/internal/virtual"
)

// register gives the session's connection its virtual tables and its functions.
func (s *Session) register() (err error) {
	s.module, err = virtual.Register(s.conn, "ecsql", s.connect, s.fail)
	if err != nil {
		return err
	}
	return errors.Join(
		s.module.Function("noise", -1, true, s.noise),
		// SQLite's own would remember another transaction, and so make a resumed game differ.
		s.module.Function("changes", 0, false, func(_ virtual.Values, out virtual.Result) { out.Int(s.changes) }),
		// And this one would miss the compiled statements.
		s.module.Function("total_changes", 0, false, func(_ virtual.Values, out virtual.Result) { out.Int(s.allChanges) }),
	)
}

func (s *Session) connect(which string) (_ virtual.Table, declaration string) {
	switch which {
	case "near", "nearest":
		return &search{session: s, counted: which == "nearest"}, searchColumns
	case historyName:
		return newHistoryTable(s), historyColumns
	case "spawn":
		return spawner{s.tables[len(s.tables)-1]}, spawnColumns
	}
	if i, err := strconv.Atoi(which); err == nil && i >= 0 && i < len(s.tables) {
		return s.tables[i], s.tables[i].declaration()
	}
	return s.connectUnloaded(which)
}
