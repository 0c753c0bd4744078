package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

const newCommand = "`ecsql migrate new DIR NAME` (migrations.New in Go)"

// An Upgrade is what must be done to a save before a game can use it. It has three stages, any of which may be empty:
// the changes that bring a save from before the baseline to it, the pending migrations, and the changes that need no
// migration, which are all those of mods and of a game without any.
type Upgrade struct {
	// Changes are made without a migration. Run adds those that only show once the migrations have run.
	Changes []string
	Pending History

	had             History
	saved, declared *schema.Schema
	game            *schema.Schema // the declared without its mods
	adoption, last  *direct        // the first stage and the last, where they are known

	db       session
	newRules bool // rows that no statement wrote may be under stricter rules
}

// A direct change is one that needs no migration.
type direct struct {
	plan *schemadiff.Plan
	to   *schema.Schema
}

// Plan works out the upgrade of a save with the given declarations and records, or refuses it. A nil saved is a
// database that has no components yet. A nil declared is whatever the migrations lead to.
func (h History) Plan(saved *schema.Schema, applied []Record, declared *schema.Schema) (*Upgrade, error) {
	pending, err := h.pending(applied)
	if err != nil {
		return nil, err
	}
	u := &Upgrade{Pending: pending, had: h[:len(applied)], saved: saved, declared: cmp.Or(declared, pending.Declarations(), saved)}
	u.game, err = schemadiff.WithoutMods(u.declared)
	switch {
	case err != nil:
		return nil, err
	case len(h) == 0:
		u.last, err = u.planDirect(saved, u.declared, "only a migration can make these changes",
			"Put the declarations back as the save has them and write a baseline with "+newCommand+"; then change them and run it again.")
	case saved != nil && len(applied) == 0:
		u.adoption, err = u.planDirect(saved, h[0].declares, "it is from before the first migration, "+h[0].Name+", which differs from it in more than additions",
			"The baseline must be written from the declarations that such saves have.")
	case len(pending) == 0:
		err = u.match(saved)
		if err == nil {
			u.last, err = u.planMods(saved)
		}
	}
	return u, err
}

func (u *Upgrade) planDirect(from, to *schema.Schema, cause, advice string) (d *direct, err error) {
	var losses map[string][]string
	if from != nil {
		to, err = door.Open(to).AdoptSave(from)
		if err != nil {
			return nil, err
		}
		losses = schemadiff.Losses(from.Templates(), to)
	}
	d = &direct{schemadiff.Compare(from, to, nil), to}
	differences := d.plan.Differences()
	if refused := differences.From(schemadiff.Planned); len(refused) > 0 {
		if differences.OfMods(schemadiff.Planned) {
			cause, advice = modCause, modAdvice
		}
		return nil, fmt.Errorf("%w: %s:%s\n%s", ErrMismatch, cause, schemadiff.Lines(refused), advice)
	}
	u.Changes = append(u.Changes, differences.From(schemadiff.Additive)...)
	u.noteLosses(losses)
	return d, nil
}

const (
	modCause  = "a mod has no migrations, so it can only add to what the save has had of it"
	modAdvice = "Play with the version of the mod that the save has had, or without the mod."
)

// planMods plans the last stage for tables that are up to date with the game.
func (u *Upgrade) planMods(from *schema.Schema) (*direct, error) {
	return u.planDirect(from, u.declared, modCause, modAdvice)
}

