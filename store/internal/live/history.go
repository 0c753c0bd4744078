package live

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"sort"
	"strings"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

const (
	historyName    = "ecs_history"
	historyColumns = `CREATE TABLE x (version INTEGER, tick INTEGER, time TEXT, cause TEXT, actor INTEGER,
		handle INTEGER, component TEXT, instance INTEGER, field TEXT, "before", "after")`
)

const (
	historyVersion = iota
	historyTick
	historyTime
	historyCause
	historyActor
	historyHandle
	historyComponent
	historyInstance
	historyField
	historyBefore
	historyAfter
)

// offerHistory creates ecs_history when a statement first seems to name it.
func (s *Session) offerHistory(text string) error {
	for t := range sqltext.Tokens(text) {
		if !s.hasHistory && strings.EqualFold(t.Unquoted(), historyName) {
			s.hasHistory = true
			s.trusted = true
			_, err := s.conn.Exec("CREATE VIRTUAL TABLE " + historyName + " USING ecsql(" + historyName + ")")
			s.trusted = false
			return err
		}
	}
	return nil
}

func newHistoryTable(s *Session) *historyTable {
	return &historyTable{session: s, seed: maphash.MakeSeed()}
}

// A historyTable has a row for each value that a saved step changed, up to the session's version. It narrows the steps
// that it reads by the constraints, and SQLite tests them all again.
type historyTable struct {
	session *Session
	seed    maphash.Seed
	plans   []historyPlan
}

type historyPlan struct {
	tests      []vtab.Constraint // in the order of their values
	descending bool
}

// BestIndex implements [virtual.Table].
func (t *historyTable) BestIndex(info *vtab.IndexInfo) bool {
	var plan historyPlan
	rows := 100_000_000.0
	inOrder := true
	for i := range info.Constraints {
		c := &info.Constraints[i]
		equals := operators[c.Op] == "="
		ranged := slices.Contains([]int{historyVersion, historyTick, historyTime}, c.Column)
		if !c.Usable || operators[c.Op] == "" || !ranged && (c.Column != historyHandle || !equals) {
			continue
		}
		c.ArgIndex = len(plan.tests)
		plan.tests = append(plan.tests, vtab.Constraint{Column: c.Column, Op: c.Op})
		inOrder = inOrder && c.Op != virtual.OpIN
		rows /= 10
		if equals {
			rows = min(rows, 100)
		}
	}
	if by := info.OrderBy; inOrder && len(by) == 1 && (by[0].Column == historyVersion || by[0].Column == historyTime) {
		info.OrderByConsumed = true
		plan.descending = by[0].Desc
	}
	n := slices.IndexFunc(t.plans, func(p historyPlan) bool { return p.descending == plan.descending && slices.Equal(p.tests, plan.tests) })
	if n < 0 {
		n = len(t.plans)
		t.plans = append(t.plans, plan)
	}
	info.IdxNum = int64(n)
	info.IdxStr = "in the file"
	info.EstimatedRows = int64(max(rows, 1))
	info.EstimatedCost = 100 * max(rows, 1)
	return true
}

// NewCursor implements [virtual.Table].
func (t *historyTable) NewCursor() virtual.Cursor { return &historyCursor{table: t} }

type historyCursor struct {
	table *historyTable
	next  func() (historyRow, error, bool)
	stop  func()
	row   historyRow
	done  bool
}

type historyRow struct {
	patch.Edit
	step *history.Saved
}

// Open implements [virtual.Cursor].
func (c *historyCursor) Open() {}

// Filter implements [virtual.Cursor].
func (c *historyCursor) Filter(number int, values virtual.Values) error {
	c.Close()
	s, plan := c.table.session, c.table.plans[number]
	if s.Ticking {
		return sentinel.Errorf(ErrUnsteady, "%s cannot be read in a tick: what it has depends on the clock, and on what has been saved", historyName)
	}
	file, err := s.engine.History()
	if err != nil {
		return err
	}
	q := history.Query{Version: history.Range{Min: math.MinInt64, Max: s.View.Version}, Tick: history.Any, Time: history.Any, Descending: plan.descending}
	for i, test := range plan.tests {
		narrowHistory(&q, test, values.At(i).Any())
	}
	c.next, c.stop = iter.Pull2(historyRows(file.Steps(s.Context, q), plan.descending))
	return c.Next()
}

