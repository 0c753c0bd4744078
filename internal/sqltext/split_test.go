package sqltext_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// scripts have their statements, each with a semicolon if one closes it.
var scripts = map[string][]string{
	"":                                      nil,
	" ;; -- a; b\n/* c; */ ; \v; /* open;":  nil,
	"SELECT 1":                              {"SELECT 1"},
	"\ufeffSELECT 1 -- a\r\n;SELECT 2 -- b": {"SELECT 1;", "SELECT 2"},
	"SELECT ';''', 1 \";\"\"\", 2 `;`, 3 [;\"]; SELECT x'3b'": {"SELECT ';''', 1 \";\"\"\", 2 `;`, 3 [;\"];", "SELECT x'3b'"},
	"SELECT 1 /*/;*/ - -1; SELECT 'a;":                        {"SELECT 1 /*/;*/ - -1;", "SELECT 'a;"},
	"SELECT $a(;'), :b::c, ?, ?7, @d; SELECT 2":               {"SELECT $a(;'), :b::c, ?, ?7, @d;", "SELECT 2"},
	"BEGIN; END; CREATE TABLE trigger (a); SELECT 1":          {"BEGIN;", "END;", "CREATE TABLE trigger (a);", "SELECT 1"},
	"create temp trigger a after insert on t begin select case 1 when 1 then 2 end; select 3; end; select 4": {
		"create temp trigger a after insert on t begin select case 1 when 1 then 2 end; select 3; end;", "select 4",
	},
	"EXPLAIN QUERY PLAN CREATE TEMPORARY TRIGGER a DELETE ON t BEGIN SELECT 1; END;": {
		"EXPLAIN QUERY PLAN CREATE TEMPORARY TRIGGER a DELETE ON t BEGIN SELECT 1; END;",
	},
	"CREATE TRIGGER a DELETE ON t BEGIN SELECT 1;": {"CREATE TRIGGER a DELETE ON t BEGIN SELECT 1;"},
}

func TestSplit(t *testing.T) {
	for script, want := range scripts {
		var got []string
		for _, s := range sqltext.Split(script) {
			if s.Closed {
				s.Text += ";"
			}
			got = append(got, s.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q\n got: %q\nwant: %q", script, got, want)
		}
	}
}

func TestTokens(t *testing.T) {
	kinds := [...]string{sqltext.Word: "word", sqltext.Name: "name", sqltext.String: "string", sqltext.Parameter: "parameter", sqltext.Symbol: "symbol", sqltext.Unclosed: "unclosed"}
	var got []string
	for token := range sqltext.Tokens("é$1 'a''b'\"c\"\"d\"[e[[] -- f\n?12:g: 'h") {
		got = append(got, fmt.Sprint(token.Offset, " ", kinds[token.Kind], " ", token.Unquoted()))
	}
	want := []string{"0 word é$1", "5 string a'b", `11 name c"d`, "17 name e[[", "28 parameter ?12", "31 parameter :g", "33 symbol :", "35 unclosed 'h"}
	if !slices.Equal(got, want) {
		t.Errorf("\n got: %q\nwant: %q", got, want)
	}
	for text, want := range map[string]bool{"select": true, "SeLeCt": true, "ſelect": false, "'select'": false, `"select"`: false} {
		if got := slices.Collect(sqltext.Tokens(text))[0].Is("SELECT"); got != want {
			t.Errorf("%s is SELECT: %v", text, got)
		}
	}
}

func TestPlace(t *testing.T) {
	const text = "\ufeffé\r\nb"
	for offset, want := range map[int]string{-1: "1 1", 3: "1 1", 5: "1 2", 7: "2 1", 8: "2 2", 99: "2 2"} {
		if got := fmt.Sprint(sqltext.Place(text, offset)); got != want {
			t.Errorf("offset %d is at %s, want %s", offset, got, want)
		}
	}
}

// firstOf has SQLite prepare the first statement of a script, and returns how much of the text that took.
func firstOf(conn *sqlite.Conn, script string) (length int, found, valid bool) {
	conn.Native(func(tls *libc.TLS, db uintptr) {
		text, _ := libc.CString(script)
		defer libc.Xfree(tls, text)
		out := tls.Alloc(16)
		defer tls.Free(16)
		valid = lib.Xsqlite3_prepare_v2(tls, db, text, -1, out, out+8) == lib.SQLITE_OK
		statement := libc.AtomicLoadPUintptr(out)
		length, found = int(libc.AtomicLoadPUintptr(out+8)-text), statement != 0
		lib.Xsqlite3_finalize(tls, statement)
	})
	return length, found, valid
}

// A statement that the splitter took for one, and SQLite for two or none, would pass unscreened or not run.
func FuzzSplit(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		f.Fatal(err)
	}
	defer conn.Close()
	conn.MustExec("CREATE TABLE t (a)")
	f.Fuzz(func(t *testing.T, script string) {
		if tokens := slices.Collect(sqltext.Tokens(sqltext.Quote(script))); len(tokens) != 1 || tokens[0].Unquoted() != script {
			t.Fatalf("quoted, it is %v", tokens)
		}
		statements, end := sqltext.Split(script), 0
		for _, s := range statements {
			if s.Offset < end || s.Text == "" || !strings.HasPrefix(script[s.Offset:], s.Text) {
				t.Fatalf("%+v is not the next part of the script", s)
			}
			end = s.Offset + len(s.Text)
		}
		// A NUL ends the text for SQLite, and a pragma acts as it is prepared.
		if strings.ContainsRune(script, 0) || strings.Contains(strings.ToLower(script), "pragma") {
			return
		}
		for at := 0; at < len(script); {
			length, found, valid := firstOf(conn, script[at:])
			if at += length; !valid {
				return
			} else if !found {
				continue
			}
			if len(statements) == 0 || statements[0].Offset+len(statements[0].Text) > at || len(statements) > 1 && statements[1].Offset < at {
				t.Fatalf("SQLite ends a statement at %d, and those left are %+v", at, statements)
			}
			if length, found, valid := firstOf(conn, statements[0].Text); !valid || !found || length != len(statements[0].Text) {
				t.Fatalf("%q alone is not one whole statement", statements[0].Text)
			}
			statements = statements[1:]
		}
		if len(statements) > 0 {
			t.Fatalf("SQLite finds nothing in %+v", statements)
		}
	})
}
