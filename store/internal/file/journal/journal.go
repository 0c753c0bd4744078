// Package journal packs and replays the values of hot components, as they stand in ecs_journal.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A blob of the journal is a series of records, each for some rows of one page: the page's index (4 bytes), the mask of
// the rows (32 bytes), and their packed values. A record is for whichever entities have those slots in the same version
// of the file, and rows that the table lacks are passed over.
const recordHead = 4 + pages.Size/8

// Layout describes the packed rows of a table, so that a blob is never read with other columns than it was written with.
func Layout(t *state.Table) string {
	parts := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		parts[i] = c.Name + ":" + c.Codec.Memory.String()
		if len(c.Codec.Values) > 0 {
			parts[i] += fmt.Sprintf("/%08x", crc32.ChecksumIEEE([]byte(strings.Join(c.Codec.Values, "\n"))))
		}
	}
	return strings.Join(parts, " ")
}

// Checksum covers a row of ecs_journal.
func Checksum(id int64, component, layout string, data []byte) int64 {
	table := crc32.MakeTable(crc32.Castagnoli)
	head := fmt.Appendf(nil, "%d\n%s\n%s\n", id, component, layout)
	return int64(crc32.Update(crc32.Checksum(head, table), table, data))
}

// AppendRecord packs some rows of a page.
func AppendRecord(buf []byte, t *state.Table, p *pages.Page, c state.Chunk) []byte {
	buf = binary.LittleEndian.AppendUint32(buf, uint32(c.Page))
	for _, word := range c.Rows {
		buf = binary.LittleEndian.AppendUint64(buf, word)
	}
	return t.Layout.Pack(buf, p, c.Rows)
}

// Replay applies a blob to a draft, and passes the rows that it wrote to wrote.
func Replay(d *state.Draft, t *state.Table, data []byte, wrote func(state.Chunk)) (err error) {
	for len(data) > 0 {
		if len(data) < recordHead {
			return errors.New("a record is cut short")
		}
		index := binary.LittleEndian.Uint32(data)
		if index >= state.MaxSlots/pages.Size {
			return fmt.Errorf("a record is for page %d", index)
		}
		var rows pages.Mask
		for i := range rows {
			rows[i] = binary.LittleEndian.Uint64(data[4+8*i:])
		}
		var p *pages.Page
		keep := rows.And(d.Map(t).Page(int(index)).Present())
		if !keep.Empty() {
			p = d.EditPage(t, int(index))
			wrote(state.Chunk{Page: int(index), Rows: keep})
		}
		data, err = t.Layout.Unpack(data[recordHead:], p, rows, keep)
		if err != nil {
			return err
		}
	}
	return nil
}

// A SlotSet is a set of slots.
type SlotSet struct {
	masks []pages.Mask // by page
	Count int
}

// At returns the slots of one page.
func (s *SlotSet) At(index int) pages.Mask {
	if index < len(s.masks) {
		return s.masks[index]
	}
	return pages.Mask{}
}

// Add adds the slots of a chunk.
func (s *SlotSet) Add(c state.Chunk) {
	if missing := c.Page + 1 - len(s.masks); missing > 0 {
		s.masks = append(s.masks, make([]pages.Mask, missing)...)
	}
	s.Count += c.Rows.Minus(s.masks[c.Page]).Count()
	s.masks[c.Page] = s.masks[c.Page].Or(c.Rows)
}

// Chunks appends those of the slots at which a table has a row.
func (s *SlotSet) Chunks(chunks []state.Chunk, m *pages.Map) []state.Chunk {
	for index := range s.masks {
		if s.masks[index].Empty() {
			continue
		}
		if rows := s.masks[index].And(m.Page(index).Present()); !rows.Empty() {
			chunks = append(chunks, state.Chunk{Page: index, Rows: rows})
		}
	}
	return chunks
}

// Members returns the entities in the set that have a component.
func (s *SlotSet) Members(snapshot *state.Snapshot, t *state.Table) (members []state.Member) {
	for _, c := range s.Chunks(nil, snapshot.Map(t)) {
		members = snapshot.Members(members, c.Page, c.Rows)
	}
	return members
}
