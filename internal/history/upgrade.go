package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/change"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

const newCommand = "`ecsql migrate new DIR NAME` (migrations.New in Go)"

// An Upgrade is what must be done to a save before a game can use it.
type Upgrade struct {
	Changes []string // made without a migration
	Pending History

	saved, declared *schema.Schema
	direct          *change.Plan // makes the Changes, or is nil
	adopts          bool         // the save is from before the first migration
}

// Plan works out the upgrade of a save with the given declarations and records, or refuses it. A nil saved is a
// database that has no components yet. A nil declared is whatever the migrations lead to.
func (h History) Plan(saved *schema.Schema, applied []Record, declared *schema.Schema) (*Upgrade, error) {
	pending, err := h.pending(applied)
	if err != nil {
		return nil, err
	}
	u := &Upgrade{Pending: pending, saved: saved, declared: cmp.Or(declared, pending.declarations(), saved)}
	switch {
	case len(h) == 0:
		return u, u.planDirect(u.declared, "only a migration can make these changes",
			"Put the declarations back as the save has them and write a baseline with "+newCommand+"; then change them and run it again.")
	case saved != nil && len(applied) == 0:
		u.adopts = true
		return u, u.planDirect(h[0].declares, "it is from before the first migration, "+h[0].Name+", which differs from it in more than additions",
			"The baseline must be written from the declarations that such saves have.")
	case len(pending) == 0:
		return u, u.match(saved)
	}
	return u, nil
}

func (u *Upgrade) planDirect(to *schema.Schema, cause, advice string) error {
	u.direct = change.Compare(u.saved, to, nil)
	differences := u.direct.Differences()
	if refused := differences.From(change.Planned); len(refused) > 0 {
		return fmt.Errorf("%w: %s:%s\n%s", ErrMismatch, cause, change.Lines(refused), advice)
	}
	u.Changes = differences.From(change.Additive)
	return nil
}

func (u *Upgrade) match(reached *schema.Schema) error {
	if left := change.Compare(reached, u.declared, nil).Differences().From(change.Additive); len(left) > 0 {
		return fmt.Errorf("%w: no migration makes these changes:%s\nWrite one with %s.", ErrMismatch, change.Lines(left), newCommand) //nolint:staticcheck // Several sentences.
	}
	return nil
}

// Needed reports whether there is anything to do to the tables.
func (u *Upgrade) Needed() bool { return len(u.Changes) > 0 || len(u.Pending) > 0 }

// Run upgrades db, which must be a copy with exact tables that can be thrown away if it fails. It returns the
// declarations for the result, with the save's own templates carried along. Checking the rules is left to the caller.
func (u *Upgrade) Run(db *sqlite.Conn, progress Progress) (*schema.Schema, error) {
	if err := u.alter(db, progress); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	if len(u.Pending) > 0 {
		reached, err := change.Reconcile(db, cmp.Or(u.Pending.declarations(), u.saved), u.declared)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMismatch, err)
		} else if err := u.match(reached); err != nil {
			return nil, err
		}
	}
	if u.saved == nil {
		return u.declared, nil
	}
	templates := u.saved.Templates()
	for _, step := range u.Pending {
		templates = change.Carry(templates, step.renames)
	}
	return u.declared.Adopt(templates...)
}

func (u *Upgrade) alter(db *sqlite.Conn, progress Progress) error {
	parts := 1 + len(u.Pending)
	if u.saved == nil && len(u.Pending) == 0 || len(u.Changes) > 0 {
		if err := u.makeDirect(db, progress.Part(0, parts)); err != nil {
			return err
		}
	}
	for i, step := range u.Pending {
		progress := progress.Part(1+i, parts)
		run := func() error { return step.apply(db, progress) }
		if i == 0 && u.adopts {
			run = func() error { return step.adopt(db, progress) }
		}
		if err := keepingHandles(db, func() error { return keepingKeys(db, step.Name, run) }); err != nil {
			return err
		}
	}
	return nil
}

func (u *Upgrade) makeDirect(db *sqlite.Conn, progress Progress) error {
	objects, err := change.Objects(db, cmp.Or(u.saved, u.declared))
	if err != nil {
		return err
	}
	var statements []string
	for _, section := range u.direct.Script(objects) {
		statements = append(statements, section.Statements...)
	}
	for i, statement := range statements {
		progress.Report(i, len(statements))
		if _, err := db.Exec(statement); err != nil {
			return plain(err)
		}
	}
	return nil
}

// adopt runs the baseline on a save that has its tables already. The rows wait aside meanwhile, so that the save gets
// whatever a person has added to the baseline just as a new world does.
func (s Step) adopt(db *sqlite.Conn, progress Progress) error {
	var away, back string
	for _, c := range slices.DeleteFunc(s.declares.Components(), func(c schema.Component) bool { return c.Storage == schema.Transient }) {
		table, waiting := sqltext.Quote(c.Name), sqltext.Quote(c.Name+":adopted")
		away += fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM %s; DROP TABLE %[2]s;", waiting, table)
		back += fmt.Sprintf("INSERT INTO %s SELECT * FROM %s; DROP TABLE %[2]s;", table, waiting)
	}
	if _, err := db.Exec(away + "SELECT 1"); err != nil {
		return err
	} else if err := s.apply(db, progress); err != nil {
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
	if err := (&Upgrade{Pending: h}).alter(db, nil); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	return change.Reconcile(db, h.declarations(), declared)
}
