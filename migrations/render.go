package migrations

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/schema"
)

// A draft is a migration before it is text. The zero one is empty.
type draft struct {
	to              *schema.Schema
	renames         []schemadiff.Rename
	changes, losses []string
	templates       map[string]string // new names by old
	up              []schemadiff.Section
}

const blank = `-- +goose Up

-- Statements go here, with semicolons between them. They can move data between components, insert and delete
-- entities, and create views and lookup tables. Foreign keys are off, so nothing cascades.
`

func (d draft) render(past migrate.History) (string, error) {
	if d.to == nil {
		return blank, nil
	}
	var b strings.Builder
	b.WriteString("-- Written by ecsql migrate new. Edit it as you like until a save has had it, and never after.\n--\n")
	for _, text := range d.changes {
		fmt.Fprintf(&b, "-- * %s\n", strings.ReplaceAll(text, "+goose", "+ goose"))
	}
	b.WriteString("\n-- +goose Up\n")
	writeSections(&b, d.up)
	comment, err := past.Comment(d.to, d.renames, d.templates)
	return b.String() + "\n-- The declarations that this migration leads to.\n" + comment, err
}

func writeSections(b *strings.Builder, sections []schemadiff.Section) {
	for _, section := range sections {
		fmt.Fprintf(b, "\n-- %s\n", section.Title)
		for _, statement := range section.Statements {
			fmt.Fprintf(b, "%s;\n", statement)
		}
	}
}
