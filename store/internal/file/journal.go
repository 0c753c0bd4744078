package file

import (
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A blob of the journal is a series of records, each for some rows of one page: the page's index (4 bytes), the mask of
// the rows (32 bytes), and their packed values. A record is for whichever entities have those slots in the same version
// of the file, and rows that the table lacks are passed over.
const recordHead = 4 + pages.Size/8

// layoutOf describes the packed rows of a table, so that a blob is never read with other columns than it was written with.
func layoutOf(t *state.Table) string {
	parts := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		if parts[i] = c.Name + ":" + c.Codec.Memory.String(); len(c.Codec.Values) > 0 {
			parts[i] += fmt.Sprintf("/%08x", crc32.ChecksumIEEE([]byte(strings.Join(c.Codec.Values, "\n"))))
		}
	}
	return strings.Join(parts, " ")
}

func checksum(id int64, component, layout string, data []byte) int64 {
	table := crc32.MakeTable(crc32.Castagnoli)
	head := fmt.Appendf(nil, "%d\n%s\n%s\n", id, component, layout)
	return int64(crc32.Update(crc32.Checksum(head, table), table, data))
}

func appendRecord(buf []byte, t *state.Table, p *pages.Page, c state.Chunk) []byte {
	buf = binary.LittleEndian.AppendUint32(buf, uint32(c.Page))
	for _, word := range c.Rows {
		buf = binary.LittleEndian.AppendUint64(buf, word)
	}
	return t.Layout.Pack(buf, p, c.Rows)
}

// replay applies a blob to a draft, and passes the rows that it wrote to wrote.
func replay(d *state.Draft, t *state.Table, data []byte, wrote func(state.Chunk)) (err error) {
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
		if data, err = t.Layout.Unpack(data[recordHead:], p, rows, keep); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) replayJournal() error {
	if err := journalShape.check(l.conn); err != nil {
		return err
	}
	var count int64
	stale := map[*state.Table]*slotSet{}
	err := l.budget.scan(l.conn, "ecs_journal", "SELECT id, component, layout, checksum, data FROM ecs_journal ORDER BY id", func(row []driver.Value) error {
		count++
		if err := l.replayRow(row, stale); err != nil {
			return l.broken("row %v of its hot journal: %w", row[0], err)
		}
		return nil
	})
	if err == nil && count != l.journalRows {
		return l.broken("its hot journal has %d rows, and should have %d", count, l.journalRows)
	}
	for t, set := range stale {
		l.rewrite[t] = set.members(&l.draft.Snapshot, t)
	}
	return err
}

func (l *loader) replayRow(row []driver.Value, stale map[*state.Table]*slotSet) error {
	id, _ := row[0].(int64)
	component, _ := row[1].(string)
	layout, _ := row[2].(string)
	data, _ := row[4].([]byte)
	if row[3] != checksum(id, component, layout, data) {
		return errors.New("the checksum does not match")
	}
	t, err := l.draft.Catalog.Table(component)
	if err != nil {
		return err
	} else if t.Storage != schema.Hot || layout != layoutOf(t) {
		return fmt.Errorf("it holds %s as %.200q, which is not how that is declared", t.Name, layout)
	}
	if stale[t] == nil {
		stale[t] = &slotSet{}
	}
	return replay(l.draft, t, data, stale[t].add)
}

// A slotSet is a set of slots.
type slotSet struct {
	masks []pages.Mask // by page
	count int
}

func (s *slotSet) at(index int) pages.Mask {
	if index < len(s.masks) {
		return s.masks[index]
	}
	return pages.Mask{}
}

func (s *slotSet) add(c state.Chunk) {
	if missing := c.Page + 1 - len(s.masks); missing > 0 {
		s.masks = append(s.masks, make([]pages.Mask, missing)...)
	}
	s.count += c.Rows.Minus(s.masks[c.Page]).Count()
	s.masks[c.Page] = s.masks[c.Page].Or(c.Rows)
}

// chunks appends those of the slots at which a table has a row.
func (s *slotSet) chunks(chunks []state.Chunk, m *pages.Map) []state.Chunk {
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

func (s *slotSet) members(snapshot *state.Snapshot, t *state.Table) (members []state.Member) {
	for _, c := range s.chunks(nil, snapshot.Map(t)) {
		members = snapshot.Members(members, c.Page, c.Rows)
	}
	return members
}
