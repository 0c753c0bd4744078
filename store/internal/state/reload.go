package state

// NoteResidences makes the difference between a sealed draft that was loaded from a file, and the version that was
// loaded from it before, show which entities another process has unloaded and loaded meanwhile. The file no longer has
// the records of those that it loaded, so they get their present values, and a handle that was not new counts as one.
func (d *Draft) NoteResidences(before *Snapshot) {
	if !d.HasUnloaded() {
		return
	}
	u := &d.unloaded
	for _, m := range before.Sorted(&before.Handles) {
		if !d.Alive(m.Handle) {
			u.touched = append(u.touched, priorRecord{m.Handle, nil})
		}
	}
	for _, m := range d.Sorted(&d.Handles) {
		if before.HasUnloaded() && !d.SpawnedSince(before.NextHandle, m.Handle) && !before.Alive(m.Handle) {
			u.touched = append(u.touched, priorRecord{m.Handle, d.RecordOf(m.Slot, true)})
		}
	}
	d.logUnloaded()
}
