package sqlite_test

import (
	"context"
	"database/sql/driver"
	"testing"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sqlite"
)

func open(t *testing.T) *sqlite.Conn {
	t.Helper()
	conn, err := sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestNativeReachesTheDriversConnection(t *testing.T) {
	conn := open(t)
	conn.SetLastInsert(7)
	var last int
	if err := conn.Get(&last, "SELECT last_insert_rowid()"); err != nil || last != 7 {
		t.Errorf("got %d, %v", last, err)
	}
	if _, err := conn.Exec("SELECT oops"); err == nil || sqlite.Message(err) != "no such column: oops" || conn.ErrorOffset() != 7 {
		t.Errorf("got %v at %d", err, conn.ErrorOffset())
	}
	conn.LimitLength(100)
	if _, err := conn.Exec("SELECT zeroblob(101)"); sqlite.Code(err) != lib.SQLITE_TOOBIG {
		t.Errorf("got %v", err)
	}
}

func TestTextReachesTheDriversStatement(t *testing.T) {
	conn := open(t)
	conn.MustExec("CREATE TABLE t (a DATE); INSERT INTO t VALUES ('2001-02-03')")
	rows, err := conn.Driver().(driver.QueryerContext).QueryContext(context.Background(), "SELECT a FROM t", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	if err := rows.Next(make([]driver.Value, 1)); err != nil || conn.Text(rows, 0) != "2001-02-03" {
		t.Errorf("got %q, %v", conn.Text(rows, 0), err)
	}
}
