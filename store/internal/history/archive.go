package history

import (
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An archive gives a retraced world the unloaded entities of a version of the running one.
type archive struct {
	held    *state.Snapshot
	catalog *state.Catalog // of the retraced world
}

// ArchiveOf returns a source of unloaded entities, for a retraced world, that does not move on with the file. That world
// has in memory all that it undid. Any other unloaded entity is the same in each version that it went back through, so
// held must be one of those. The two worlds must have the same [Layout].
func ArchiveOf(held *state.Snapshot, catalog *state.Catalog) state.Archive {
	return archive{held, catalog}
}

func (a archive) Records(handles []schema.Handle, tables []*state.Table) ([]*state.Record, error) {
	var wanted []*state.Table
	for _, t := range tables {
		if t.Storage != schema.Transient {
			wanted = append(wanted, counterpart(t, a.held.Catalog))
		}
	}
	records, err := a.held.Records(handles, wanted)
	for i, r := range records {
		own := *r
		own.Parts = make([]state.Part, len(r.Parts))
		for j, part := range r.Parts {
			own.Parts[j] = state.Part{Table: counterpart(part.Table, a.catalog), Rows: part.Rows}
		}
		records[i] = &own
	}
	return records, err
}

func (a archive) Find(q state.Query, after schema.Handle, limit int) (handles []schema.Handle, err error) {
	cursor := a.held.Search(a.translate(q), after, nil)
	for limit == 0 || len(handles) < limit {
		r, err := cursor.Next()
		if r == nil {
			return handles, err
		}
		handles = append(handles, r.Handle)
	}
	return handles, nil
}

func (archive) Exact(int64) error { return nil }

// translate returns a query in the terms of the held version.
func (a archive) translate(q state.Query) state.Query {
	if q.Table == nil {
		return q
	}
	translated := state.Query{Table: counterpart(q.Table, a.held.Catalog)}
	for _, test := range q.Tests {
		test.Column = translated.Table.Columns[slices.Index(q.Table.Columns, test.Column)]
		translated.Tests = append(translated.Tests, test)
	}
	return translated
}

// counterpart returns a saved table as another catalog of the same layout has it.
func counterpart(t *state.Table, catalog *state.Catalog) *state.Table {
	other, _ := catalog.Table(t.Name)
	return other
}
