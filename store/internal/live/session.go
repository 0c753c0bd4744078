package live

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlrun"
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

	world   access.World
	machine sqlrun.Machine
	extras  extras
	counts  Counts

	scripts     map[string]*script
	current     *statement // being prepared or run
	changes     int64      // rows that the last write of this transaction wrote
	allChanges  int64      // and that all on this connection did
	lastInsert  int64
	unmerged    bool // SQLite is keeping subqueries apart
	streams     int  // queries whose rows are open, between which the draft may change
	writes      writes
	fault       error // of a callback, which SQLite would reduce to a message
	stopWatch   func()
	trusted     bool // the session is running SQL of its own
	hasUnloaded bool // it has made the tables for unloaded entities
	hasHistory  bool // and ecs_history
}

func openSession(e *Engine) (*Session, error) {
	s := &Session{engine: e, scripts: map[string]*script{}}
	s.front = openFront()
	s.lastInsert = -1 // Making the tables will change it.
	s.machine = sqlrun.Machine{World: &s.world, MaxLength: maxLength}
	var err error
	s.conn, err = sqlite.Open(nil, sqlite.Memory, sqlite.Create)
	if err == nil {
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
	if _, err := s.conn.Exec(s.definitions()); err != nil {
		return err
	} else if err := s.engine.extras(s.conn); err != nil {
		return err
	} else if err := s.extras.read(s.conn); err != nil {
		return err
	} else if err := s.replaceSlowFunctions(); err != nil {
		return err
	}
	// Views may use all that a statement may, since the authorizer sees into them.
	if _, err := s.conn.Exec("PRAGMA trusted_schema = ON"); err != nil {
		return err
	}
	s.conn.LimitLength(maxLength)
	return s.conn.Authorize(s.authorize)
}

// definitions writes the live tables straight into the schema, as a dump does. SQLite would read the whole schema again
// after each CREATE, and this way it also connects only those that are used.
func (s *Session) definitions() string {
	var rows []string
	define := func(name, argument string) {
		definition := fmt.Sprintf("CREATE VIRTUAL TABLE %s USING ecsql(%s)", sqltext.Quote(name), argument)
		rows = append(rows, fmt.Sprintf("('table', %s, %[1]s, 0, %s)", sqltext.QuoteString(name), sqltext.QuoteString(definition)))
	}
	for i, t := range s.tables {
		define(t.name, strconv.Itoa(i))
	}
	define("near", "near")
	define("nearest", "nearest")
	return `PRAGMA temp_store = MEMORY; PRAGMA ignore_check_constraints = ON; PRAGMA writable_schema = ON;
		INSERT INTO sqlite_schema VALUES ` + strings.Join(rows, ", ") + `;
		PRAGMA writable_schema = RESET; CREATE VIRTUAL TABLE temp.` + spawnTable + " USING ecsql(spawn)"
}

func (s *Session) attach(t Target) {
	s.Target = t
	s.world = access.World{View: t.View, Draft: t.Draft}
	s.machine.Context = t.Context
	s.counts = Counts{}
	s.changes = 0
	// What the connection last inserted depends on which one this is, so a resumed game would differ.
	s.setLastInsert(int64(t.View.NextHandle - 1))
	s.stopWatch = nil
	if t.Context.Done() != nil {
		s.watch(t.Context)
	}
}

func (s *Session) setLastInsert(handle int64) {
	if handle != s.lastInsert {
		s.lastInsert = handle
		s.conn.SetLastInsert(handle)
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
	s.Target = Target{}
	s.world = access.World{}
	s.machine.Context = nil
}

func (s *Session) close() error {
	s.machine.Close()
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
