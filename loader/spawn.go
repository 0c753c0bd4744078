package loader

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// number returns the handle that each object will have. New ones start at next, or above the highest that is kept.
func (s *objectSet) number(next schema.Handle, renumber bool) []schema.Handle {
	handles := make([]schema.Handle, len(s.objects))
	for i := 0; i < len(handles) && !renumber; i++ {
		handles[i] = s.objects[i].handle
		next = max(next, handles[i]+1)
	}
	for i := range handles {
		if handles[i] == 0 {
			handles[i] = next
			next++
		}
	}
	return handles
}

// A spawner makes entities of objects.
type spawner struct {
	*objectSet
	handles []schema.Handle // of each object
	// rewrite, if set, returns the handle that a ref gets, given where its object is and the handle that it states.
	rewrite func(at spot, to schema.Handle) schema.Handle
	// spawned, if set, is shown each new entity.
	spawned func(store.Entity) error
}

func (s spawner) spawnAll(tx *store.Tx, progress Progress) error {
	if err := tx.Err(); err != nil {
		return err
	}
	const step = "spawning objects"
	for i, o := range s.objects {
		if i%1024 == 0 {
			progress.report(step, int64(i), int64(len(s.objects)))
		}
		s.spawn(tx, s.handles[i], o)
		if err := tx.Err(); err != nil {
			return s.fault(o, err)
		}
	}
	progress.report(step, int64(len(s.objects)), int64(len(s.objects)))
	return nil
}

// spawnUnloaded spawns objects of the stream, which leave memory at once.
func (s spawner) spawnUnloaded(tx *store.Tx, objects []object) error {
	for _, o := range objects {
		s.spawn(tx, o.handle, o)
		door.Open(tx).SetResidence(o.handle, o.residence)
		if err := tx.Err(); err != nil {
			return s.fault(o, err)
		}
	}
	return nil
}

// settle spawns the objects' children, and unloads the objects that say so. It comes after all the objects, so that no
// child takes a handle that one of them states.
func (s spawner) settle(tx *store.Tx) (children []schema.Handle, err error) {
	if err := tx.Err(); err != nil {
		return nil, err
	}
	first := tx.Counters().NextHandle
	for i, o := range s.objects {
		if (o.children || o.residence != residence.Loaded) && tx.Loaded(s.handles[i]) {
			settleOne(tx, s.handles[i], o)
		}
		if err := tx.Err(); err != nil {
			return nil, s.fault(o, err)
		}
	}
	for h := first; h < tx.Counters().NextHandle; h++ {
		children = append(children, h)
	}
	return children, nil
}

func settleOne(tx *store.Tx, h schema.Handle, o object) {
	if !o.children {
		door.Open(tx).SetResidence(h, o.residence)
		return
	}
	door.Open(tx).SpawnChildren(h)
	if o.residence != residence.Loaded {
		tx.Unload(h)
	}
}

// spawn makes an entity of the object's template, and turns it into the object.
func (s spawner) spawn(tx *store.Tx, h schema.Handle, o object) {
	tx.SpawnAt(h, o.recipe.name)
	e := tx.Entity(h)
	if o.recipe.name == "" { // A bare entity has no position, but an object does.
		e.Set("position", nil)
	}
	for steps := o.steps; len(steps) > 0; {
		k := s.kinds[steps[0].kind]
		drop := steps[0].field == dropPart
		var rows []schema.Values
		rows, steps = s.rowsOf(k, steps[1:], o.at)
		switch {
		case drop:
			e.Remove(k.Name)
		case len(rows) == 0 && len(o.recipe.rows[k.index]) > 0: // A name alone keeps what the template gives.
		case len(rows) == 0:
			e.SetList(k.Name, []schema.Values{nil})
		case k.Multiple:
			e.SetList(k.Name, rows)
		default:
			e.Set(k.Name, rows[0])
		}
	}
	if s.spawned != nil {
		tx.Fail(s.spawned(e))
	}
}

// rowsOf returns the values of the steps up to the next part, and the steps from there on.
func (s spawner) rowsOf(k *kind, steps []step, at spot) (rows []schema.Values, rest []step) {
	for ; len(steps) > 0 && int(steps[0].kind) == k.index; steps = steps[1:] {
		field := steps[0].field
		if field == startRow || len(rows) == 0 {
			rows = append(rows, schema.Values{})
		}
		if field != startRow {
			rows[len(rows)-1][k.Fields[field].Name] = s.resolve(steps[0].value, at)
		}
	}
	return rows, steps
}

// resolve returns a ref as the handle that it has in the world, and any other value as it is.
func (s spawner) resolve(value any, at spot) any {
	switch to := value.(type) {
	case objectName:
		return s.handles[s.names[to].object]
	case schema.Handle:
		if s.rewrite != nil {
			return s.rewrite(at, to)
		}
	}
	return value
}

// fault places an error of the world at the object that caused it.
func (s *objectSet) fault(o object, err error) Fault {
	return faultAt(s.place(o.at), err, "%v", err)
}

// blame places a broken rule at the object that became the entity, if one did.
func (s *objectSet) blame(err error, handles []schema.Handle) error {
	if rule, ok := errors.AsType[*store.RuleError](err); ok && !errors.As(err, new(Fault)) {
		if i := slices.Index(handles, rule.Handle); i >= 0 {
			return s.fault(s.objects[i], err)
		}
	}
	return err
}

// blameAmong is blame for objects that state their handles.
func (s *objectSet) blameAmong(err error, objects []object) error {
	handles := make([]schema.Handle, len(objects))
	for i, o := range objects {
		handles[i] = o.handle
	}
	return (&objectSet{files: s.files, objects: objects}).blame(err, handles)
}
