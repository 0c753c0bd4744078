package migrations_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/migrations"
	"github.com/ecsql/ecsql/schema"
)

// A game is a folder of migrations and one save in memory, upgraded as package store would but for the rules.
type game struct {
	*testing.T
	dir             string
	db              *sqlite.Conn
	saved, declared *schema.Schema
	funcs           []migrations.Func
	last            *migrate.Upgrade
}

// newGame returns a game whose save has had the baseline.
func newGame(t *testing.T, components ...schema.Component) *game {
	t.Helper()
	g := emptyGame(t)
	g.declare(components...)
	g.migrate(migrations.Options{})
	return g
}

func emptyGame(t *testing.T) *game {
	t.Helper()
	db, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	g := &game{T: t, dir: filepath.Join(t.TempDir(), "migrations"), db: db}
	g.ok(err)
	t.Cleanup(func() { db.Close() })
	g.ok(migrate.Format(db, migrations.FormatFiles()))
	return g
}

func (g *game) ok(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func (g *game) refused(err, sentinel error, words ...string) {
	g.Helper()
	if err == nil || sentinel != nil && !errors.Is(err, sentinel) {
		g.Fatalf("got %v, want %v with %q", err, sentinel, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			g.Errorf("%q is missing from: %v", word, err)
		}
	}
}

func (g *game) declare(components ...schema.Component) {
	g.Helper()
	var err error
	g.declared, err = schema.New(components...)
	g.ok(err)
}

func (g *game) generate(o migrations.Options) (migrations.File, error) {
	o.Schema, o.GoMigrations = g.declared, g.funcs
	return migrations.New(g.dir, "next", o)
}

// migrate writes the next migration and applies it, and returns its text.
func (g *game) migrate(o migrations.Options) string {
	g.Helper()
	file, err := g.generate(o)
	g.ok(err)
	text, err := os.ReadFile(file.Path)
	g.ok(err)
	if err := g.upgrade(); err != nil {
		g.Fatalf("%v\n%s", err, text)
	}
	return string(text)
}

func (g *game) write(name, text string) {
	g.Helper()
	g.ok(os.MkdirAll(filepath.Dir(filepath.Join(g.dir, name)), 0o777))
	g.ok(os.WriteFile(filepath.Join(g.dir, name), []byte(text), 0o666))
}

func (g *game) byHand(version int, statements string) {
	g.write(fmt.Sprintf("%05d_by_hand.sql", version), "-- +goose Up\n"+statements+"\n")
}

func (g *game) upgrade() error {
	h, err := migrate.Read(os.DirFS(g.dir), g.funcs)
	if err != nil {
		return err
	}
	applied, err := migrate.Applied(g.db)
	g.ok(err)
	u, err := h.Plan(g.saved, applied, g.declared)
	if err != nil {
		return err
	}
	g.last = u
	reached, err := u.Run(g.db, nil)
	if err == nil {
		g.saved = reached
	}
	return err
}

func (g *game) exec(statements string, args ...any) {
	g.Helper()
	_, err := g.db.Exec(statements, args...)
	g.ok(err)
}

func (g *game) rows(query string) (rows []string) {
	g.Helper()
	result, err := g.db.Queryx(query)
	g.ok(err)
	defer result.Close()
	for result.Next() {
		row, err := result.SliceScan()
		g.ok(err)
		rows = append(rows, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
	}
	g.ok(result.Err())
	return rows
}

func (g *game) want(query string, rows ...string) {
	g.Helper()
	if diff := cmp.Diff(rows, g.rows(query)); diff != "" {
		g.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func component(name string, fields ...schema.Field) schema.Component {
	return schema.Component{Name: name, Fields: fields}
}

func field(name string, t schema.Type, values ...string) schema.Field {
	return schema.Field{Name: name, Type: t, Values: values}
}
