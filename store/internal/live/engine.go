// Package live runs users' SQL on a version of a world, or on its draft.
//
// Each session is a SQLite database in memory that holds no row of any component. Its tables are virtual and read the
// pages, so SQL never touches the world's file. A statement's writes are gathered while it runs and applied when it
// has ended, so it reads the world as it was before.
//
// SQLite prepares every statement. Those that package sqlplan takes on are then run by package sqlrun instead.
package live

import (
	"context"
	"errors"
	"sync"

	"github.com/jmoiron/sqlx/reflectx"

	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/state"
)

// An Engine lends sessions to the transactions of one world.
type Engine struct {
	// History returns the file that ecs_history reads, or why there is none.
	History func() (history.File, error)

	catalog *state.Catalog
	extras  func(*sqlite.Conn) error

	folding *reflectx.Mapper

	mu     sync.Mutex
	idle   [2][]*Session // of readers and of the writer, whose statements thus stay prepared
	closed bool
	counts Counts
}

// Counts say how statements have been run. Package store documents them.
type Counts struct{ Compiled, Interpreted, Abandoned int64 }

// Counts returns those of the transactions that have ended.
func (e *Engine) Counts() Counts {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.counts
}

// NewEngine returns an engine whose sessions also have the views and lookup tables that extras creates.
func NewEngine(catalog *state.Catalog, extras func(*sqlite.Conn) error) *Engine {
	return &Engine{catalog: catalog, extras: extras, folding: reflectx.NewMapperTagFunc("db", ident.Fold, ident.Fold)}
}

// A Target is the transaction that a session works for.
type Target struct {
	Context   context.Context
	View      *state.Snapshot
	Draft     *state.Draft // nil if it cannot write
	Ticking   bool
	DT        float64
	Interpret bool        // no statement is to be compiled
	Fail      func(error) // gets what goes wrong while rows are read
}

func (e *Engine) pool(t Target) *[]*Session {
	if t.Draft != nil {
		return &e.idle[1]
	}
	return &e.idle[0]
}

// Begin returns a session, which the caller must End.
func (e *Engine) Begin(t Target) (s *Session, err error) {
	e.mu.Lock()
	if pool := e.pool(t); len(*pool) > 0 {
		s = (*pool)[len(*pool)-1]
		*pool = (*pool)[:len(*pool)-1]
	}
	e.mu.Unlock()
	if s == nil {
		s, err = openSession(e)
		if err != nil {
			return nil, err
		}
	}
	s.attach(t)
	return s, nil
}

// End gives the session back. Its rows must be closed.
func (s *Session) End() {
	const maxIdle = 8
	e, pool := s.engine, s.engine.pool(s.Target)
	s.detach()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.counts.Compiled += s.counts.Compiled
	e.counts.Interpreted += s.counts.Interpreted
	e.counts.Abandoned += s.counts.Abandoned
	if e.closed || len(*pool) >= maxIdle {
		_ = s.close() // It holds nothing but memory.
	} else {
		*pool = append(*pool, s)
	}
}

// Close closes the idle sessions, and the others when they end.
func (e *Engine) Close() (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range append(e.idle[0], e.idle[1]...) {
		err = errors.Join(err, s.close())
	}
	e.idle = [2][]*Session{}
	e.closed = true
	return err
}
