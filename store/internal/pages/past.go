package pages

import "unsafe"

// Identical reports whether two fields have the same bytes, which for a pointer, a slice or a map is being the same one.
func Identical(a Row, f *Field, b Row, g *Field) bool {
	if f.size == 0 || g.size == 0 { // Such a field may lie past the end of its row.
		return f.size == g.size
	}
	return string(bytesAt(unsafe.Add(a.p, f.Offset), f.size)) == string(bytesAt(unsafe.Add(b.p, g.Offset), g.size))
}

// pageBytes returns the memory of one page, beside what its rows point at.
func (l *Layout) pageBytes() int64 { return int64(unsafe.Sizeof(Page{}) + l.size*Size) }

// Restore makes m hold what an earlier version of it does. It copies the rows: a page that was published once cannot be
// published again, since it is reused when the last version that had it then is let go.
func (e *Editor) Restore(m, past *Map) {
	now := *m
	for index := range Diff(&now, past) {
		from := past.Page(index)
		rows := from.Present()
		if m.Page(index).Present() == (Mask{}) && rows.Empty() {
			continue
		}
		p := e.Own(m, index)
		if from == nil {
			m.Layout.zero(m.Layout.array, p.data)
		} else {
			m.Layout.move(m.Layout.array, p.data, from.data)
		}
		m.Len += rows.Count() - p.Mask.Count()
		p.Mask = rows
		e.Shape++
	}
}

// Unshared returns the memory of the pages that m has and a later version of it does not.
func Unshared(m, later *Map) (bytes int64) {
	for index := range Diff(m, later) {
		if m.Page(index) != nil {
			bytes += m.Layout.pageBytes()
		}
	}
	return bytes
}

// Floor tells the marks of a draft apart: it is the same for as long as the innermost one is.
func (e *Editor) Floor() uint64 { return e.floor }
