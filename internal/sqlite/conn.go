// Package sqlite opens single SQLite connections with the settings that every part of ecsql relies on.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"
	modernc "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

// Memory is the path of a database that has no file.
const Memory = ":memory:"

// Temporary is the path of a database that spills into a file without a name, and is gone once it is closed.
const Temporary = ""

// MaxLength is the most bytes that SQLite takes in a value, or in a row.
const MaxLength = lib.SQLITE_MAX_LENGTH

// A Mode says what a connection may do to its file.
type Mode string

// The modes.
const (
	Create    Mode = "mode=rwc"
	ReadWrite Mode = "mode=rw"
	ReadOnly  Mode = "mode=ro"
	Immutable Mode = "mode=ro&immutable=1" // takes no locks and ignores the WAL
)

// A Conn is a pool of exactly one connection, so that its settings and its transaction stay with it.
// Foreign keys are not enforced. Statements must run without a context that can be cancelled, or the pool may replace
// the connection; Interrupt stops one instead.
type Conn struct {
	*sqlx.DB
	source *connector
}

// Open connects to the database at path through drv, or through a driver of its own if drv is nil.
func Open(drv *modernc.Driver, path string, mode Mode) (*Conn, error) {
	dsn, err := dataSource(path, mode)
	if err != nil {
		return nil, err
	}
	if drv == nil {
		drv = &modernc.Driver{}
	}
	source := &connector{driver: drv, dsn: dsn}
	c := &Conn{sqlx.NewDb(sql.OpenDB(source), "sqlite3"), source}
	c.SetMaxOpenConns(1)
	if _, err := c.Exec("PRAGMA trusted_schema = OFF"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func dataSource(path string, mode Mode) (string, error) {
	const settings = "_busy_timeout=5000&_dqs=0"
	if path == Memory {
		return Memory + "?" + settings, nil
	}
	if path == Temporary {
		return "file:?" + settings, nil
	}
	if strings.ContainsRune(path, 0) {
		return "", errors.New("a path cannot hold a NUL")
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	abs = filepath.ToSlash(abs)
	if !strings.HasPrefix(abs, "/") {
		abs = "/" + abs // a Windows drive
	}
	return (&url.URL{Scheme: "file", Path: abs, RawQuery: string(mode) + "&" + settings}).String(), nil
}

// Code returns SQLite's primary result code for err, or 0 if err is not SQLite's.
func Code(err error) int {
	if e, ok := errors.AsType[*modernc.Error](err); ok {
		return e.Code() & 0xff
	}
	if e, ok := errors.AsType[*nativeError](err); ok {
		return e.code & 0xff
	}
	return 0
}

// Message returns SQLite's own words for err, without the code and its name that the driver puts around them.
func Message(err error) string {
	e, ok := errors.AsType[*modernc.Error](err)
	if !ok {
		return err.Error()
	}
	message := strings.TrimSuffix(e.Error(), " ("+strconv.Itoa(e.Code())+")")
	if _, words, found := strings.Cut(message, ": "); found {
		return words
	}
	return message
}

type connector struct {
	driver *modernc.Driver
	dsn    string
	conn   driver.Conn
}

func (c *connector) Driver() driver.Driver { return c.driver }

// Connect succeeds once: a replacement would lack the settings, the tables and the locks of the first.
func (c *connector) Connect(context.Context) (driver.Conn, error) {
	if c.conn != nil {
		return nil, errors.New("the SQLite connection was lost")
	}
	conn, err := c.driver.Open(c.dsn)
	if err != nil {
		return nil, err
	}
	c.conn = conn
	return conn, nil
}
