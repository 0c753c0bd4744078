package schemadiff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// FillUnrecorded follows a migration that was written as if some components were new, since the recorded declarations
// lacked them, while the save has known them as transient. Those that it left empty get what the templates give.
func (p *Plan) FillUnrecorded(db *sqlite.Conn, recorded *schema.Schema) error {
	for _, k := range p.kept {
		if saved(k.old) || !saved(k.new) || find(recorded, k.old.Name) != nil {
			continue
		}
		var filled bool
		err := db.Get(&filled, "SELECT EXISTS (SELECT 1 FROM "+sqltext.Quote(k.new.Name)+")")
		if err == nil && !filled {
			_, err = db.Exec(strings.Join(slices.Concat(p.fromTemplates(k.new), p.fillRequired(k), []string{"SELECT 1"}), ";"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fromTemplates gives a component that was transient to the entities that would have had it at the next start.
// As there, only the first gets a singleton or a unique value.
func (p *Plan) fromTemplates(c schema.Component) (statements []string) {
	table := sqltext.Quote(c.Name)
	insert, limit := "INSERT", ""
	if len(c.Unique) > 0 || slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return f.Unique }) {
		insert = "INSERT OR IGNORE"
	}
	if c.Singleton {
		limit = fmt.Sprintf(` AND "handle" = coalesce((SELECT min("handle") FROM %s), "handle") ORDER BY "handle" LIMIT 1`, table)
	}
	for _, declared := range p.to.Templates() {
		t, _ := p.to.Resolve(declared.Name)
		at := slices.IndexFunc(t.Parts, func(part schema.Part) bool { return part.Component == c.Name })
		if at < 0 {
			continue
		}
		for instance, given := range t.Parts[at].Rows() {
			values, _ := c.Complete(given)
			row := []string{`"handle"`}
			if c.Multiple {
				row = append(row, fmt.Sprint(instance))
			}
			for _, f := range c.Fields {
				row = append(row, literals(f, values[f.Name])...)
			}
			statements = append(statements, fmt.Sprintf("%s INTO %s\nSELECT %s FROM \"entity\" WHERE \"template\" = %s%s",
				insert, table, strings.Join(row, ", "), literal(t.Name), limit))
		}
	}
	return statements
}

// fillRequired gives the entities of a component those that it has come to require.
func (p *Plan) fillRequired(k pair) (statements []string) {
	for _, required := range p.newlyRequired(k) {
		columns, row := `"handle"`, `"handle"`
		if required.Multiple {
			columns, row = `"handle", "instance"`, `"handle", 0`
		}
		statements = append(statements, fmt.Sprintf("INSERT INTO %s (%s)\nSELECT DISTINCT %s FROM %s",
			sqltext.Quote(required.Name), columns, row, k.lacking(required)))
	}
	return statements
}

// requiredChecks stops by name at an entity that fillRequired would give a row that is out of bounds.
func (p *Plan) requiredChecks(k pair) (checks []string) {
	for _, required := range p.newlyRequired(k) {
		initial, _ := required.Complete(nil)
		if fault, ok := errors.AsType[*schema.Error](required.CheckBounds(initial)); ok {
			reason := fmt.Sprintf(" needs %s, but without a default %v", required.Name, fault)
			checks = append(checks, refusal(`'entity ' || "handle" || `+literal(reason), k.lacking(required)))
		}
	}
	return checks
}

// lacking returns the FROM clause for the pair's rows whose entities do not have the other component.
func (k pair) lacking(other schema.Component) string {
	return fmt.Sprintf(`%s WHERE "handle" NOT IN (SELECT "handle" FROM %s)`, sqltext.Quote(k.new.Name), sqltext.Quote(other.Name))
}

func (p *Plan) newlyRequired(k pair) (components []schema.Component) {
	if !saved(k.new) {
		return nil
	}
	var had []string
	if saved(k.old) {
		had = p.componentNames(requirements(p.from, k.old))
	}
	for _, name := range requirements(p.to, k.new) {
		if !slices.Contains(had, name) && name != k.new.Name {
			required, _ := p.to.Component(name)
			components = append(components, required)
		}
	}
	return components
}

// requirements returns all that c requires, directly or not.
func requirements(s *schema.Schema, c schema.Component) []string {
	names := slices.Clone(c.Required)
	for i := 0; i < len(names); i++ {
		required, _ := s.Component(names[i])
		for _, name := range required.Required {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
