package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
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

// Digest is WholeDigest of the loaded entities alone.
func (s *Snapshot) Digest() string {
	d := newDigester(s)
	d.addLoaded(schema.MaxHandle)
	return d.sum()
}

// WholeDigest hashes the entities, their templates' names and their saved components. It depends on no slot, nor on
// what is loaded, nor on the order in which fields or enum values were declared. Any change to what is hashed needs a
// new prefix.
func (s *Snapshot) WholeDigest() (string, error) {
	d := newDigester(s)
	err := s.EachRecord(func(r *Record) error {
		d.addLoaded(r.Handle)
		d.addEntity(r.Handle, r.Template, r.Rows)
		return nil
	})
	if err != nil {
		return "", err
	}
	d.addLoaded(schema.MaxHandle)
	return d.sum(), nil
}

type digester struct {
	snapshot *Snapshot
	loaded   []Member    // those that are still to come
	columns  [][]*Column // by table, in the order of their names
	hash     hash.Hash
	buf      []byte
}

func newDigester(s *Snapshot) *digester {
	d := &digester{snapshot: s, loaded: s.Sorted(&s.Handles), hash: sha256.New()}
	for _, t := range s.Catalog.Tables {
		d.columns = append(d.columns, slices.SortedFunc(slices.Values(t.Columns), func(a, b *Column) int { return cmp.Compare(a.Name, b.Name) }))
	}
	return d
}

// addLoaded adds the loaded entities up to a handle.
func (d *digester) addLoaded(upTo schema.Handle) {
	for ; len(d.loaded) > 0 && d.loaded[0].Handle <= upTo; d.loaded = d.loaded[1:] {
		m := d.loaded[0]
		d.addEntity(m.Handle, d.snapshot.Template(m.Slot), func(t *Table) pages.Rows { return d.snapshot.Rows(t, m.Slot) })
	}
}

func (d *digester) addEntity(h schema.Handle, template string, rowsOf func(*Table) pages.Rows) {
	d.number(uint64(h))
	d.text(template)
	for _, t := range d.snapshot.Catalog.saved {
		rows := rowsOf(t)
		for i := range rows.Len {
			d.addRow(t, rows.At(i))
		}
	}
	d.text("")
	d.hash.Write(d.buf)
	d.buf = d.buf[:0]
}

func (d *digester) addRow(t *Table, row pages.Row) {
	d.text(t.Name)
	for _, c := range d.columns[t.ID] {
		d.text(c.Name)
		switch v := c.Comparable(row.Cell(c.Field)); c.Codec.Class {
		case cell.Text, cell.Blob:
			d.text(v.Text)
		case cell.Enum, cell.List:
			d.text(c.Codec.Format(v))
		default:
			d.number(v.Bits)
		}
	}
	d.text("")
}

func (d *digester) number(n uint64) { d.buf = binary.LittleEndian.AppendUint64(d.buf, n) }
func (d *digester) text(t string)   { d.buf = append(binary.AppendUvarint(d.buf, uint64(len(t))), t...) }
func (d *digester) sum() string     { return fmt.Sprintf("v1-%x", d.hash.Sum(nil)[:16]) }
