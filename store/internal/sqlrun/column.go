package sqlrun

import (
	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/store/internal/kernel"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
	"github.com/ecsql/ecsql/store/internal/state"
)

// column reads a column of a source, which is NULL where a left join found no row.
func (c *compiler) column(e *sqlplan.Expr) formula {
	out := c.newVector(e.Kind)
	read := c.reader(e, out)
	return func(b *batch) *vector {
		out.null = mask{}
		read(b)
		if e.Source.Left {
			out.setNull(absent(b, e.Source))
		}
		return out
	}
}

func absent(b *batch, source *sqlplan.Source) mask {
	return firstRows[b.n].And(kernels.LessInt(b.lanes[source.Lane], &zeros, b.n))
}

func (c *compiler) reader(e *sqlplan.Expr, out *vector) func(*batch) {
	source := e.Source
	copyLane := func(lane int) func(*batch) {
		return func(b *batch) { copy(out.words[:b.n], b.lanes[lane][:]) }
	}
	switch e.Op {
	case sqlplan.Slot:
		return copyLane(source.Lane)
	case sqlplan.Instance, sqlplan.Distance:
		return copyLane(source.Extra)
	case sqlplan.WayTaken:
		return copyLane(e.Index)
	case sqlplan.Handle:
		return func(b *batch) {
			handles := &c.World.View.Handles
			load(out.words, handles, &handles.Layout.Fields[0], b, source.Lane)
		}
	case sqlplan.Template:
		return func(b *batch) { c.readTemplates(out, b.lanes[source.Lane][:b.n]) }
	case sqlplan.Cell:
		rows := c.stored(source)
		return func(b *batch) { rows.read(out, e.Index, b.lanes[source.Lane][:b.n]) }
	}
	return c.fieldReader(e.Column, source, out)
}

func (c *compiler) readTemplates(out *vector, slots []int64) {
	for i, slot := range slots {
		if slot != sqlplan.Absent {
			out.texts[i] = c.World.View.Template(pages.Slot(slot))
			setBit(&out.null, i, out.texts[i] == "")
		}
	}
}

func (c *compiler) fieldReader(column *state.Column, source *sqlplan.Source, out *vector) func(*batch) {
	switch column.Codec.Class {
	case cell.Text, cell.Blob:
		return func(b *batch) {
			c.eachCell(b, source, column, func(i int, v cell.Cell) {
				if len(v.Text) > c.MaxLength {
					giveUp()
				}
				out.texts[i] = v.Text
			})
		}
	case cell.Enum:
		codes := c.newVector(sqlvalue.Int)
		return func(b *batch) {
			c.loadField(codes.words, b, source, column)
			for i, code := range codes.words[:b.n] {
				if code >= int64(len(column.Codec.Values)) {
					giveUp()
				}
				out.texts[i] = column.Codec.Values[code]
			}
		}
	case cell.Ref:
		return func(b *batch) {
			c.loadField(out.words, b, source, column)
			out.null = kernels.EqualInt(out.words, &zeros, b.n)
		}
	}
	return func(b *batch) { c.loadField(out.words, b, source, column) }
}

func (p *Program) loadField(dst *kernel.Vector, b *batch, source *sqlplan.Source, column *state.Column) {
	if !source.Multiple() {
		load(dst, p.World.View.Map(source.Table), column.Field, b, source.Lane)
		return
	}
	p.eachCell(b, source, column, func(i int, v cell.Cell) { dst[i] = v.Int() })
}

// eachCell gives the zero cell where there is no row.
func (p *Program) eachCell(b *batch, source *sqlplan.Source, column *state.Column, fn func(i int, v cell.Cell)) {
	for i, slot := range b.lanes[source.Lane][:b.n] {
		if slot == sqlplan.Absent {
			fn(i, cell.Cell{})
			continue
		}
		instance := 0
		if source.Multiple() {
			instance = int(b.lanes[source.Extra][i])
		}
		fn(i, p.World.View.Rows(source.Table, pages.Slot(slot)).At(instance).Cell(column.Field))
	}
}

func load(dst *kernel.Vector, m *pages.Map, f *pages.Field, b *batch, lane int) {
	slots := b.lanes[lane][:b.n]
	first := pages.Slot(slots[0])
	switch {
	case lane != b.paged:
		m.Gather(dst, f, slots)
	case b.isRun():
		m.Layout.LoadRun(dst, f, m.Page(first.Page()), uint8(first), b.n)
	default:
		m.Layout.LoadSome(dst, f, m.Page(first.Page()), slots)
	}
}
