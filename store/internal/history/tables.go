// Package history keeps a world's past in its file, as the patches of its commits, and finds its way back through them.
//
// A commit is recorded as steps, one for each cause. Persistent values are in every step. What a tick's subsystems do
// to hot values is not: that is sampled, and the way back to a sample is kept by baselines. See [Recorder].
package history

import (
	"crypto/sha256"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/format"
	"github.com/ecsql/ecsql/store/internal/state"
)

// ErrNotKept is documented by package store.
var ErrNotKept = errors.New("that part of the world's past is not kept")

// docs/time.md describes the tables. A file's must have exactly this text.
var definitions = []string{
	`CREATE TABLE ecs_history_state (
    id           INTEGER PRIMARY KEY CHECK (id = 1),
    keep         INTEGER NOT NULL,
    max_bytes    INTEGER NOT NULL,
    sample_every INTEGER NOT NULL,
    bytes        INTEGER NOT NULL,
    next_step    INTEGER NOT NULL,
    since        INTEGER NOT NULL,
    since_time   INTEGER NOT NULL,
    durable      INTEGER NOT NULL,
    session      INTEGER NOT NULL,
    layout       TEXT NOT NULL
) STRICT`,
	`CREATE TABLE ecs_history_steps (
    id       INTEGER PRIMARY KEY,
    version  INTEGER NOT NULL,
    tick     INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    sampled  INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    actor    INTEGER NOT NULL,
    slot     INTEGER NOT NULL,
    argument BLOB NOT NULL,
    patch    BLOB NOT NULL
) STRICT`,
	`CREATE INDEX ecs_history_by_version ON ecs_history_steps (version)`,
	`CREATE INDEX ecs_history_by_tick ON ecs_history_steps (tick)`,
	`CREATE INDEX ecs_history_by_time ON ecs_history_steps (time)`,
	`CREATE TABLE ecs_history_runs (
    first    INTEGER PRIMARY KEY,
    last     INTEGER NOT NULL,
    postings INTEGER NOT NULL,
    bytes    INTEGER NOT NULL
) STRICT`,
	`CREATE TABLE ecs_history_postings (
    run    INTEGER NOT NULL,
    handle INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (run, handle)
) STRICT, WITHOUT ROWID`,
}

// Settings say how much is kept.
type Settings struct {
	Keep        time.Duration
	MaxBytes    int64
	SampleEvery time.Duration
}

// A State is the one row of ecs_history_state.
type State struct {
	Settings
	Bytes     int64 // that the history takes in the file, roughly
	NextStep  int64
	Since     int64 // the version from which on the steps lead to the file's; older ones are only for reading
	SinceTime int64
	Durable   int64 // the last version that had a durable command
	Session   int64 // random, and new whenever the file is opened for writing
	Layout    string
}

const stateColumns = "keep, max_bytes, sample_every, bytes, next_step, since, since_time, durable, session, layout"

// A DB is a connection that is in a transaction, with the statements that have been prepared on it.
type DB struct {
	conn    *sqlite.Conn
	cursors map[string]*sqlite.Cursor
}

// Use calls fn with a connection that is in a transaction.
func Use(conn *sqlite.Conn, fn func(*DB) error) error {
	db := &DB{conn: conn, cursors: map[string]*sqlite.Cursor{}}
	defer func() {
		for _, q := range db.cursors {
			q.Close()
		}
	}()
	return fn(db)
}

// errEnough ends a query early.
var errEnough = errors.New("enough rows")

// each passes the rows of a query to fn, which may not run the same query.
func (db *DB) each(sql string, fn func(row) error, args ...driver.Value) (err error) {
	q := db.cursors[sql]
	if q == nil {
		q, err = db.conn.Cursor(sql)
		if err != nil {
			return err
		}
		db.cursors[sql] = q
	}
	err = q.Each(func(values []driver.Value) error { return fn(values) }, args...)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (db *DB) exec(sql string, args ...driver.Value) error {
	return db.each(sql, func(row) error { return nil }, args...)
}

// first returns the first row of a query, or nil.
func (db *DB) first(sql string, args ...driver.Value) (found row, err error) {
	err = db.each(sql, func(r row) error {
		found = slices.Clone(r)
		return errEnough
	}, args...)
	return found, err
}

// A row gives zero for a value of another type, which only a file that was tampered with has.
type row []driver.Value

func (r row) int(i int) int64 {
	n, _ := r[i].(int64)
	return n
}

func (r row) text(i int) string {
	s, _ := r[i].(string)
	return s
}

func (r row) blob(i int) []byte {
	b, _ := r[i].([]byte)
	return b
}

func damaged(text string, args ...any) error { return format.Damaged("its history "+text, args...) }

// Exists reports whether the file has a history, and refuses one whose tables are not the engine's.
func (db *DB) Exists() (bool, error) {
	var found []string
	err := db.each(`SELECT sql FROM sqlite_schema WHERE tbl_name LIKE 'ecs\_history%' ESCAPE '\'`, func(r row) error {
		found = append(found, r.text(0))
		return nil
	})
	if err != nil || len(found) == 0 {
		return false, err
	}
	slices.Sort(found)
	if !slices.Equal(found, slices.Sorted(slices.Values(definitions))) {
		return false, damaged("has other tables than ecsql makes; turn history off to drop them")
	}
	return true, nil
}

// State reads the state of a history that exists.
func (db *DB) State() (State, error) {
	r, err := db.first("SELECT " + stateColumns + " FROM ecs_history_state")
	if err != nil {
		return State{}, err
	}
	if r == nil || r.int(0) < 1 || r.int(1) < 1 || r.int(2) < 1 {
		return State{}, damaged("has no settings, or some below 1; turn history off to drop it")
	}
	return State{
		Settings: Settings{Keep: time.Duration(r.int(0)), MaxBytes: r.int(1), SampleEvery: time.Duration(r.int(2))},
		Bytes:    r.int(3), NextStep: r.int(4), Since: r.int(5), SinceTime: r.int(6), Durable: r.int(7), Session: r.int(8), Layout: r.text(9),
	}, nil
}

func (db *DB) putState(s State) error {
	return db.exec("REPLACE INTO ecs_history_state (id, "+stateColumns+") VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		int64(s.Keep), s.MaxBytes, int64(s.SampleEvery), s.Bytes, s.NextStep, s.Since, s.SinceTime, s.Durable, s.Session, s.Layout)
}

func (db *DB) create() error {
	if _, err := db.conn.Exec(strings.Join(definitions, ";\n")); err != nil {
		return err
	}
	return format.SetFeature(db.conn, format.History, true)
}

// Drop turns history off, and forgets it.
func (db *DB) Drop() error {
	for _, table := range []string{"state", "steps", "runs", "postings"} {
		if _, err := db.conn.Exec("DROP TABLE IF EXISTS ecs_history_" + table); err != nil {
			return err
		}
	}
	return format.SetFeature(db.conn, format.History, false)
}

// Layout returns a word that changes with every upgrade that may change what a world's tables hold.
func Layout(catalog *state.Catalog, migrations []string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n", migrations)
	for _, t := range catalog.Tables {
		if t.Storage == schema.Transient {
			continue
		}
		fmt.Fprintf(hash, "%q %s %t\n", t.Name, t.Storage, t.Multiple)
		for _, c := range t.Columns {
			fmt.Fprintf(hash, "%q %q %q\n", c.Name, c.Codec.Name, c.Codec.Values)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}
