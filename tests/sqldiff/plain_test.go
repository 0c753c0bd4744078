package sqldiff

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// plain is a database with a real table for each component, and no index that could change what a comparison means.
type plain struct {
	*sqlite.Conn
	t *testing.T
}

func openPlain(t *testing.T, s *schema.Schema) plain {
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	p := plain{conn, t}
	p.must(`PRAGMA automatic_index = OFF; PRAGMA temp_store = MEMORY;
		CREATE TABLE entity (handle INTEGER PRIMARY KEY) STRICT; CREATE TABLE gone (handle INTEGER)`)
	removals := "INSERT INTO gone VALUES (old.handle);"
	for _, c := range s.Components() {
		c.Storage = schema.Persistent
		p.must(c.DDL()[0])
		removals += "DELETE FROM " + sqltext.Quote(c.Name) + " WHERE handle = old.handle;"
	}
	p.must("CREATE TRIGGER despawn AFTER DELETE ON entity BEGIN " + removals + " END")
	return p
}

func (p plain) must(script string) {
	p.t.Helper()
	if _, err := p.Exec(script); err != nil {
		p.t.Fatalf("%v\n%s", err, script)
	}
}

// write runs a statement as a Try would, and returns how many rows it wrote.
func (p plain) write(st statement) (n int64, err error) {
	// A copy in temp hides the target from the statement's reads, which thus see it as it was.
	name := sqltext.Quote(st.target)
	var definition string
	if err := p.Get(&definition, "SELECT sql FROM sqlite_schema WHERE name = ?", st.target); err != nil {
		p.t.Fatal(err)
	}
	p.must("BEGIN;" + strings.Replace(definition, "CREATE", "CREATE TEMP", 1) + "; INSERT INTO temp." + name + " SELECT * FROM main." + name)
	result, err := p.Exec(st.text)
	if err == nil {
		n, _ = result.RowsAffected()
		p.must("DROP TABLE temp." + name + ";" + settle)
		err = p.check(st.target)
	}
	if err != nil {
		p.must("ROLLBACK")
	} else {
		p.must("COMMIT")
	}
	return n, err
}

// check applies the rules of a world, among them that floats are finite and text is UTF-8.
func (p plain) check(target string) error {
	var bad bool
	if err := p.Get(&bad, broken); err != nil {
		p.t.Fatal(err)
	}
	rows, err := read(p.Queryx("SELECT * FROM " + sqltext.Quote(target)))
	if bad || slices.ContainsFunc(rows, func(row string) bool { return strings.Contains(row, "Inf)") || strings.Contains(row, `\xff`) }) {
		return errors.New("a rule is broken")
	}
	return err
}

// read prints each row with the types of its values.
func read(rows *sqlx.Rows, err error) (lines []string, _ error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		values, err := rows.SliceScan()
		if err != nil {
			return nil, err
		}
		var line []byte
		for _, v := range values {
			switch v := v.(type) {
			case float64:
				if v == 0 {
					v = 0 // A table does not keep the sign.
				}
				line = fmt.Appendf(line, "real(%v) ", v)
			case string:
				line = fmt.Appendf(line, "%q ", v)
			default:
				line = fmt.Appendf(line, "%v ", v)
			}
		}
		lines = append(lines, string(line))
	}
	return lines, rows.Err()
}
