package loader

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// Populate fills a new world, and fits [store.Options.Init]. It sets the counters that ecsql.yaml gives, spawns the
// objects, and then runs setup/*.sql. A statement that fails comes back as a [Fault] with its place. So does a world
// whose migrations are not those that the ecsql.yaml of an export lists.
func (g *Game) Populate(tx *store.Tx) error {
	if err := g.settings.checkMigrations(tx.World().Migrations()); err != nil {
		return err
	}
	if g.Seed != nil || g.settings.tick != 0 || g.settings.nextHandle != 0 {
		counters := tx.Counters()
		counters.Tick = g.settings.tick
		counters.NextHandle = max(counters.NextHandle, g.settings.nextHandle)
		if g.Seed != nil {
			counters.Seed = *g.Seed
		}
		tx.SetCounters(counters)
	}
	handles := g.objects.number(tx.Counters().NextHandle, false)
	if err := g.objects.spawn(tx, handles, nil, g.Progress); err != nil {
		return err
	}
	for _, script := range g.setup {
		if _, err := tx.Exec(script.Text); err != nil {
			return script.fault(err)
		}
	}
	return tx.Err()
}

// fault places an error of the script's SQL in its file.
func (s Script) fault(err error) Fault {
	if inSQL, ok := errors.AsType[*store.SQLError](err); ok {
		return Fault{Path: s.Path, Line: inSQL.Line, Column: inSQL.Column, Message: inSQL.Err.Error(), Err: err}
	}
	return Fault{Path: s.Path, Message: err.Error(), Err: err}
}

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

// A rewriter returns the handle that a ref gets in the world, given where its object is and the handle that it states.
// Nil changes none.
type rewriter func(at spot, to schema.Handle) schema.Handle

// spawn makes an entity of each object.
func (s *objectSet) spawn(tx *store.Tx, handles []schema.Handle, rewrite rewriter, progress Progress) error {
	if err := tx.Err(); err != nil {
		return err
	}
	const step = "spawning objects"
	for i, o := range s.objects {
		if i%1024 == 0 {
			progress.report(step, int64(i), int64(len(handles)))
		}
		tx.SpawnAt(handles[i], o.recipe.name)
		s.apply(tx.Entity(handles[i]), o, rewrite)
		if err := tx.Err(); err != nil {
			return s.fault(o, err)
		}
	}
	progress.report(step, int64(len(handles)), int64(len(handles)))
	return nil
}

// apply turns a new entity of the object's template into the object.
func (s *objectSet) apply(e store.Entity, o object, rewrite rewriter) {
	if o.recipe.name == "" { // A bare entity has no position, but an object does.
		e.Set("position", nil)
	}
	for steps := o.steps; len(steps) > 0; {
		k := s.kinds[steps[0].kind]
		drop := steps[0].field == dropPart
		var rows []schema.Values
		rows, steps = k.rowsOf(steps[1:], o.at, rewrite)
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
}

// rowsOf returns the values of the steps up to the next part, and the steps from there on.
func (k *kind) rowsOf(steps []step, at spot, rewrite rewriter) (rows []schema.Values, rest []step) {
	for ; len(steps) > 0 && int(steps[0].kind) == k.index; steps = steps[1:] {
		field, value := steps[0].field, steps[0].value
		if field == startRow || len(rows) == 0 {
			rows = append(rows, schema.Values{})
		}
		if to, ok := value.(schema.Handle); ok && rewrite != nil {
			value = rewrite(at, to)
		}
		if field != startRow {
			rows[len(rows)-1][k.Fields[field].Name] = value
		}
	}
	return rows, steps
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
