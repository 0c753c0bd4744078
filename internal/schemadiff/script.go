package schemadiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A Section is a run of statements, without semicolons, that do one thing.
type Section struct {
	Title      string
	Statements []string
}

// A row put in this table stops the migration, with the row as its error. Like the other names that a script makes
// up, it has a colon, which no declared table or index can.
const refusals = `temp."migration:refusals"`

// Script returns the SQL that makes the plan's changes. It must run with foreign keys off. The objects are a game's
// own views and indexes as they read once the renames are made; it keeps them. New tables come before the old ones
// are rebuilt or dropped, so that a person can add statements that move data between them.
func (p *Plan) Script(objects []Object) []Section {
	var sections []Section
	add := func(title string, statements ...string) {
		if len(statements) > 0 {
			sections = append(sections, Section{title, statements})
		}
	}
	renames, aside := p.renameStatements(saved)
	var dropViews, createViews []string
	for _, o := range objects {
		if o.Type == "view" && len(p.renames) > 0 {
			dropViews = append(dropViews, "DROP VIEW "+sqltext.Quote(o.Name))
			createViews = append(createViews, o.SQL)
		}
	}
	add("Set the views aside", dropViews...)
	add("Drop indexes", p.staleIndexes()...)
	add("Rename", renames...)
	add("Rename the templates of entities", p.relabel()...)
	for _, c := range p.added {
		add("Add "+c.Name, c.DDL()...)
	}
	for _, k := range p.kept {
		if !saved(k.old) && saved(k.new) {
			add("Save "+k.new.Name+", starting from what the templates give", append(k.new.DDL(), p.fromTemplates(k.new)...)...)
		}
	}
	for _, k := range p.kept {
		if saved(k.old) && saved(k.new) {
			add("Change "+k.new.Name, k.alter(objects)...)
		}
	}
	add("Rename templates in fields", p.renameInFields()...)
	for _, k := range p.kept {
		add("Give entities what "+k.new.Name+" now requires", append(p.requiredChecks(k), p.fillRequired(k)...)...)
	}
	for _, name := range p.droppedTables(aside) {
		add("Drop "+name, "DROP TABLE "+sqltext.Quote(name))
	}
	add("Put the views back", createViews...)
	return withRefusals(sections)
}

func withRefusals(sections []Section) []Section {
	refuses := func(s Section) bool {
		return slices.ContainsFunc(s.Statements, func(text string) bool { return strings.HasPrefix(text, "INSERT INTO "+refusals) })
	}
	if !slices.ContainsFunc(sections, refuses) {
		return sections
	}
	first := Section{"A row put in this table stops the upgrade, and is its error", []string{
		"CREATE TABLE " + refusals + " (reason TEXT)",
		`CREATE TEMP TRIGGER "migration:refuse" BEFORE INSERT ON ` + refusals + " BEGIN SELECT RAISE(ABORT, NEW.reason); END",
	}}
	return slices.Concat([]Section{first}, sections, []Section{{"Tidy up", []string{"DROP TABLE " + refusals}}})
}

func (p *Plan) droppedTables(aside map[string]string) (names []string) {
	for _, c := range p.dropped {
		if saved(c) {
			names = append(names, follow(aside, c.Name))
		}
	}
	for _, k := range p.kept {
		if saved(k.old) && !saved(k.new) {
			names = append(names, k.new.Name)
		}
	}
	return names
}

// renameStatements renames those old components that have tables, and their columns. It also returns where the
// tables of dropped components went, if they were in the way.
func (p *Plan) renameStatements(hasTable func(schema.Component) bool) (statements []string, aside map[string]string) {
	var tables []move
	for _, k := range p.kept {
		tables = append(tables, move{k.old.Name, k.new.Name})
	}
	var others []string
	for _, c := range p.dropped {
		if hasTable(c) {
			others = append(others, c.Name)
		}
	}
	moves, aside := order(tables, others)
	for _, m := range moves {
		name, _, _ := strings.Cut(m.from, ":")
		if c, _ := p.from.Component(name); hasTable(c) {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s RENAME TO %s", sqltext.Quote(m.from), sqltext.Quote(m.to)))
		}
	}
	for _, k := range p.kept {
		if !hasTable(k.old) {
			continue
		}
		moves, _ := k.columnMoves()
		for _, m := range moves {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s",
				sqltext.Quote(k.new.Name), sqltext.Quote(m.from), sqltext.Quote(m.to)))
		}
	}
	return statements, aside
}

type move struct{ from, to string }

func (k pair) columnMoves() ([]move, map[string]string) {
	var columns []move
	var others []string
	if k.old.Multiple {
		others = append(others, "instance")
	}
	for _, f := range k.dropped {
		others = append(others, k.old.Columns(f)...)
	}
	for _, f := range k.fields {
		if f.old == nil {
			continue
		}
		next := k.new.Columns(f.new)
		for lane, old := range k.old.Columns(*f.old) {
			if lane < len(next) {
				columns = append(columns, move{old, next[lane]})
			} else {
				others = append(others, old)
			}
		}
	}
	return order(columns, others)
}

// order returns moves that can be made one after another: whatever holds a name that another wants steps aside
// first. It also returns where those of the others went that had to.
func order(wanted []move, others []string) (moves []move, aside map[string]string) {
	wanted = slices.DeleteFunc(wanted, func(m move) bool { return m.from == m.to })
	aside = map[string]string{}
	stepAside := func(name string) {
		if slices.ContainsFunc(wanted, func(m move) bool { return strings.EqualFold(m.to, name) }) {
			aside[name] = name + ":old"
			moves = append(moves, move{name, aside[name]})
		}
	}
	for _, name := range others {
		stepAside(name)
	}
	for _, m := range wanted {
		stepAside(m.from)
	}
	for _, m := range wanted {
		moves = append(moves, move{follow(aside, m.from), m.to})
	}
	return moves, aside
}
