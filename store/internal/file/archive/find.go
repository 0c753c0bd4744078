package archive

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/file/reader"
	"github.com/ecsql/ecsql/store/internal/state"
)

// Find returns the unloaded entities above a handle that a query finds, in order: at most limit, unless that is 0.
func (a *Archive) Find(q state.Query, after schema.Handle, limit int) (handles []schema.Handle, err error) {
	if slices.ContainsFunc(q.Tests, func(t state.Test) bool { return len(t.Values) == 0 }) {
		return nil, nil
	}
	s := search{table: q.Table, after: after, limit: limit}
	err = a.readers.Lookup(func(conn *reader.Conn) error {
		s.conn = conn
		if len(q.Tests) == 1 && q.Tests[0].Op == "=" && q.Tests[0].Column.Codec.Class == cell.Ref && limit == 0 {
			return s.referrers(queryOf(a, q.Tests[0].Column, seekRefs), q.Tests[0].Values)
		}
		err := s.divide(slices.Clone(q.Tests))
		if q.Table == nil {
			a.keepPinned(conn, len(s.found) == limit)
		}
		return err
	})
	slices.Sort(s.found)
	handles = slices.Compact(s.found)
	if limit > 0 && len(handles) > limit {
		handles = handles[:limit]
	}
	return handles, err
}

// A search is one Find.
type search struct {
	conn  *reader.Conn
	table *state.Table
	after schema.Handle
	limit int
	found []schema.Handle
}

// referrers is the search of every despawn and every load. Their targets are often neighbours, so it walks the ref's
// index once, and only then asks which of the holders are unloaded.
func (s *search) referrers(sql string, values []cell.Cell) error {
	targets := make([]schema.Handle, len(values))
	for i, v := range values {
		targets[i] = schema.Handle(v.Int())
	}
	slices.Sort(targets)
	q, err := s.conn.Prepared(sql)
	if err != nil {
		return err
	}
	var holders []schema.Handle
	err = Seek(q, targets, func(int) error {
		if h := schema.Handle(q.Int(1)); h > s.after {
			holders = append(holders, h)
		}
		return nil
	})
	if err != nil || len(holders) == 0 {
		return err
	}
	slices.Sort(holders)
	return eachUnloaded(s.conn, holders, func(i int, _ *sqlite.Cursor) { s.found = append(s.found, holders[i]) })
}

// divide runs the tests in as many queries as their lists of values need. An index gives the entities of one value in
// order of handle, so there each value has a query of its own, which can stop at the limit.
func (s *search) divide(tests []state.Test) error {
	const maxValues = 512
	i := slices.IndexFunc(tests, func(t state.Test) bool { return len(t.Values) > maxValues })
	size := maxValues
	if indexed := slices.IndexFunc(tests, func(t state.Test) bool { return t.Op == "=" && t.Column.Index != nil }); i < 0 && indexed >= 0 {
		i, size = indexed, 1
	}
	if i < 0 || len(tests[i].Values) <= size {
		return s.run(tests, -1, nil)
	}
	all := tests[i].Values
	defer func() { tests[i].Values = all }()
	if size == 1 {
		tests[i].Values = all[:1]
		return s.run(tests, i, all)
	}
	for some := range slices.Chunk(all, size) {
		tests[i].Values = some
		if err := s.divide(tests); err != nil {
			return err
		}
	}
	return nil
}

// run runs one query: once, or else with each of some values in place of that of one test.
func (s *search) run(tests []state.Test, varied int, values []cell.Cell) error {
	q, err := s.conn.Prepared(s.sql(tests))
	if err != nil {
		return err
	}
	args := []driver.Value{int64(s.after)}
	place := 0
	for i, t := range tests {
		if i == varied {
			place = len(args)
		}
		for _, v := range t.Values {
			args = append(args, t.Column.Codec.ToSQL(v))
		}
	}
	if varied < 0 {
		return s.collect(q, args)
	}
	for _, v := range values {
		args[place] = tests[varied].Column.Codec.ToSQL(v)
		if err := s.collect(q, args); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) collect(q *sqlite.Cursor, args []driver.Value) error {
	first := len(s.found)
	q.Start(args...)
	for (s.limit == 0 || len(s.found)-first < s.limit) && q.Next() {
		h := schema.Handle(q.Int(0))
		if h <= s.after {
			return disordered(q, s.after+1)
		}
		// A multiple component may pass in several rows.
		if len(s.found) == first || h != s.found[len(s.found)-1] {
			s.found = append(s.found, h)
		}
	}
	return q.Stop()
}

func (s *search) sql(tests []state.Test) string {
	if s.table == nil {
		return "SELECT handle FROM entity WHERE handle > ? AND " + format.IsUnloaded + " ORDER BY handle"
	}
	// Without a limit, order is of no use, and asking for it could keep SQLite from an index.
	from, order := "+t.handle > ?", ""
	if s.limit > 0 {
		from, order = "t.handle > ?", " ORDER BY t.handle"
	}
	var text strings.Builder
	text.WriteString("SELECT t.handle FROM " + sqltext.Quote(s.table.Name) + " t CROSS JOIN entity e ON e.handle = t.handle WHERE " + from)
	for _, t := range tests {
		text.WriteString(" AND t." + sqltext.Quote(t.Column.Name))
		if len(t.Values) == 1 {
			text.WriteString(" " + t.Op + " ?")
		} else {
			text.WriteString(" IN (?" + strings.Repeat(", ?", len(t.Values)-1) + ")")
		}
	}
	text.WriteString(" AND e." + format.IsUnloaded + order)
	return text.String()
}
