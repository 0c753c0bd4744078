package migrations

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
)

// Options say what migration [New] writes.
type Options struct {
	// Schema is the game's declarations, which the migration leads to. What mods add is left out.
	Schema *schema.Schema
	// GoMigrations are those that store.Open is given. They are replayed with the files, and take up their numbers.
	GoMigrations []Func
	// Renames are of components ("hp=health"), fields ("health.hp=current") and values of enums
	// ("mood.kind.cross=angry"). Without one, a new name is one thing dropped and another added.
	Renames []string
	// RenameTemplates ("orc=brute") reach the entities that were made from one, the fields that name it, and the
	// templates that a save keeps.
	RenameTemplates []string
	// AllowDrop lets the migration drop saved components and fields, and round floats to float32.
	AllowDrop bool
	// Empty asks for a migration with no statements, to fill in by hand.
	Empty bool
}

// A File is a migration that [New] wrote.
type File struct {
	Path    string
	Changes []string // what it does and what to check in it, in words
}

// New writes the next migration into dir, a game's migrations folder, which it creates if need be. It replays the
// migrations that are there on a scratch database, and compares the result with the declarations. The first
// migration is the baseline, which creates every table. The words of name go into the file's name.
func New(dir, name string, o Options) (File, error) {
	if o.Schema == nil {
		return File{}, errors.New("a migration needs Options.Schema, the declarations that it leads to")
	}
	game, err := schemadiff.WithoutMods(o.Schema)
	if err != nil {
		return File{}, err
	}
	o.Schema = game
	past, err := migrate.Read(os.DirFS(filepath.Clean(dir)), o.GoMigrations)
	if err != nil {
		return File{}, err
	}
	record, err := nextRecord(past, name)
	if err != nil {
		return File{}, err
	}
	d, err := draftNext(past, o)
	if err != nil {
		return File{}, err
	}
	text, err := d.render(past)
	if err == nil {
		err = try(past, record, text, o)
	}
	if err != nil {
		return File{}, err
	}
	file := File{filepath.Join(dir, record.Name), d.changes}
	return file, create(file.Path, text)
}

func nextRecord(past migrate.History, name string) (migrate.Record, error) {
	words := strings.FieldsFunc(strings.TrimSuffix(name, ".sql"), func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' })
	slug := strings.Join(words, "_")
	odd := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	if slug == "" || len(slug) > 100 || strings.ContainsFunc(slug, odd) {
		return migrate.Record{}, fmt.Errorf("%.100q cannot name a migration: use a few words of letters and digits, such as add_armour", name)
	}
	version := int64(1)
	if len(past) > 0 {
		version = past[len(past)-1].Version + 1
	}
	return migrate.Record{Version: version, Name: fmt.Sprintf("%05d_%s.sql", version, slug)}, nil
}

// replayed calls use with a scratch database that has had the migrations, and the declarations that they lead to.
func replayed(h migrate.History, declared *schema.Schema, use func(*sqlite.Conn, *schema.Schema) error) error {
	db, err := schemadiff.Scratch()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := migrate.Format(db, FormatFiles()); err != nil {
		return err
	}
	reached, err := h.Replay(db, declared)
	if err != nil {
		return err
	}
	return use(db, reached)
}

func draftNext(past migrate.History, o Options) (d draft, err error) {
	if o.Empty && (len(past) == 0 || len(o.Renames)+len(o.RenameTemplates) > 0) {
		return d, errors.New("an empty migration can neither be the first, which is the baseline, nor rename anything")
	}
	if o.Empty {
		return d, nil
	}
	err = replayed(past, o.Schema, func(db *sqlite.Conn, reached *schema.Schema) error {
		renames, err := schemadiff.ParseRenames(o.Renames, reached, o.Schema)
		if err != nil {
			return err
		}
		templates, err := schemadiff.ParseTemplateRenames(o.RenameTemplates, o.Schema)
		if err != nil {
			return err
		}
		plan := schemadiff.Compare(reached, o.Schema, renames)
		plan.RenameTemplates(templates)
		differences := plan.Differences()
		d = draft{to: o.Schema, renames: plan.Renames(), templates: templates, changes: differences.From(schemadiff.Free), losses: differences.From(schemadiff.Lossy)}
		if len(d.changes) == 0 && reached != nil {
			// Tables that were changed by hand need no statement, but later migrations must know what they have become.
			for _, text := range schemadiff.Compare(past.Declarations(), reached, nil).Differences().From(schemadiff.Free) {
				d.changes = append(d.changes, text+", by an earlier migration")
			}
		}
		switch {
		case len(d.changes) == 0:
			return ErrNoChange
		case len(d.losses) > 0 && !o.AllowDrop:
			return fmt.Errorf("%w:%s\nIf something only has a new name, give --rename OLD=NEW or --rename COMPONENT.OLD=NEW; "+
				"to lose the data, give --allow-drop (in Go, Options.Renames and AllowDrop)", ErrDrop, schemadiff.Lines(d.losses))
		case reached == nil:
			d.up = plan.Script(nil)
			return nil
		}
		return d.script(db, plan)
	})
	return d, err
}

func (d *draft) script(db *sqlite.Conn, plan *schemadiff.Plan) error {
	objects, err := plan.Objects(db)
	if err != nil {
		return err
	}
	if len(d.renames) > 0 {
		objects, err = plan.Rehearse(db)
		if err != nil {
			return fmt.Errorf("the renames cannot be carried into the game's views and indexes: %w", err)
		}
	}
	d.up = plan.Script(objects)
	d.changes = append(d.changes, plan.StaleValues(objects)...)
	return nil
}

// try runs the new migration after the others, so that one which cannot work is never written.
func try(past migrate.History, record migrate.Record, text string, o Options) error {
	step, err := migrate.Parse(record, text)
	if err != nil || o.Empty {
		return err
	}
	err = replayed(append(slices.Clone(past), step), o.Schema, schemadiff.CheckViews)
	if err != nil {
		return fmt.Errorf("%w\nDrop or change what is in the way first, in a migration written by hand (--empty starts one)", err)
	}
	return nil
}

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	err = errors.Join(err, f.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
