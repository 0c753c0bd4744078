package sqlplan

import (
	"slices"

	"github.com/ecsql/ecsql/store/internal/sqlparse"
	"github.com/ecsql/ecsql/store/internal/sqlvalue"
)

// A planner works on one statement.
type planner struct {
	*Database
	parameters []sqlvalue.Kind

	exprs     map[identity]*Expr
	searches  map[*Source]*sqlparse.Table // whose arguments have yet to be resolved
	limits    []int                       // the parameters that are a LIMIT or an OFFSET
	sources   int
	aliases   int
	variables int
	crossings int // of a boundary by a name
	work      int
}

// Make plans a statement that SQLite has prepared. Its error is a [*sqlparse.Declined].
func Make(db *Database, sql string, st *sqlparse.Statement, parameters []sqlvalue.Kind) (_ *Plan, err error) {
	defer sqlparse.Catch(&err)
	p := &planner{
		Database: db, parameters: parameters, variables: len(parameters),
		exprs: map[identity]*Expr{}, searches: map[*Source]*sqlparse.Table{},
	}
	whole := newText(sql, sqlparse.Span{To: len(sql)}, -1)
	plan := p.statement(environment{text: whole}.with(st.With), st)
	p.arrange(plan.Query, whole)
	plan.Variables = p.variables
	if p.aliases > 1 {
		plan.Decisive = p.limits
	}
	return plan, nil
}

// spend bounds the work on a statement whose CTEs multiply.
func (p *planner) spend(at int) {
	const budget = 50_000
	p.work++
	if p.work > budget {
		sqlparse.Decline(at, "a statement that grows too large when its parts are written out")
	}
}

func (p *planner) statement(env environment, st *sqlparse.Statement) *Plan {
	plan := &Plan{Verb: st.Verb}
	if st.Verb == sqlparse.Select || st.Verb == sqlparse.Insert {
		plan.Into, plan.Columns = st.Target.Name, st.Columns
		plan.Query, _ = p.query(env, st.Query, false)
		return plan
	}
	q := &Query{}
	s := &scope{environment: env}
	st.Target.InMain = true
	target := p.relation(s, q, &st.Target)
	if len(q.sources) != 1 || !q.sources[0].HasSlots() || q.sources[0].Searches() {
		sqlparse.Decline(st.Target.From, "a write to "+st.Target.Name.Text)
	}
	plan.Query, plan.Target = q, q.sources[0]
	s.target = target
	p.from(s, q, st.Query.From)
	q.where = append(q.where, p.conditions(s, st.Query.Where)...)
	q.Outputs = []*Expr{p.read(Handle, plan.Target)}
	if plan.Target.Multiple() {
		q.Outputs = append(q.Outputs, p.read(Instance, plan.Target))
	}
	if st.Verb == sqlparse.Update {
		p.assignments(s, plan, st)
	}
	return plan
}

func (p *planner) assignments(s *scope, plan *Plan, st *sqlparse.Statement) {
	old := s.target.columns
	assigned := make([]*Expr, len(old))
	for i, name := range st.Columns {
		at := slices.IndexFunc(old, func(c column) bool { return sameName(c.name, name.Text) })
		if at < 0 {
			sqlparse.Decline(name.From, "a rowid")
		}
		assigned[at] = p.resolve(s, st.Query.Results[i].Expr)
		if assigned[at].aggregates {
			sqlparse.Decline(name.From, "an aggregate in SET")
		}
	}
	if p.inPlace(plan, old, assigned) {
		return
	}
	for i, e := range assigned {
		if e == nil {
			e = old[i].use(st.Target.From)
		}
		plan.Query.Outputs = append(plan.Query.Outputs, e)
	}
}

// inPlace plans an UPDATE that moves no row and converts no text, if it is one.
func (p *planner) inPlace(plan *Plan, old []column, assigned []*Expr) bool {
	if plan.Target.Class != Component || plan.Target.Multiple() || assigned[0] != nil {
		return false
	}
	outputs := []*Expr{p.read(Slot, plan.Target)}
	for i, e := range assigned {
		field := old[i].expr
		switch {
		case e == nil:
			continue
		case field == nil || e.Kind != sqlvalue.Null && e.Kind != field.Kind && (!e.Kind.Numeric() || !field.Kind.Numeric()):
			plan.InPlace = nil
			return false
		case field.Kind == sqlvalue.Float || e.Kind == sqlvalue.Null:
			e = p.convert(e, field.Kind)
		}
		outputs = append(outputs, e)
		plan.InPlace = append(plan.InPlace, field.Column)
	}
	plan.Query.Outputs = outputs
	return true
}