// noteLosses tells what the save's templates lose, but for those that the game's own replace.
func (u *Upgrade) noteLosses(byTemplate map[string][]string) {
	if len(byTemplate) == 0 || u.declared == nil {
		return
	}
	for _, t := range u.declared.Templates() {
		delete(byTemplate, t.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(byTemplate)) {
		u.Changes = append(u.Changes, byTemplate[name]...)
	}
}

// match fails unless the game's own part of reached is what it declares.
func (u *Upgrade) match(reached *schema.Schema) error {
	reached, err := schemadiff.WithoutMods(reached)
	if err != nil {
		return err
	}
	if left := schemadiff.Compare(reached, u.game, nil).Differences().From(schemadiff.Additive); len(left) > 0 {
		return fmt.Errorf("%w: no migration makes these changes:%s\nWrite one with %s", ErrMismatch, schemadiff.Lines(left), newCommand)
	}
	return nil
}

// Needed reports whether there is anything to do to the tables.
func (u *Upgrade) Needed() bool { return len(u.Changes) > 0 || len(u.Pending) > 0 }

// Wrote reports, after Run, whether the rows of a table must be checked again. Creating a table or adding a field
// writes none.
func (u *Upgrade) Wrote(table string) bool { return u.newRules || u.db.wrote(table) }

// Run upgrades db, which must be a copy with exact tables that can be thrown away if it fails. It returns the
// declarations for the result, with the save's own templates carried along. Checking the rules is left to the caller.
func (u *Upgrade) Run(db *sqlite.Conn, progress Progress) (*schema.Schema, error) {
	parts := 1 + len(u.Pending)
	err := u.db.watch(db, func() error {
		if len(u.Pending) > 0 {
			recorded, err := u.migrate(progress)
			if err != nil {
				return fmt.Errorf("%w: %w", ErrFailed, err)
			}
			if err := u.planLast(recorded); err != nil {
				return err
			}
		}
		if err := u.db.makeChanges(u.last.plan, progress.Part(parts-1, parts)); err != nil {
			return fmt.Errorf("%w: %w", ErrFailed, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	u.newRules = len(schemadiff.Compare(u.saved, u.last.to, nil).Differences().From(schemadiff.Planned)) > 0
	return u.last.to, nil
}

// planLast makes sure that the migrations have led to the game's declarations, and plans what its mods need.
func (u *Upgrade) planLast(recorded *schema.Schema) error {
	own, err := schemadiff.WithoutMods(recorded)
	if err != nil {
		return err
	}
	reached, err := schemadiff.Reconcile(u.db.Conn, own, u.game)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrMismatch, err)
	}
	if err := u.match(reached); err != nil {
		return err
	}
	from, losses, err := schemadiff.Compare(recorded, u.game, nil).Carry()
	if err != nil {
		return err
	}
	u.noteLosses(losses)
	u.last, err = u.planMods(from)
	if err == nil {
		u.last.plan = u.last.plan.AfterMigrations()
	}
	return err
}

// migrate runs the first two stages. It returns the last declarations that were recorded on the way, with the save's
// templates and mods.
func (u *Upgrade) migrate(progress Progress) (*schema.Schema, error) {
	now := u.saved
	if u.adoption != nil {
		if err := u.db.makeChanges(u.adoption.plan, nil); err != nil {
			return nil, err
		}
		now = u.adoption.to
	}
	steps := func() (err error) {
		for i := range u.Pending {
			now, err = u.step(i, now, progress.Part(i, 1+len(u.Pending)))
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := keepingKeys(&u.db, u.Pending, now, func() error { return sparingModValues(&u.db, now, steps) })
	return now, err
}

// step applies the pending migration i to a save with the declarations before, and returns those after.
func (u *Upgrade) step(i int, before *schema.Schema, progress Progress) (*schema.Schema, error) {
	s := u.Pending[i]
	apply := s.apply
	adopts := i == 0 && u.adoption != nil
	if adopts {
		apply = s.adopt
	}
	if err := checkModNames(before, s); err != nil {
		return nil, err
	}
	if before != nil && (adopts || s.up != nil || s.movesRows()) {
		if err := u.orderColumns(before); err != nil {
			return nil, err
		}
	}
	if err := keepingHandles(u.db.Conn, func() error { return apply(&u.db, progress) }); err != nil {
		return nil, err
	}
	if before == nil {
		return s.declares, nil
	}
	after, err := u.follow(i, before)
	if err != nil {
		return nil, err
	}
	return after, despawnInMods(&u.db, after)
}

func (u *Upgrade) orderColumns(s *schema.Schema) error {
	statements, err := schemadiff.OrderColumns(u.db.Conn, s)
	if err != nil {
		return err
	}
	return u.db.runAll(statements, nil)
}

// follow does for a save's own templates and mods what the pending migration i did for the game. They follow one step
// at a time, so that they end the same whether or not a save skipped some versions of its game.
func (u *Upgrade) follow(i int, before *schema.Schema) (*schema.Schema, error) {
	s := u.Pending[i]
	if s.declares == nil {
		return before, nil
	}
	plan := schemadiff.Compare(before, s.declares, s.renames)
	plan.RenameTemplates(s.templates)
	after, losses, err := plan.Carry()
	if err != nil {
		return nil, err
	}
	u.noteLosses(losses)
	var renames []string
	for _, c := range after.Components() {
		if c.Mod != "" {
			renames = append(renames, schemadiff.RenameTemplatesIn(c, s.templates)...)
		}
	}
	err = u.db.runAll(renames, nil)
	if recorded := slices.Concat(u.had, u.Pending[:i]).Declarations(); err == nil && recorded != nil {
		err = schemadiff.Compare(before, after, s.renames).FillUnrecorded(u.db.Conn, recorded)
	}
	return after, err
}

// adopt runs the baseline on a save that has its tables already. The rows wait aside meanwhile, so that the save gets
// whatever a person has added to the baseline just as a new world does.
func (s Step) adopt(db *session, progress Progress) error {
	var away, back string
	for _, c := range slices.DeleteFunc(s.declares.Components(), func(c schema.Component) bool { return c.Storage == schema.Transient }) {
		table, waiting := sqltext.Quote(c.Name), sqltext.Quote(c.Name+":adopted")
		away += fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM %s; DROP TABLE %[2]s;", waiting, table)
		back += fmt.Sprintf("INSERT INTO %s SELECT * FROM %s; DROP TABLE %[2]s;", table, waiting)
	}
	if _, err := db.Exec(away + "SELECT 1"); err != nil {
		return err
	}
	if err := s.apply(db, progress); err != nil {
		return err
	}
	_, err := db.Exec(back + "SELECT 1")
	return err
}

// Replay applies all the migrations to a database that has no components yet, and returns the declarations that its
// tables then stand for, or nil if there are no migrations.
func (h History) Replay(db *sqlite.Conn, declared *schema.Schema) (*schema.Schema, error) {
	if len(h) == 0 {
		return nil, nil
	}
	u := &Upgrade{Pending: h}
	err := u.db.watch(db, func() error {
		_, err := u.migrate(nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	return schemadiff.Reconcile(db, h.Declarations(), declared)
}
