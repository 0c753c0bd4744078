package reader

import (
	"database/sql/driver"
	"time"

	lib "modernc.org/sqlite/lib"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// A Conn is a connection of a pool, with the queries that it has prepared.
type Conn struct {
	*sqlite.Conn
	// Saves names the commit that the transaction sees.
	Saves format.Saves

	cursors map[string]*sqlite.Cursor
	reading bool // whether a transaction is open
	epoch   int64
	expires time.Time
}

// Prepared returns a query that belongs to the connection. It is good until the next call.
func (c *Conn) Prepared(sql string) (*sqlite.Cursor, error) {
	const keep = 1024
	if q := c.cursors[sql]; q != nil {
		return q, nil
	}
	if c.cursors == nil || len(c.cursors) == keep {
		c.closeCursors()
	}
	q, err := c.Cursor(sql)
	if err == nil {
		c.cursors[sql] = q
	}
	return q, err
}

// Integer returns the first value of a query, or 0 if it has no row.
func (c *Conn) Integer(sql string, args ...driver.Value) (n int64, err error) {
	q, err := c.Prepared(sql)
	if err != nil {
		return 0, err
	}
	q.Start(args...)
	if q.Next() {
		n = q.Int(0)
	}
	return n, q.Stop()
}

// begin reads as well, since SQLite fixes what a transaction sees only then.
func (c *Conn) begin() error {
	if c.reading {
		return nil
	}
	if _, err := c.Integer("BEGIN"); err != nil {
		return err
	}
	c.reading = true
	saves, err := c.Integer("SELECT saves FROM ecs_state")
	c.Saves = format.Saves(saves)
	if sqlite.Code(err) == lib.SQLITE_ERROR { // Whoever checks the tables says better what is wrong with this one.
		return nil
	}
	if err != nil {
		c.end()
	}
	return err
}

func (c *Conn) end() {
	if c.reading {
		_, _ = c.Integer("ROLLBACK") // After some errors SQLite has rolled back already.
		c.reading = false
	}
}

func (c *Conn) closeCursors() {
	for _, q := range c.cursors {
		q.Close()
	}
	c.cursors = map[string]*sqlite.Cursor{}
}