func narrowHistory(q *history.Query, test vtab.Constraint, value any) {
	op := operators[test.Op]
	switch test.Column {
	case historyVersion:
		q.Version = q.Version.And(numbersNear(op, value))
	case historyTick:
		q.Tick = q.Tick.And(numbersNear(op, value))
	case historyTime:
		q.Time = q.Time.And(timesNear(op, value))
	default:
		h, whole := cell.Whole(value)
		q.Handle = schema.Handle(h)
		if !whole || h < 1 {
			q.Version = history.Range{Min: 1}
		}
	}
}

// limited returns the numbers that may stand in a relation to a value which lies from low to high.
func limited(op string, low, high int64) history.Range {
	r := history.Any
	if !strings.HasPrefix(op, "<") {
		r.Min = low
	}
	if !strings.HasPrefix(op, ">") {
		r.Max = high
	}
	return r
}

func numbersNear(op string, value any) history.Range {
	switch n := cell.Number(value).(type) {
	case int64:
		return limited(op, n, n)
	case float64:
		if math.Abs(n) < 1<<62 {
			return limited(op, int64(math.Floor(n)), int64(math.Ceil(n)))
		}
	}
	return history.Any
}

// timesNear takes any text, since times are in the order of their own.
func timesNear(op string, value any) history.Range {
	const year10000 = 253402300800000
	text, isText := value.(string)
	if !isText || strings.TrimRight(text, " ") != text { // A collation may take no notice of those.
		return history.Any
	}
	const second = 1000
	from := second * int64(sort.Search(min(year10000/second, math.MaxInt), func(s int) bool { return history.FormatTime(second*int64(s)) >= text }))
	return limited(op, from-second, from)
}

func historyRows(steps iter.Seq2[history.Saved, error], descending bool) iter.Seq2[historyRow, error] {
	return func(yield func(historyRow, error) bool) {
		for step, err := range steps {
			if err != nil {
				yield(historyRow{}, err)
				return
			}
			if step.Kind == history.Baseline {
				continue
			}
			edits := step.Patch.Edits()
			if descending {
				all := slices.Collect(edits)
				slices.Reverse(all)
				edits = slices.Values(all)
			}
			for e := range edits {
				if !yield(historyRow{e, &step}, nil) {
					return
				}
			}
		}
	}
}

// Next implements [virtual.Cursor].
func (c *historyCursor) Next() error {
	row, err, found := c.next()
	c.row = row
	c.done = !found || err != nil
	return err
}

// Done implements [virtual.Cursor].
func (c *historyCursor) Done() bool { return c.done }

// Column implements [virtual.Cursor].
func (c *historyCursor) Column(i int, out virtual.Result) error {
	out.Any(c.row.value(i))
	return nil
}

func (r *historyRow) value(column int) any {
	switch column {
	case historyVersion:
		return r.step.Version
	case historyTick:
		return r.step.Tick
	case historyTime:
		return history.FormatTime(r.step.Time)
	case historyCause:
		return cmp.Or(r.step.Name, r.step.Kind)
	case historyActor:
		return nullIf(r.step.Actor == 0, int64(r.step.Actor))
	case historyHandle:
		return int64(r.Handle)
	case historyComponent:
		return r.Component
	case historyInstance:
		return nullIf(r.Instance < 0, int64(r.Instance))
	case historyField:
		return nullIf(r.Field == "", r.Field)
	case historyBefore:
		return r.side(r.Before, patch.Removed)
	}
	return r.side(r.After, patch.Added)
}

// side gives a component without columns the value 1 where the entity has it.
func (r *historyRow) side(value any, present patch.Kind) any {
	if r.Field == "" && r.Kind == present {
		return int64(1)
	}
	return value
}

func nullIf(null bool, value any) any {
	if null {
		return nil
	}
	return value
}

// Rowid implements [virtual.Cursor]. SQLite tells by it whether two sides of an OR found the same row.
func (c *historyCursor) Rowid() int64 {
	type place struct {
		step             int64
		handle           schema.Handle
		component, field string
		instance         int
	}
	r := &c.row
	return int64(maphash.Comparable(c.table.seed, place{r.step.ID, r.Handle, r.Component, r.Field, r.Instance}))
}

// Close implements [virtual.Cursor].
func (c *historyCursor) Close() {
	if c.stop != nil {
		c.stop()
	}
	*c = historyCursor{table: c.table, done: true}
}
