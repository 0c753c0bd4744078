package migrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

const newCommand = "`ecsql migrate new DIR NAME` (migrations.New in Go)"

// An Upgrade is what must be done to a save before a game can use it.
type Upgrade struct {
	Changes []string // made without a migration
	Pending History

	had             History
	saved, declared *schema.Schema
	direct          *schemadiff.Plan // makes the Changes; nil for a save that has had a migration
	directTo        *schema.Schema
}

// Plan works out the upgrade of a save with the given declarations and records, or refuses it. A nil saved is a
// database that has no components yet. A nil declared is whatever the migrations lead to.
func (h History) Plan(saved *schema.Schema, applied []Record, declared *schema.Schema) (*Upgrade, error) {
	pending, err := h.pending(applied)
	if err != nil {
		return nil, err
	}
	u := &Upgrade{Pending: pending, had: h[:len(applied)], saved: saved, declared: cmp.Or(declared, pending.Declarations(), saved)}
	switch {
	case len(h) == 0:
		return u, u.planDirect(u.declared, "only a migration can make these changes",
			"Put the declarations back as the save has them and write a baseline with "+newCommand+"; then change them and run it again.")
	case saved != nil && len(applied) == 0:
		return u, u.planDirect(h[0].declares, "it is from before the first migration, "+h[0].Name+", which differs from it in more than additions",
			"The baseline must be written from the declarations that such saves have.")
	case len(pending) == 0:
		return u, u.match(saved)
	}
	return u, nil
}

func (u *Upgrade) planDirect(to *schema.Schema, cause, advice string) (err error) {
	if u.saved != nil {
		if to, err = to.Adopt(u.saved.Templates()...); err != nil {
			return err
		}
	}
	u.direct, u.directTo = schemadiff.Compare(u.saved, to, nil), to
	differences := u.direct.Differences()
	if refused := differences.From(schemadiff.Planned); len(refused) > 0 {
		return fmt.Errorf("%w: %s:%s\n%s", ErrMismatch, cause, schemadiff.Lines(refused), advice)
	}
	u.Changes = differences.From(schemadiff.Additive)
	return nil
}

func (u *Upgrade) match(reached *schema.Schema) error {
	if left := schemadiff.Compare(reached, u.declared, nil).Differences().From(schemadiff.Additive); len(left) > 0 {
		return fmt.Errorf("%w: no migration makes these changes:%s\nWrite one with %s.", ErrMismatch, schemadiff.Lines(left), newCommand) //nolint:staticcheck // Several sentences.
	}
	return nil
}

// Needed reports whether there is anything to do to the tables.
func (u *Upgrade) Needed() bool { return len(u.Changes) > 0 || len(u.Pending) > 0 }

// Run upgrades db, which must be a copy with exact tables that can be thrown away if it fails. It returns the
// declarations for the result, with the save's own templates carried along. Checking the rules is left to the caller.
func (u *Upgrade) Run(db *sqlite.Conn, progress Progress) (*schema.Schema, error) {
	recorded, err := u.alter(db, progress)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	if len(u.Pending) > 0 {
		reached, err := schemadiff.Reconcile(db, recorded, u.declared)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMismatch, err)
		} else if err := u.match(reached); err != nil {
			return nil, err
		}
	}
	return u.declared.Adopt(recorded.Templates()...)
}

// alter changes the tables, and returns the last declarations that were recorded on the way, with the save's templates.
func (u *Upgrade) alter(db *sqlite.Conn, progress Progress) (now *schema.Schema, err error) {
	parts := 1 + len(u.Pending)
	if now = u.saved; u.direct != nil {
		if now, err = u.directTo, u.makeDirect(db, progress.Part(0, parts)); err != nil {
			return nil, err
		}
	}
	if len(u.Pending) == 0 {
		return now, nil
	}
	err = keepingKeys(db, u.Pending, func() (err error) {
		for i := 0; i < len(u.Pending) && err == nil; i++ {
			now, err = u.step(db, i, now, progress.Part(1+i, parts))
		}
		return err
	})
	return now, err
}

// step applies the pending migration i to a save with the declarations before, and returns those after. Templates
// follow one step at a time, so that they end the same whether or not a save skipped some versions of its game.
func (u *Upgrade) step(db *sqlite.Conn, i int, before *schema.Schema, progress Progress) (*schema.Schema, error) {
	s := u.Pending[i]
	apply := s.apply
	if i == 0 && u.direct != nil { // The save is from before the baseline.
		apply = s.adopt
	}
	if err := keepingHandles(db, func() error { return apply(db, progress) }); err != nil || s.declares == nil {
		return before, err
	} else if before == nil {
		return s.declares, nil
	}
	after, err := s.declares.Adopt(schemadiff.Carry(before.Templates(), s.renames)...)
	if recorded := slices.Concat(u.had, u.Pending[:i]).Declarations(); err == nil && recorded != nil {
		err = schemadiff.Compare(before, after, s.renames).FillUnrecorded(db, recorded)
	}
	return after, err
}

func (u *Upgrade) makeDirect(db *sqlite.Conn, progress Progress) error {
	objects, err := schemadiff.Objects(db, cmp.Or(u.saved, u.declared))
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
	if _, err := (&Upgrade{Pending: h}).alter(db, nil); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFailed, err)
	}
	return schemadiff.Reconcile(db, h.Declarations(), declared)
}
