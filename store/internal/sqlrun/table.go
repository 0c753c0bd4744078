package sqlrun

import (
	"cmp"
	"math"
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A table is rows in memory: those of a lookup table, of a subquery, of groups or of a sort.
type table struct {
	width, len int
	values     []sqlvalue.Value // row by row
	order      []uint64         // room for sorting
	spare      []sqlvalue.Value
}

func (t *table) row(i int) []sqlvalue.Value { return t.values[i*t.width : (i+1)*t.width] }

func (t *table) reset() {
	t.values = t.values[:0]
	t.len = 0
}

func (t *table) release() {
	*t = table{width: t.width, values: emptied(t.values), order: emptied(t.order), spare: emptied(t.spare)}
}

// addRows is an [emitter].
func (t *table) addRows(columns []*vector, from, to int) bool {
	for i := from; i < to; i++ {
		for _, column := range columns {
			t.values = append(t.values, column.value(i))
		}
	}
	t.len += to - from
	return true
}

// read gathers a column of some rows.
func (t *table) read(out *vector, column int, rows []int64) {
	for i, row := range rows {
		if row != sqlplan.Absent {
			out.set(i, t.values[int(row)*t.width+column])
		}
	}
}

// compareBy orders two values of a term of an ORDER BY.
func compareBy(o *sqlplan.Order, a, b sqlvalue.Value) int {
	sign := sqlvalue.Compare(a, b)
	backwards := o.Desc
	if a.Kind == sqlvalue.Null || b.Kind == sqlvalue.Null {
		backwards = !o.NullsFirst
	}
	if backwards {
		return -sign
	}
	return sign
}

// sort puts the rows in the order of their first columns, leaves ties as they were, and keeps at most so many.
func (t *table) sort(by []sqlplan.Order, most int, poll func()) {
	if !t.sortSmallInts(by) {
		t.order = t.order[:0]
		for i := range t.len {
			t.order = append(t.order, uint64(i))
		}
		var compared uint16
		slices.SortFunc(t.order, func(i, j uint64) int {
			compared++
			if compared == 0 {
				poll()
			}
			a, b := t.row(int(i)), t.row(int(j))
			for k := range by {
				if sign := compareBy(&by[k], a[k], b[k]); sign != 0 {
					return sign
				}
			}
			return cmp.Compare(i, j)
		})
	}
	t.len = min(t.len, most)
	t.spare = t.spare[:0]
	for _, i := range t.order[:t.len] {
		t.spare = append(t.spare, t.row(int(uint32(i)))...)
	}
	t.values, t.spare = t.spare, t.values
}

// sortSmallInts handles the usual key, a handle or a score, by sorting words that have it above the row's number.
func (t *table) sortSmallInts(by []sqlplan.Order) bool {
	t.order = t.order[:0]
	for i := 0; i < t.len && len(by) == 1; i++ {
		v := t.values[i*t.width]
		if v.Kind != sqlvalue.Int || v.Int() != int64(int32(v.Int())) {
			return false
		}
		key := uint32(v.Int() - math.MinInt32)
		if by[0].Desc {
			key = ^key
		}
		t.order = append(t.order, uint64(key)<<32|uint64(i))
	}
	slices.Sort(t.order)
	return len(by) == 1
}

// A stored source is a lookup table, or a subquery whose rows are gathered when they are first wanted.
type stored struct {
	table
	query *query
	fill  emitter
	fresh bool

	keys        keyIndex
	first, next []int32 // chains of the rows that have one key, in order
}

// stored returns the rows of a source.
func (p *Program) stored(source *sqlplan.Source) *stored {
	if s := p.tables[source]; s != nil {
		return s
	}
	s := &stored{}
	p.tables[source] = s
	if lookup := source.Lookup; lookup != nil {
		s.table = table{width: len(lookup.Columns), len: len(lookup.Values) / len(lookup.Columns), values: lookup.Values}
		s.fresh = true
		return s
	}
	s.query, s.fill = p.query(source.Query), s.addRows
	s.width = len(source.Query.Outputs)
	if g := source.Query.Group; g != nil {
		s.width = len(g.Columns())
	}
	p.releases = append(p.releases, func() {
		s.fresh = false
		s.release()
		s.keys.release()
	})
	return s
}

func (s *stored) refresh() {
	if s.fresh {
		return
	}
	s.reset()
	s.keys.reset()
	if s.query.Group != nil {
		s.query.groups.gather(&s.table)
	} else {
		s.query.run(math.MaxInt, s.fill)
	}
	s.fresh = true
}

// firstWith returns the first row that has a value in a column, or -1. It must always be asked about the same column.
func (s *stored) firstWith(column int, v sqlvalue.Value) int32 {
	if s.keys.len() == 0 {
		s.first, s.next = s.first[:0], slices.Grow(s.next[:0], s.len)[:s.len]
		for row := s.len - 1; row >= 0; row-- {
			key := s.keys.number(s.row(row)[column])
			if key == len(s.first) {
				s.first = append(s.first, -1)
			}
			s.next[row], s.first[key] = s.first[key], int32(row)
		}
	}
	if key := s.keys.find(v); key >= 0 {
		return s.first[key]
	}
	return -1
}
