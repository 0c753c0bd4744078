package state

import (
	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
)

// MaxSlots bounds the entities that can be loaded at once, and so what a file can make Open allocate.
const MaxSlots = 1 << slotBits

// Spawn makes an entity with the given handle and the components of a template, which may be "".
func (d *Draft) Spawn(h schema.Handle, template string) (pages.Slot, error) {
	if err := d.checkRange(h); err != nil {
		return 0, err
	}
	return d.Receive(h, template)
}

// checkRange refuses a handle that another zone may give out.
func (d *Draft) checkRange(h schema.Handle) error {
	if limit := d.HandleLimit(); h >= limit && h <= schema.MaxHandle {
		return sentinel.Errorf(ErrValue, "entity %d cannot be spawned: this zone's range of handles ends at %d, and the later ones "+
			"may be other zones'", h, limit-1)
	}
	return nil
}

// Receive is Spawn for an entity whose handle may be from another zone's range.
func (d *Draft) Receive(h schema.Handle, template string) (pages.Slot, error) {
	if err := d.mayReshape(); err != nil {
		return 0, err
	}
	var n int32
	if template != "" {
		var err error
		n, err = d.templateNumber(template)
		if err != nil {
			return 0, err
		}
	}
	if err := d.notUnloaded(h); err != nil {
		return 0, err
	}
	slot := d.slotFor(h)
	if err := d.admit(h, slot, n); err != nil {
		return 0, err
	}
	for _, p := range d.templates.list[n].parts {
		d.put(p.table, slot, p.rows)
	}
	return slot, nil
}

// isNext reports whether a handle is the next to be given out, so that no entity can have it.
func (d *Draft) isNext(h schema.Handle) bool { return h == d.NextHandle && h < d.HandleLimit() }

func (d *Draft) notUnloaded(h schema.Handle) error {
	if d.isNext(h) {
		return nil
	}
	unloaded, err := d.IsUnloaded(h)
	if unloaded {
		return sentinel.Errorf(ErrExists, "entity %d is already alive, and unloaded", h)
	}
	return err
}

// slotFor gives an entity that comes back in the draft that it left its slot again, so the diff shows the net effect.
func (d *Draft) slotFor(h schema.Handle) pages.Slot {
	if !d.isNext(h) {
		if slot, returning := d.Base.Slot(h); returning && !d.Handles.Has(slot) {
			return slot
		}
	}
	return d.FreeSlot()
}

// FreeSlot takes the lowest slot that neither the base nor the draft has used.
func (d *Draft) FreeSlot() pages.Slot {
	slot := d.lowFree
	for d.Handles.Has(slot) || d.Base.Handles.Has(slot) {
		slot = d.Base.Handles.NextGap(d.Handles.NextGap(slot))
	}
	d.lowFree = slot + 1
	return slot
}

// Place puts an entity without components at a slot, which must be free.
func (d *Draft) Place(h schema.Handle, slot pages.Slot, template string) error {
	n, err := d.templateNumber(template)
	if err != nil {
		return err
	}
	return d.admit(h, slot, n)
}

// Reserve makes room for a number of entities in all.
func (d *Draft) Reserve(count int) { d.directory.reserve(d.editor, count) }

func (d *Draft) admit(h schema.Handle, slot pages.Slot, template int32) error {
	if err := checkPlace(h, slot); err != nil {
		return err
	}
	if !d.isNext(h) && d.Alive(h) {
		return sentinel.Errorf(ErrExists, "entity %d is already alive", h)
	}
	d.Reserve(d.Handles.Len + 1)
	d.directory.enter(d.editor, h, slot)
	*pages.As[schema.Handle](d.editor.Put(&d.Handles, slot)) = h
	if template != 0 {
		d.label(slot, template)
	}
	if h < d.HandleLimit() {
		d.NextHandle = max(d.NextHandle, h+1)
	}
	return nil
}

func checkPlace(h schema.Handle, slot pages.Slot) error {
	switch {
	case h < 1 || h > schema.MaxHandle:
		return sentinel.Errorf(ErrValue, "%d cannot be a handle: they run from 1 to %d", h, schema.MaxHandle)
	case slot >= MaxSlots:
		return errFull
	}
	return nil
}

var errFull = sentinel.Errorf(ErrValue, "a world holds at most %d entities at once", MaxSlots)

// SpawnMany is Spawn for the next n handles, and returns the first. It works a page at a time.
func (d *Draft) SpawnMany(n int, template string) (schema.Handle, error) {
	if err := d.mayReshape(); err != nil {
		return 0, err
	}
	number, err := d.templateNumber(template)
	if err != nil {
		return 0, err
	}
	if n > MaxSlots-d.Handles.Len {
		return 0, errFull
	}
	first := d.NextHandle
	if err := d.checkRange(first + schema.Handle(n) - 1); err != nil {
		return 0, err
	}
	d.Reserve(d.Handles.Len + n)
	for n > 0 {
		chunk := d.freeSlots(n)
		count := chunk.Rows.Count()
		if err := checkPlace(d.NextHandle+schema.Handle(count-1), pages.SlotAt(chunk.Page, 0)); err != nil {
			return 0, err
		}
		d.admitAll(chunk)
		d.dress(chunk, number)
		n -= count
	}
	return first, nil
}

// freeSlots is FreeSlot for as many as one page has, up to n.
func (d *Draft) freeSlots(n int) Chunk {
	first := d.FreeSlot()
	used := d.Base.Handles.Page(first.Page()).Present().Or(d.Handles.Page(first.Page()).Present())
	chunk := Chunk{Page: first.Page()}
	for i := int(uint8(first)); i < pages.Size && n > 0; i++ {
		if !used.Has(uint8(i)) {
			chunk.Rows.Add(uint8(i))
			d.lowFree = pages.SlotAt(chunk.Page, uint8(i)) + 1
			n--
		}
	}
	return chunk
}

func (d *Draft) admitAll(c Chunk) {
	handles := pages.Array[schema.Handle](d.editor.PutAll(&d.Handles, c.Page, &c.Rows))
	for i := range c.Rows.All() {
		handles[i] = d.NextHandle
		d.directory.enter(d.editor, d.NextHandle, pages.SlotAt(c.Page, i))
		d.NextHandle++
	}
}

// dress gives new entities a template's name and components.
func (d *Draft) dress(c Chunk, template int32) {
	if template == 0 {
		return
	}
	labels := pages.Array[int32](d.editor.PutAll(&d.labels, c.Page, &c.Rows))
	for i := range c.Rows.All() {
		labels[i] = template
	}
	for _, part := range d.templates.list[template].parts {
		if part.rows.Len == 0 {
			continue
		}
		p := d.editor.PutAll(d.Map(part.table), c.Page, &c.Rows)
		for i := range c.Rows.All() {
			part.table.stored.Assign(part.table.stored.Row(p, i), part.rows)
		}
		d.noteMoves(part.table, c.Page, &c.Rows)
	}
	d.relocate()
}
