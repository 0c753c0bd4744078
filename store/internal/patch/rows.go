package patch

import (
	"math/bits"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A rowDiffer builds the changes to one table from what each entity had and has. Every patch's values come from it.
//
// It compares a batch of rows at a time, column by column. Where the rows lie far apart most of the cost is waiting for
// memory, and so the processor fetches them while the batch fills.
type rowDiffer struct {
	table     Table
	was, is   []*pages.Field // by column
	private   []bool         // by column; nil if none is
	forClient bool           // both sides are versions of one world, so neither has a -0; and no old value is kept
	extent    uintptr        // the offset of the last field that is compared

	batch batch
}

// A batch is the rows that wait to be compared.
type batch struct {
	len           int
	rows          [batchSize]Row
	before, after [batchSize]pages.Row
	had, has      rowSet // those that are on each side
	hid, hiding   rowSet // those whose private columns read as zero there

	// One column of each side. On the stack they would be in cold memory, since each client has a goroutine.
	old, current [batchSize]uint64
}

const batchSize = 64

// A rowSet has a bit for each row of a batch.
type rowSet uint64

func (s rowSet) first() int { return bits.TrailingZeros64(uint64(s)) % batchSize }

func only(row int, included bool) (s rowSet) {
	if included {
		s = 1
	}
	return s << (uint(row) % batchSize)
}

// A side is what an entity has of a component in one version.
type side struct {
	pages.Rows
	public bool // its private columns read as zero
}

func newRowDiffer(shape *Shape, was, is binding, form Form) *rowDiffer {
	d := &rowDiffer{table: Table{Shape: shape, After: make([]Vector, len(shape.Columns))}, was: was.fields, is: is.fields}
	for _, f := range is.fields {
		if f != nil {
			d.extent = max(d.extent, f.Offset)
		}
	}
	if !form.Has(ForwardOnly) {
		d.table.Before = make([]Vector, len(shape.Columns))
	}
	return d
}

// finish returns the changes.
func (d *rowDiffer) finish() Table {
	if d.batch.len > 0 {
		d.compareBatch()
	}
	return d.table
}

// reset forgets the changes, and keeps their memory.
func (d *rowDiffer) reset() {
	t := &d.table
	t.Rows = t.Rows[:0]
	for i := range t.Before {
		t.Before[i].reset()
	}
	for i := range t.After {
		t.After[i].reset()
	}
}

// reserve makes room for the rest of a number of entities, if they change in the columns that those so far did.
func (d *rowDiffer) reserve(more int) {
	t := &d.table
	more += d.batch.len
	t.Rows = slices.Grow(t.Rows, more)
	for _, vectors := range [][]Vector{t.Before, t.After} {
		for i := range vectors {
			if v := &vectors[i]; 2*len(v.numbers) > len(t.Rows) {
				v.numbers = slices.Grow(v.numbers, more)
			}
		}
	}
}

// entity adds the changes to one entity, which must have a higher handle than those so far. Its rows must stay as they
// are until finish.
func (d *rowDiffer) entity(h schema.Handle, before, after side) {
	b := &d.batch
	for i := range max(before.Len, after.Len) {
		n, kind := uint(b.len)%batchSize, Changed
		row := rowSet(1) << n
		if i < before.Len {
			b.before[n] = before.At(i)
			b.had |= row
		} else {
			kind = Added
		}
		if i < after.Len {
			b.after[n] = after.At(i)
			b.has |= row
		} else {
			kind = Removed
		}
		if before.public {
			b.hid |= row
		}
		if after.public {
			b.hiding |= row
		}
		b.rows[n] = Row{h, int32(i), kind}
		b.len++
		pages.Prefetch(b.before[n], b.after[n], d.extent)
		if b.len == batchSize {
			d.compareBatch()
		}
	}
}

// pair is a quicker entity, for one that has a single row on each side.
func (d *rowDiffer) pair(h schema.Handle, before, after pages.Row, public bool) {
	b := &d.batch
	n := uint(b.len) % batchSize
	row := rowSet(1) << n
	b.before[n], b.after[n] = before, after
	b.rows[n] = Row{h, 0, Changed}
	b.had |= row
	b.has |= row
	if public {
		b.hid |= row
		b.hiding |= row
	}
	b.len++
	pages.Prefetch(before, after, d.extent)
	if b.len == batchSize {
		d.compareBatch()
	}
}

// compareBatch moves the rows that differ to the table. A row that is missing on one side is all zeros there.
func (d *rowDiffer) compareBatch() {
	t, b := &d.table, &d.batch
	differing := make([]rowSet, 0, 32) // by column
	kept := b.had ^ b.has
	for i := range t.Columns {
		differing = append(differing, d.compareColumn(i))
		kept |= differing[i]
	}
	for i, rows := range differing {
		t.After[i].markMany(len(t.Rows), (rows & b.has).among(kept))
		if t.Before != nil {
			t.Before[i].markMany(len(t.Rows), (rows & b.had).among(kept))
		}
	}
	t.Rows = appendSome(t.Rows, &b.rows, kept)
	b.len = 0
	b.had, b.has = 0, 0
	b.hid, b.hiding = 0, 0
}

// among numbers some of the kept rows as if there were no others.
func (s rowSet) among(kept rowSet) (packed uint64) {
	if s == 0 || kept&(kept+1) == 0 {
		return uint64(s)
	}
	for n := 0; kept != 0; n++ {
		packed |= uint64(only(n, s&kept&-kept != 0))
		kept &= kept - 1
	}
	return packed
}

// compareColumn adds the values that differ to a column's vectors, and returns their rows.
func (d *rowDiffer) compareColumn(i int) rowSet {
	b := &d.batch
	had, has := b.had, b.has
	if d.private != nil && d.private[i] {
		had &^= b.hid
		has &^= b.hiding
	}
	switch d.table.Columns[i].encoding {
	case asGoValue:
		return d.compareGoValues(i)
	case asText:
		return d.compareTexts(i, had, has)
	}
	if whole := rowSet(1)<<b.len - 1; d.forClient && had&has == whole {
		return d.compareKeptNumbers(i)
	}
	return d.compareNumbers(i, had, has)
}

// compareKeptNumbers is the usual case for a client: every row is on both sides.
func (d *rowDiffer) compareKeptNumbers(i int) rowSet {
	b, after := &d.batch, &d.table.After[i]
	differ := rowSet(pages.DifferRows(&b.current, d.is[i], b.before[:b.len], b.after[:b.len]))
	after.numbers = appendSome(after.numbers, &b.current, differ)
	return differ
}

func (d *rowDiffer) compareNumbers(i int, had, has rowSet) (differ rowSet) {
	t, b := &d.table, &d.batch
	old, current := &b.old, &b.current
	clear(old[:])
	clear(current[:])
	pages.LoadRows(old, d.was[i], &b.before, uint64(had))
	pages.LoadRows(current, d.is[i], &b.after, uint64(has))
	if *old == *current {
		return 0
	}
	if !d.forClient {
		for n, c := 0, &t.Columns[i]; n < b.len; n++ {
			old[n], current[n] = c.settle(old[n]), c.settle(current[n])
		}
	}
	for n := range batchSize {
		difference := old[n] ^ current[n]
		differ = differ>>1 | rowSet(difference|-difference)&(1<<63)
	}
	t.After[i].numbers = appendSome(t.After[i].numbers, current, differ&b.has)
	if t.Before != nil {
		t.Before[i].numbers = appendSome(t.Before[i].numbers, old, differ&b.had)
	}
	return differ
}

func (d *rowDiffer) compareTexts(i int, had, has rowSet) (differ rowSet) {
	t, b := &d.table, &d.batch
	var old, current [batchSize]string
	for n := range b.len {
		if had&only(n, true) != 0 {
			old[n] = b.before[n].Cell(d.was[i]).Text
		}
		if has&only(n, true) != 0 {
			current[n] = b.after[n].Cell(d.is[i]).Text
		}
		differ |= only(n, old[n] != current[n])
	}
	t.After[i].texts = appendSome(t.After[i].texts, &current, differ&b.has)
	if t.Before != nil {
		t.Before[i].texts = appendSome(t.Before[i].texts, &old, differ&b.had)
	}
	return differ
}

func appendSome[T uint64 | string | Row](list []T, values *[batchSize]T, rows rowSet) []T {
	if rows&(rows+1) == 0 {
		return append(list, values[:bits.Len64(uint64(rows))]...)
	}
	for ; rows != 0; rows &= rows - 1 {
		list = append(list, values[rows.first()])
	}
	return list
}

// compareGoValues has no zero to leave out, and passes over a row if a world that has it lacks the field.
func (d *rowDiffer) compareGoValues(i int) (differ rowSet) {
	t, b := &d.table, &d.batch
	was, is := d.was[i], d.is[i]
	for n, p := range b.rows[:b.len] {
		had, has := p.Kind != Added, p.Kind != Removed
		if had && was == nil || has && is == nil || had && has && pages.Identical(b.before[n], was, b.after[n], is) {
			continue
		}
		differ |= only(n, true)
		if has {
			t.After[i].goValues = append(t.After[i].goValues, b.after[n].Value(is).Interface())
		}
		if had && t.Before != nil {
			t.Before[i].goValues = append(t.Before[i].goValues, b.before[n].Value(was).Interface())
		}
	}
	return differ
}
