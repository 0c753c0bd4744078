package main

import (
	"database/sql"
	"errors"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/ecsql/ecsql/store"
)

// plainSlices is the baseline that saves nothing.
type plainSlices struct {
	Positions  []store.Position
	Velocities []Velocity
}

func newSlices(n int) *plainSlices {
	s := &plainSlices{make([]store.Position, n), make([]Velocity, n)}
	for i := range n {
		s.Positions[i], s.Velocities[i] = motion(i)
	}
	return s
}

func (s *plainSlices) move() error {
	p, v := s.Positions, s.Velocities[:len(s.Positions)]
	for i := range p {
		p[i].X += v[i].X * dt
		p[i].Y += v[i].Y * dt
	}
	return nil
}

// The pragmas are those of a world, but for its checkpoints, which a plain database leaves to SQLite.
const plainSchema = `
	PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
	PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY;
	CREATE TABLE entity (handle INTEGER PRIMARY KEY) STRICT;
	CREATE TABLE position (handle INTEGER PRIMARY KEY, x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL) STRICT;
	CREATE TABLE velocity (handle INTEGER PRIMARY KEY, x REAL NOT NULL, y REAL NOT NULL) STRICT;
	CREATE TABLE health (handle INTEGER PRIMARY KEY, points INTEGER NOT NULL, "limit" INTEGER NOT NULL) STRICT;
	CREATE TABLE attack (handle INTEGER PRIMARY KEY, target INTEGER, reach REAL NOT NULL, damage INTEGER NOT NULL) STRICT;
	CREATE INDEX attack_target ON attack (target);`

// plainTables is the baseline on SQLite alone, through the same driver. Its first error sticks.
type plainTables struct {
	*sql.DB
	err error
}

// newTables returns plain tables with the rows that a game has now.
func (t *trial) newTables(g *game) (*plainTables, error) {
	source := filepath.Join(t.dir, "source.db")
	if err := g.Backup(source); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", filepath.Join(t.dir, "plain.db"))
	if err != nil {
		return nil, err
	}
	t.closers = append(t.closers, db)
	db.SetMaxOpenConns(1)
	_, err = db.Exec(plainSchema+`ATTACH ? AS source;
		INSERT INTO main.entity SELECT handle FROM source.entity;
		INSERT INTO main.position SELECT * FROM source.position;
		INSERT INTO main.velocity SELECT * FROM source.velocity;
		INSERT INTO main.health SELECT * FROM source.health;
		INSERT INTO main.attack SELECT * FROM source.attack;
		DETACH source; ANALYZE`, source)
	return &plainTables{DB: db}, err
}

func (p *plainTables) note(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *plainTables) exec(statement *sql.Stmt, args ...any) {
	_, err := statement.Exec(args...)
	p.note(err)
}

// tick returns the work of one transaction, whose body gets the given statements, prepared once.
func (p *plainTables) tick(body func(statements []*sql.Stmt), queries ...string) work {
	prepared := make([]*sql.Stmt, len(queries))
	for i, query := range queries {
		var err error
		prepared[i], err = p.Prepare(query)
		p.note(err)
	}
	return func() error {
		if p.err != nil {
			return p.err
		}
		tx, err := p.Begin()
		if err != nil {
			return err
		}
		statements := make([]*sql.Stmt, len(prepared))
		for i := range prepared {
			statements[i] = tx.Stmt(prepared[i])
		}
		body(statements)
		return errors.Join(p.err, tx.Commit())
	}
}

// each calls fn after each row of a query has been scanned into dest.
func each(rows *sql.Rows, err error, fn func(), dest ...any) error {
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			fn()
		}
	}
	if rows != nil {
		err = errors.Join(err, rows.Err(), rows.Close())
	}
	return err
}
