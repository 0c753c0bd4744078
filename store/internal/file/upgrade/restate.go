package upgrade

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/screen"
)

// restate makes the tables of a schema and their indexes as they are declared. That leaves behind the constraints,
// defaults and collations that another program or a migration has given them, so that a migration finds the same tables
// in every save. A table that only has its columns in another order stays, since a large one takes long to copy.
func restate(conn *sqlite.Conn, s *schema.Schema) error {
	var objects []schemadiff.Object
	if err := conn.Select(&objects, "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql <> '' AND type IN ('table', 'index')"); err != nil {
		return err
	}
	byTable := map[string][]schemadiff.Object{}
	for _, o := range objects {
		byTable[screen.Fold(o.Table)] = append(byTable[screen.Fold(o.Table)], o)
	}
	var statements []string
	for _, c := range s.Components() {
		if ddl := c.DDL(); ddl != nil {
			statements = append(statements, restatements(c, ddl, byTable[screen.Fold(c.Name)])...)
		}
	}
	if len(statements) == 0 {
		return nil
	}
	for _, statement := range slices.Concat([]string{"PRAGMA ignore_check_constraints = ON; BEGIN"}, statements, []string{"COMMIT"}) {
		if _, err := conn.Exec(statement); err != nil {
			return conn.WithCause(err)
		}
	}
	return nil
}

// restatements returns what makes a table and its indexes, as they are found, those of a component.
func restatements(c schema.Component, ddl []string, found []schemadiff.Object) (statements []string) {
	declared := map[string]string{}
	for _, definition := range ddl[1:] {
		declared[screen.Fold(schemadiff.IndexName(definition))] = definition
	}
	rebuilt := !slices.ContainsFunc(found, func(o schemadiff.Object) bool { return o.Type == "table" && sameDefinition(o.SQL, ddl[0]) })
	if rebuilt {
		table, waiting := sqltext.Quote(c.Name), sqltext.Quote(c.Name+":restated")
		statements = []string{
			"CREATE TABLE " + waiting + " AS SELECT " + sqltext.QuoteAll(shape.ColumnNames(c)) + " FROM " + table,
			"DROP TABLE " + table, ddl[0], "INSERT INTO " + table + " SELECT * FROM " + waiting, "DROP TABLE " + waiting,
		}
	}
	missing := slices.Clone(ddl[1:])
	for _, o := range found {
		definition, isDeclared := declared[screen.Fold(o.Name)]
		switch {
		case o.Type != "index":
		case rebuilt && !isDeclared:
			statements = append(statements, o.SQL)
		case rebuilt || !isDeclared:
		case o.SQL == definition:
			missing = slices.DeleteFunc(missing, func(other string) bool { return other == definition })
		default:
			statements = append(statements, "DROP INDEX "+sqltext.Quote(o.Name))
		}
	}
	return append(statements, missing...)
}

// sameDefinition reports whether two CREATE TABLE statements differ only in spacing, and in the order of their columns.
func sameDefinition(a, b string) bool { return a == b || slices.Equal(clauses(a), clauses(b)) }

// clauses cuts a CREATE TABLE at its outer brackets and at the commas between them, and sorts the pieces.
func clauses(sql string) (all []string) {
	var clause []string
	depth := 0
	for t := range sqltext.Tokens(sql) {
		if t.Is(")") {
			depth--
		}
		if depth == 0 && (t.Is("(") || t.Is(")")) || depth == 1 && t.Is(",") {
			all = append(all, strings.Join(clause, " "))
			clause = nil
		} else {
			clause = append(clause, t.Text)
		}
		if t.Is("(") {
			depth++
		}
	}
	all = append(all, strings.Join(clause, " "))
	slices.Sort(all)
	return all
}
