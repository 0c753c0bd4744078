package migrations

import (
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/migrate"
	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A draft is a migration before it is text. The zero one is empty.
type draft struct {
	to              *schema.Schema
	renames         []schemadiff.Rename
	changes, losses []string
	up, down        []schemadiff.Section
	final           bool // there is no way back
}

const blank = `-- +goose Up

-- Statements go here, each ending a line with a semicolon. They can move data between components, insert and delete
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
	if d.final {
		b.WriteString("\n-- There is no Down part, since what this migration loses cannot be brought back.\n")
	} else {
		b.WriteString("\n-- +goose Down\n")
		writeSections(&b, d.down)
	}
	comment, err := past.Comment(d.to, d.renames)
	return b.String() + "\n-- The declarations that this migration leads to.\n" + comment, err
}

func writeSections(b *strings.Builder, sections []schemadiff.Section) {
	for _, section := range sections {
		fmt.Fprintf(b, "\n-- %s\n", section.Title)
		for _, statement := range section.Statements {
			// goose looks for the end of a statement without regard to quotes.
			if strings.Contains(statement, "--") || strings.Contains(statement, ";") {
				fmt.Fprintf(b, "-- +goose StatementBegin\n%s;\n-- +goose StatementEnd\n", statement)
			} else {
				fmt.Fprintf(b, "%s;\n", statement)
			}
		}
	}
}

func dropAll(s *schema.Schema) []schemadiff.Section {
	section := schemadiff.Section{Title: "Drop every table"}
	for _, c := range s.Components() {
		if c.Storage != schema.Transient {
			section.Statements = append(section.Statements, "DROP TABLE "+sqltext.Quote(c.Name))
		}
	}
	return []schemadiff.Section{section}
}
