package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// A Member is an entity and its slot.
type Member struct {
	Handle schema.Handle
	Slot   pages.Slot
}

// Members appends the entities at some rows of a page.
func (s *Snapshot) Members(members []Member, index int, rows pages.Mask) []Member {
	for i := range rows.All() {
		slot := pages.SlotAt(index, i)
		members = append(members, Member{s.Handle(slot), slot})
	}
	return members
}

// ByHandle sorts members, and returns them.
func ByHandle(members []Member) []Member {
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Handle, b.Handle) })
	return members
}

// Sorted returns the entities that are in a map, by handle.
func (s *Snapshot) Sorted(m *pages.Map) []Member {
	members := make([]Member, 0, m.Len)
	for index, p := range m.All() {
		members = s.Members(members, index, p.Mask)
	}
	return ByHandle(members)
}

// Digest hashes the entities, their templates' names and their saved components. It depends on no slot, nor on the
// order in which fields or enum values were declared. Any change to what is hashed needs a new prefix.
func (s *Snapshot) Digest() string {
	hash := sha256.New()
	var buf []byte
	number := func(n uint64) { buf = binary.LittleEndian.AppendUint64(buf, n) }
	text := func(t string) { buf = append(binary.AppendUvarint(buf, uint64(len(t))), t...) }
	columns := make([][]*Column, len(s.Catalog.Tables))
	for _, t := range s.Catalog.Tables {
		columns[t.ID] = slices.SortedFunc(slices.Values(t.Columns), func(a, b *Column) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, m := range s.Sorted(&s.Handles) {
		number(uint64(m.Handle))
		text(s.Template(m.Slot))
		for _, t := range s.Catalog.Tables {
			rows := s.Rows(t, m.Slot)
			for i := 0; i < rows.Len && t.Storage != schema.Transient; i++ {
				text(t.Name)
				for _, c := range columns[t.ID] {
					text(c.Name)
					switch v := c.Comparable(rows.At(i).Cell(c.Field)); c.Codec.Class {
					case cell.Text, cell.Blob:
						text(v.Text)
					case cell.Enum:
						text(c.Codec.Format(v))
					default:
						number(v.Bits)
					}
				}
				text("")
			}
		}
		text("")
		hash.Write(buf)
		buf = buf[:0]
	}
	return fmt.Sprintf("v1-%x", hash.Sum(nil)[:16])
}
