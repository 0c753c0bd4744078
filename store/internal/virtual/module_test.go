package virtual_test

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"modernc.org/sqlite/vtab"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// A box is a table of one column. It calls a hook as each of its methods starts.
type box struct {
	rows map[int64]any
	hook func(method string) error
}

func (b *box) BestIndex(info *vtab.IndexInfo) bool {
	info.IdxStr, info.EstimatedCost = "all", 10
	return b.hook("BestIndex") == nil
}

func (b *box) NewCursor() virtual.Cursor { return &cursor{box: b} }

func (b *box) Insert(_ virtual.Value, values virtual.Values) (int64, error) {
	rowid := int64(len(b.rows) + 1)
	b.rows[rowid] = values.At(0).Any()
	return rowid, b.hook("Insert")
}

func (b *box) Update(old int64, _ virtual.Value, values virtual.Values) error {
	b.rows[old] = values.At(0).Any()
	return b.hook("Update")
}

func (b *box) Delete(rowid int64) { _ = b.hook("Delete"); delete(b.rows, rowid) }

type cursor struct {
	*box
	left []int64
}

func (c *cursor) Open()        { _ = c.hook("Open") }
func (c *cursor) Next() error  { c.left = c.left[1:]; return c.hook("Next") }
func (c *cursor) Done() bool   { return len(c.left) == 0 }
func (c *cursor) Rowid() int64 { return c.left[0] }
func (c *cursor) Close()       {}

func (c *cursor) Filter(int, virtual.Values) error {
	c.left = slices.Sorted(maps.Keys(c.rows))
	return c.hook("Filter")
}

func (c *cursor) Column(_ int, out virtual.Result) error {
	out.Any(c.rows[c.left[0]])
	return c.hook("Column")
}

// open returns a connection with the table box and the function same, which only the module keeps reachable.
func open(t *testing.T, hook func(method string) error, fail func(error)) *sqlite.Conn {
	t.Helper()
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		t.Fatal(err)
	}
	m, err := virtual.Register(conn, "test", func(argument string) (virtual.Table, string) {
		if argument != "box" {
			return nil, ""
		}
		return &box{map[int64]any{}, hook}, "CREATE TABLE x (v)"
	}, fail)
	t.Cleanup(func() { _ = conn.Close(); m.Free() })
	if err = errors.Join(err, m.Function("same", 1, true, func(args virtual.Values, out virtual.Result) {
		_ = hook("function")
		out.Any(args.At(0).Any())
	})); err != nil {
		t.Fatal(err)
	}
	conn.MustExec("CREATE VIRTUAL TABLE box USING test(box)")
	return conn
}

func expect(t *testing.T, conn *sqlite.Conn, want, query string) {
	t.Helper()
	var got []string
	if err := conn.Select(&got, query); err != nil || strings.Join(got, " ") != want {
		t.Errorf("%s\n got: %q, %v\nwant: %s", query, got, err, want)
	}
}

// grow makes the goroutine's stack move, as an address into it would not survive.
func grow(depth int) byte {
	var frame [1024]byte
	if depth > 0 {
		frame[depth] = grow(depth - 1)
	}
	return frame[depth]
}

func TestValuesPassUnchangedWhileTheCollectorRuns(t *testing.T) {
	seen := map[string]bool{}
	conn := open(t, func(method string) error {
		if !seen[method] {
			seen[method] = true
			grow(200)
			runtime.GC()
		}
		return nil
	}, func(err error) { t.Error(err) })
	conn.MustExec("INSERT INTO box VALUES (NULL), (-9223372036854775808), (0.5), (''), ('é' || char(0) || 'a'), (x''), (x'00ff'), (zeroblob(2)), (0)")
	conn.MustExec("UPDATE box SET v = same(v); DELETE FROM box WHERE v = 0")
	expect(t, conn, "null: integer:2D39323233333732303336383534373735383038 real:302E35 text: text:C3A90061 blob: blob:00FF blob:0000",
		"SELECT typeof(v) || ':' || hex(v) FROM box")
	expect(t, conn, "28", "SELECT sum((SELECT count(*) FROM box b WHERE b.rowid < a.rowid)) FROM box a")
}

func TestFailuresAreReportedAndLeaveTheConnectionUsable(t *testing.T) {
	statements := map[string]string{
		"BestIndex": "SELECT v FROM box", "Open": "SELECT v FROM box", "Filter": "SELECT v FROM box", "Next": "SELECT v FROM box",
		"Column": "SELECT v FROM box", "function": "SELECT same(1)",
		"Insert": "INSERT INTO box VALUES (1)", "Update": "UPDATE box SET v = 1", "Delete": "DELETE FROM box",
	}
	fails := func(method, want string, fault func() error) {
		var (
			armed    bool
			reported []error
		)
		conn := open(t, func(called string) error {
			if armed && called == method {
				return fault()
			}
			return nil
		}, func(err error) { reported = append(reported, err) })
		conn.MustExec("INSERT INTO box VALUES (1)")
		armed = true
		if _, err := conn.Exec(statements[method]); err == nil || fmt.Sprint(reported) != want {
			t.Errorf("%s: the statement gave %v, and %v was reported", method, err, reported)
		}
		armed = false
		expect(t, conn, "1", "SELECT DISTINCT same(v) FROM box")
	}
	for method := range statements {
		fails(method, "[a table or function of SQL panicked: boom]", func() error { panic("boom") })
	}
	for _, method := range []string{"Filter", "Next", "Column", "Insert", "Update"} {
		fails(method, "[no]", func() error { return errors.New("no") })
	}
	fails("BestIndex", "[]", func() error { return errors.New("no plan") })
}

func TestOnlyKnownTablesExist(t *testing.T) {
	conn := open(t, func(string) error { return nil }, func(err error) { t.Error(err) })
	for _, text := range []string{"CREATE VIRTUAL TABLE a USING test(other)", "CREATE VIRTUAL TABLE a USING test", "SELECT * FROM test"} {
		if _, err := conn.Exec(text); err == nil {
			t.Errorf("%s ran", text)
		}
	}
	conn.MustExec("SELECT * FROM box; DROP TABLE box; CREATE VIRTUAL TABLE box USING test(box); SELECT * FROM box")
}
