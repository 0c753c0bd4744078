// Package sqlrun runs the plans of package sqlplan over pages.
//
// Rows pass through a query's steps in batches of up to a page, and an expression works on a column of a batch at a
// time. A run changes nothing until it has ended. So at a rare value, such as an integer that overflows, or at anything
// that would be an error, it simply gives up, and leaves the statement to SQLite.
package sqlrun

import (
	"context"

	"modernc.org/libc"

	"github.com/ecsql/ecsql/store/internal/access"
	"github.com/ecsql/ecsql/store/internal/sqlplan"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A Machine is what the programs of one session share. They run one at a time.
type Machine struct {
	World     *access.World
	Context   context.Context
	MaxLength int // of a text or a blob that SQLite would read

	tls   *libc.TLS // for SQLite's own math functions
	spare pending   // the room of the last UPDATE
}

// Close frees the machine.
func (m *Machine) Close() {
	if m.tls != nil {
		m.tls.Close()
	}
}

func (m *Machine) libc() *libc.TLS {
	if m.tls == nil {
		m.tls = libc.NewTLS()
	}
	return m.tls
}

// A Program is a plan with the room to run it.
type Program struct {
	*Machine
	Plan *sqlplan.Plan

	variables []sqlvalue.Value
	unit      *batch // one row of no table, on which uniform expressions are evaluated
	uniform   *compiler
	queries   map[*sqlplan.Query]*query
	tables    map[*sqlplan.Source]*stored
	root      *query
	updater   *updater
	row       []sqlvalue.Value

	runs     uint64
	stamps   uint64
	releases []func() // let go of what a run has gathered
}

// New prepares a plan for running.
func New(m *Machine, plan *sqlplan.Plan) *Program {
	p := &Program{Machine: m, Plan: plan, variables: make([]sqlvalue.Value, plan.Variables)}
	p.queries, p.tables = map[*sqlplan.Query]*query{}, map[*sqlplan.Source]*stored{}
	p.unit = p.newBatch(0)
	p.uniform = p.newCompiler()
	p.uniform.scalar = true
	p.root = p.query(plan.Query)
	if plan.InPlace != nil {
		p.updater = p.newUpdater()
	}
	p.row = make([]sqlvalue.Value, len(plan.Query.Outputs))
	return p
}

type gaveUp struct{}

// giveUp leaves the statement to SQLite.
func giveUp() { panic(gaveUp{}) }

func (p *Program) begin(args []sqlvalue.Value) {
	p.runs++
	copy(p.variables, args)
	p.unit.reset(1)
}

// end is deferred by a run, and reports whether it got to its end.
func (p *Program) end(finished *bool) {
	for _, release := range p.releases {
		release()
	}
	clear(p.variables)
	clear(p.row)
	switch stop := recover().(type) {
	case nil:
		*finished = true
	case gaveUp:
	default:
		panic(stop)
	}
}

// poll gives up once the context is done.
func (p *Program) poll() {
	if p.Context.Err() != nil {
		giveUp()
	}
}

// Rows passes up to most of the query's rows to yield, which must not keep them, until that returns false. If it does
// not finish, SQLite must run the statement; the rows so far are then the first that it will give.
func (p *Program) Rows(args []sqlvalue.Value, most int, yield func([]sqlvalue.Value) bool) (finished bool) {
	defer p.end(&finished)
	p.begin(args)
	p.root.run(most, func(columns []*vector, from, to int) bool {
		for i := from; i < to; i++ {
			for c, column := range columns {
				p.row[c] = column.value(i)
			}
			if !yield(p.row) {
				return false
			}
		}
		return true
	})
	return
}
