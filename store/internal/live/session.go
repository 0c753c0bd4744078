package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/virtual"
)

// maxLength bounds a string, a blob and a row that is being sorted, in bytes. SQLite would allow a gigabyte, and it
// allocates in the game's own process.
const maxLength = 64 << 20

// A Session is one connection, at work for one transaction at a time.
type Session struct {
	Target
	engine *Engine
	module *virtual.Module
	conn   *sqlite.Conn
	front  *sqlx.DB
	tables []*table // the components, then entity

	scripts     map[string]*script
	current     *statement      // being prepared or run
	collating   map[string]bool // the views and lookup tables that name a collation, in lower case
	changes     int64           // rows that the last write of this transaction wrote
	streams     int             // queries whose rows are open, between which the draft may change
	writes      writes
	fault       error // of a callback, which SQLite would reduce to a message
	stopWatch   func()
	trusted     bool // the session is running SQL of its own
	hasUnloaded bool // it has made the tables for unloaded entities
}

func openSession(e *Engine) (*Session, error) {
	s := &Session{engine: e, scripts: map[string]*script{}}
	s.front = openFront()
	var err error
	if s.conn, err = sqlite.Open(nil, sqlite.Memory, sqlite.Create); err == nil {
		err = s.register()
	}
	if err == nil {
		err = s.createTables()
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *Session) createTables() error {
	for _, t := range s.engine.catalog.Tables {
		s.tables = append(s.tables, newTable(s, t))
	}
	s.tables = append(s.tables, newTable(s, nil))
	sql := "PRAGMA temp_store = MEMORY; PRAGMA ignore_check_constraints = ON;"
	for i, t := range s.tables {
		sql += fmt.Sprintf("CREATE VIRTUAL TABLE %s USING ecsql(%d);", sqltext.Quote(t.name), i)
	}
	sql += `CREATE VIRTUAL TABLE near USING ecsql(near); CREATE VIRTUAL TABLE nearest USING ecsql(nearest);
		CREATE VIRTUAL TABLE temp.` + spawnTable + " USING ecsql(spawn)"
	if _, err := s.conn.Exec(sql); err != nil {
		return err
	} else if err := s.engine.extras(s.conn); err != nil {
		return err
	} else if err := s.findCollations(); err != nil {
		return err
	}
	// Views may use all that a statement may, since the authorizer sees into them.
	if _, err := s.conn.Exec("PRAGMA trusted_schema = ON"); err != nil {
		return err
	}
	s.conn.LimitLength(maxLength)
	return s.conn.Authorize(s.authorize)
}

func (s *Session) findCollations() error {
	var objects []struct{ Name, SQL string }
	err := s.conn.Select(&objects, "SELECT name, sql FROM sqlite_schema WHERE sql LIKE '%collate%'")
	s.collating = map[string]bool{}
	for _, o := range objects {
		for t := range sqltext.Tokens(o.SQL) {
			if t.Is("COLLATE") {
				s.collating[strings.ToLower(o.Name)] = true
			}
		}
	}
	return err
}

func (s *Session) attach(t Target) {
	s.Target, s.stopWatch, s.changes = t, nil, 0
	// What the connection last inserted depends on which one this is, so a resumed game would differ.
	s.conn.SetLastInsert(int64(t.View.NextHandle - 1))
	if t.Context.Done() != nil {
		s.watch(t.Context)
	}
}

// watch interrupts again and again, because SQLite forgets an interrupt that comes just before a statement starts.
func (s *Session) watch(ctx context.Context) {
	stop, done := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(done)
		for {
			s.conn.Interrupt()
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	s.stopWatch = func() {
		if !unwatch() {
			close(stop)
			<-done
		}
	}
}

func (s *Session) detach() {
	if s.stopWatch != nil {
		s.stopWatch()
	}
	for _, t := range s.tables {
		t.forget()
	}
	s.Target = Target{}
}

func (s *Session) close() error {
	errs := []error{s.front.Close()}
	for _, script := range s.scripts {
		errs = append(errs, script.close())
	}
	if s.conn != nil {
		errs = append(errs, s.conn.Close())
	}
	if s.module != nil {
		s.module.Free()
	}
	return errors.Join(errs...)
}

// fail keeps the first error of a callback.
func (s *Session) fail(err error) {
	if s.fault == nil {
		s.fault = err
	}
}
