package schemadiff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	modernc "modernc.org/sqlite"
	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// An Object is a table, a view or an index, as sqlite_schema lists it.
type Object struct {
	Type  string
	Name  string
	Table string `db:"tbl_name"`
	SQL   string
}

// Objects returns the views, and the indexes that s does not declare, in the order of their making.
func Objects(db *sqlite.Conn, s *schema.Schema) (objects []Object, err error) {
	err = db.Select(&objects, `SELECT type, name, tbl_name, sql FROM main.sqlite_schema
		WHERE type IN ('view', 'index') AND sql IS NOT NULL ORDER BY rowid`)
	declared := map[string]bool{}
	for _, c := range s.Components() {
		for _, definition := range c.DDL() {
			declared[IndexName(definition)] = true
		}
	}
	return slices.DeleteFunc(objects, func(o Object) bool { return declared[o.Name] }), err
}

// Objects returns those of a database that has the plan's old tables.
func (p *Plan) Objects(db *sqlite.Conn) ([]Object, error) { return Objects(db, cmp.Or(p.from, p.to)) }

// Scratch opens a database in memory to try migrations on, for [Plan.Rehearse] and [CheckViews].
func Scratch() (*sqlite.Conn, error) {
	drv := &modernc.Driver{}
	noise := &modernc.FunctionImpl{NArgs: -1, Scalar: func(*modernc.FunctionContext, []vtab.Value) (vtab.Value, error) {
		return nil, errLive
	}}
	if err := errors.Join(drv.RegisterModule("spatial", spatialStandIn{}), drv.RegisterFunction("noise", noise)); err != nil {
		return nil, err
	}
	return sqlite.Open(drv, sqlite.Memory, sqlite.Create)
}

// Rehearse returns the objects for [Plan.Script], which SQLite rewrites as the renames are made in scratch.
// The scratch database must have the old tables, and is of no use afterwards.
func (p *Plan) Rehearse(scratch *sqlite.Conn) ([]Object, error) {
	live := p.from.Components()
	for _, c := range p.added { // A view may name a transient component that no migration has recorded yet.
		if !saved(c) && !slices.ContainsFunc(p.kept, func(k pair) bool { return k.old.Name == c.Name }) {
			live = append(live, c)
		}
	}
	renames, _ := p.renameStatements(func(schema.Component) bool { return true })
	for _, statement := range slices.Concat(standIns(live), p.staleIndexes(), renames) {
		if _, err := scratch.Exec(statement); err != nil {
			return nil, err
		}
	}
	return Objects(scratch, p.from)
}

// StaleValues returns a warning for each object whose SQL holds, as a string, an enum's value or a template that
// is renamed. Only a person can tell whether it means that value.
func (p *Plan) StaleValues(objects []Object) (warnings []string) {
	for _, o := range objects {
		tokens := slices.Collect(sqltext.Tokens(o.SQL))
		for _, r := range p.renames {
			if len(r.Path) == 3 && slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Text == literal(r.Path[2]) }) {
				warnings = append(warnings, fmt.Sprintf("warning: the %s %s still says %s; if that is the renamed value, edit it in this migration",
					o.Type, o.Name, literal(r.Path[2])))
			}
		}
		for _, old := range slices.Sorted(maps.Keys(p.templates)) {
			if slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.Text == literal(old) }) {
				warnings = append(warnings, fmt.Sprintf("warning: the %s %s still says %s; if that is the renamed template, make it again in this migration",
					o.Type, o.Name, literal(old)))
			}
		}
	}
	return warnings
}

// CheckViews reports each view in scratch that would not work in a world of s. Scratch is of no use afterwards.
func CheckViews(scratch *sqlite.Conn, s *schema.Schema) error {
	for _, statement := range standIns(s.Components()) {
		if _, err := scratch.Exec(statement); err != nil {
			return err
		}
	}
	objects, err := Objects(scratch, s)
	for _, o := range objects {
		if o.Type != "view" {
			continue
		}
		if _, fault := scratch.Exec("EXPLAIN SELECT * FROM " + sqltext.Quote(o.Name)); fault != nil {
			err = errors.Join(err, fmt.Errorf("the view %s would stop working: %w", o.Name, fault))
		}
	}
	return err
}

// standIns creates what a view can name in a running world and not in its file.
func standIns(components []schema.Component) []string {
	statements := []string{
		"PRAGMA trusted_schema = ON", "CREATE VIRTUAL TABLE near USING spatial", "CREATE VIRTUAL TABLE nearest USING spatial",
	}
	for _, c := range components {
		if saved(c) {
			continue
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", sqltext.Quote(c.Name), sqltext.QuoteAll(shape.ColumnNames(c))))
	}
	return statements
}

var errLive = errors.New("only a running world has this")

// spatialStandIn is a module and its table, with the columns of near and nearest and no way to read them.
type spatialStandIn struct{}

func (s spatialStandIn) Create(ctx vtab.Context, args []string) (vtab.Table, error) {
	return s.Connect(ctx, args)
}

func (s spatialStandIn) Connect(ctx vtab.Context, _ []string) (vtab.Table, error) {
	return s, ctx.Declare("CREATE TABLE x (handle, distance, [1] HIDDEN, [2] HIDDEN, [3] HIDDEN)")
}

func (spatialStandIn) BestIndex(*vtab.IndexInfo) error { return nil }
func (spatialStandIn) Open() (vtab.Cursor, error)      { return nil, errLive }
func (spatialStandIn) Disconnect() error               { return nil }
func (spatialStandIn) Destroy() error                  { return nil }
