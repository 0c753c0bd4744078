package sqlrun

import (
	"math"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// pending is the writes of an UPDATE in place, which wait until it has read all that it needs.
type pending struct {
	stretches []stretch
	words     [][]int64  // by column
	texts     [][]string // likewise
}

// A stretch is writes to rows of one page, in their order.
type stretch struct {
	page int
	rows mask
}

// An updater is the sink of an UPDATE in place.
type updater struct {
	*query
	*pending
	target  *sqlplan.Source
	set     []*state.Column
	kept    []*state.Column // the others in which a draft can hold what SQL could not write back
	scratch *vector

	last      int64 // the slot that was written last
	ascending bool  // so no row has been written twice
}

func (p *Program) newUpdater() *updater {
	u := &updater{query: p.root, pending: &p.spare, target: p.Plan.Target, set: p.Plan.InPlace, scratch: p.newVector(sqlvalue.Float)}
	for _, c := range u.target.Table.Columns {
		if !slices.Contains(u.set, c) && (c.Codec.Class == cell.Real || c.Codec.Class == cell.Enum) {
			u.kept = append(u.kept, c)
		}
	}
	p.root.sink = u.take
	return u
}

// Update runs an UPDATE in place, and returns how many rows it wrote. Unless it finishes, it has written none.
func (p *Program) Update(args []sqlvalue.Value) (changes int64, finished bool, err error) {
	defer p.end(&finished)
	p.begin(args)
	u := p.updater
	defer u.clear()
	for len(u.words) < len(u.set) {
		u.words, u.texts = append(u.words, nil), append(u.texts, nil)
	}
	u.last, u.ascending = -1, true
	u.pump(math.MaxInt)
	return u.count(), false, u.apply()
}

// clear keeps the room of a large statement, which would cost more to get again each tick than the statement itself.
func (w *pending) clear() {
	const keep = 1 << 21
	w.stretches = w.stretches[:0]
	for c := range w.words {
		if cap(w.words[c]) > keep {
			w.words[c] = nil
		}
		w.words[c], w.texts[c] = w.words[c][:0], emptied(w.texts[c])
	}
}

func (u *updater) take(b *batch) bool {
	u.checkKept(b)
	for c, column := range u.set {
		v := u.outputs[1+c].eval(b)
		null := v.nulls(b.n).And(b.wanted)
		if !null.Empty() && column.Codec.Class != cell.Ref {
			giveUp()
		}
		switch column.Codec.Class {
		case cell.Real:
			u.words[c] = appendFloats(u.words[c], column, v, b.n)
		case cell.Text, cell.Blob:
			u.texts[c] = append(u.texts[c], v.texts[:b.n]...)
		case cell.Enum:
			u.words[c] = appendEnums(u.words[c], column, v.texts[:b.n])
		default:
			u.words[c] = appendInts(u.words[c], column, v, null, b.n)
		}
	}
	u.noteSlots(b)
	return true
}

// checkKept gives up where an earlier write has left a value that is none, since SQLite would trip over it.
func (u *updater) checkKept(b *batch) {
	d, t := u.World.Draft, u.target.Table
	if d.Map(t).Rev == d.Base.Map(t).Rev {
		return
	}
	for _, column := range u.kept {
		u.loadField(u.scratch.words, b, u.target, column)
		if column.Codec.Class == cell.Enum {
			if slices.Max(u.scratch.words[:b.n]) >= int64(len(column.Codec.Values)) {
				giveUp()
			}
		} else if null := u.scratch.nulls(b.n).And(b.wanted); !null.Empty() {
			giveUp()
		}
	}
}

func isNarrow(c *state.Column) bool { return c.Codec.Memory.Size() == 4 }

func appendFloats(words []int64, column *state.Column, v *vector, n int) []int64 {
	if isNarrow(column) && slices.ContainsFunc(v.floats()[:n], func(f float64) bool { return math.Abs(f) > math.MaxFloat32 }) {
		giveUp()
	}
	return append(words, v.words[:n]...)
}

func appendEnums(words []int64, column *state.Column, names []string) []int64 {
	for _, name := range names {
		code := slices.Index(column.Codec.Values, name)
		if code < 0 {
			giveUp()
		}
		words = append(words, int64(code))
	}
	return words
}

func appendInts(words []int64, column *state.Column, v *vector, null mask, n int) []int64 {
	least, most := int64(math.MinInt64), int64(math.MaxInt64)
	switch {
	case column.Codec.Class == cell.Bool:
		least, most = 0, 1
	case column.Codec.Class == cell.Ref:
		least, most = 0, cell.MaxHandle
	case isNarrow(column):
		least, most = math.MinInt32, math.MaxInt32
	}
	for i, word := range v.words[:n] {
		if null.Has(uint8(i)) {
			word = 0
		} else if f := v.floats()[i]; isReal(v.kind) {
			word = truncate(f)
			if exactly(word) != f {
				giveUp()
			}
		}
		if word < least || word > most {
			giveUp()
		}
		words = append(words, word)
	}
	return words
}

func (u *updater) noteSlots(b *batch) {
	slots := b.lanes[u.target.Lane][:b.n]
	if first := pages.Slot(slots[0]); b.paged == u.target.Lane && b.isRun() {
		from := int(uint8(first))
		u.stretches = append(u.stretches, stretch{first.Page(), firstRows[from+b.n].Minus(firstRows[from])})
		u.ascending = u.ascending && slots[0] > u.last
		u.last = slots[b.n-1]
		return
	}
	for _, slot := range slots {
		page := pages.Slot(slot).Page()
		if slot <= u.last || u.last < 0 || page != pages.Slot(u.last).Page() {
			u.stretches = append(u.stretches, stretch{page: page})
		}
		u.stretches[len(u.stretches)-1].rows.Add(uint8(slot))
		u.ascending = u.ascending && slot > u.last
		u.last = slot
	}
}

// count counts a row once, however many rows of the FROM it matched.
func (u *updater) count() (n int64) {
	var written map[int]mask
	if !u.ascending {
		written = map[int]mask{}
	}
	for _, s := range u.stretches {
		n += int64(s.rows.Minus(written[s.page]).Count())
		if written != nil {
			written[s.page] = written[s.page].Or(s.rows)
		}
	}
	return n
}

// apply writes in order, so that the last match of a row wins.
func (u *updater) apply() error {
	const worthChecking = size / 8 // rows, for which the whole page is checked while it is in the cache
	d, t := u.World.Draft, u.target.Table
	done := 0
	for i := range u.stretches {
		s := &u.stretches[i]
		p, err := d.EditRows(t, s.page, &s.rows)
		if err != nil {
			return err
		}
		for c, column := range u.set {
			if column.Codec.InText() {
				storeTexts(p, column, &s.rows, u.texts[c][done:])
			} else {
				t.Layout.Store(p, column.Field, &s.rows, u.words[c][done:])
			}
		}
		n := s.rows.Count()
		if n >= worthChecking {
			d.Precheck(t, p)
		}
		done += n
	}
	return nil
}

func storeTexts(p *pages.Page, column *state.Column, rows *mask, texts []string) {
	for i := range rows.All() {
		column.Table.Layout.Row(p, i).SetCell(column.Field, cell.Cell{Text: texts[0]})
		texts = texts[1:]
	}
}
