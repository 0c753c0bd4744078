package loader

import (
	"slices"

	"github.com/ecsql/ecsql/internal/residence"
	"github.com/ecsql/ecsql/internal/transient"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A differ works out how entities differ from their templates.
type differ struct {
	*catalog
	tx      *store.Tx
	whole   bool            // every entity is exported
	handles []schema.Handle // of the loaded ones that are exported, in order
	outward map[string]link // by field, the first ref that leads to none of handles
	taken   map[claim]bool  // by transient components
}

type link struct{ from, to schema.Handle }

func newDiffer(tx *store.Tx, handles []schema.Handle, whole bool) *differ {
	return &differ{catalog: newCatalog(tx.Schema(), nil), tx: tx, whole: whole, handles: handles, outward: map[string]link{}, taken: map[claim]bool{}}
}

// leadsOut reports whether value is a ref to an entity that is not exported.
func (d *differ) leadsOut(value any) bool {
	to, _ := value.(schema.Handle)
	if to == 0 {
		return false
	}
	_, found := slices.BinarySearch(d.handles, to)
	return !found && (!d.whole || !d.tx.Alive(to))
}

// difference returns what an object must say to become the entity. A position comes first, even if it is the
// template's, so that a move always changes one line.
func (d *differ) difference(e store.Entity, recipe *recipe, where residence.Kind) (parts []printedPart) {
	has := make([]bool, len(d.kinds))
	for _, name := range e.Components() {
		has[d.kind(name).index] = true
	}
	if where == residence.Loaded {
		d.settleTransients(recipe, has)
	}
	for _, k := range d.kinds {
		switch inherited := recipe.rows[k.index]; {
		case k.Storage == schema.Transient && where != residence.Loaded:
		case !has[k.index] && len(inherited) > 0:
			parts = append(parts, printedPart{kind: k, drop: true})
		case has[k.index] && k.Storage != schema.Transient:
			part, differs := k.difference(d.rows(e, k), inherited)
			if k.Name == "position" {
				parts = slices.Insert(parts, 0, part)
			} else if differs {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func (d *differ) rows(e store.Entity, k *kind) (rows [][]any) {
	for _, values := range e.List(k.Name) {
		row := k.row(values)
		rows = append(rows, row)
		for i, value := range row {
			if !d.whole && d.leadsOut(value) && d.outward[k.labels[i]] == (link{}) {
				d.outward[k.labels[i]] = link{e.Handle(), value.(schema.Handle)}
			}
		}
	}
	return rows
}

// difference blanks the values of rows that go without saying, and reports whether the part is needed at all.
func (k *kind) difference(rows, inherited [][]any) (part printedPart, differs bool) {
	if slices.EqualFunc(rows, inherited, slices.Equal) {
		return printedPart{kind: k}, false
	}
	base := k.defaults
	if !k.Multiple && len(inherited) > 0 {
		base = inherited[0]
	}
	for _, row := range rows {
		for i := range row {
			if row[i] == base[i] {
				row[i] = nil
			}
		}
	}
	return printedPart{kind: k, rows: rows}, true
}

// settleTransients decides which transient components an entity gets. As when a world is reopened, that depends on
// what is saved alone: they are those of its template, but for any that would break a rule.
func (d *differ) settleTransients(recipe *recipe, has []bool) {
	var offered []*kind
	for _, k := range d.kinds {
		if k.Storage == schema.Transient {
			has[k.index] = false
			if len(recipe.rows[k.index]) > 0 {
				offered = append(offered, k)
			}
		}
	}
	transient.Settle(rebuilt{d, recipe, has}, offered, func(k *kind) []*kind { return k.requires })
}

// A rebuilt entity is a transient.Entity.
type rebuilt struct {
	differ *differ
	recipe *recipe
	has    []bool
}

func (e rebuilt) Offer(k *kind)    { e.has[k.index] = e.differ.admits(k, e.recipe.rows[k.index]) }
func (e rebuilt) Has(k *kind) bool { return e.has[k.index] }
func (e rebuilt) Withdraw(k *kind) { e.has[k.index] = false }

// admits reports whether one more entity can have these rows of a transient component.
func (d *differ) admits(k *kind, rows [][]any) bool {
	if !k.bounded && !k.shared {
		return true
	}
	sound := true
	for _, row := range rows {
		row = k.complete(row)
		for _, c := range k.claims(row) {
			sound = sound && !d.taken[c]
			d.taken[c] = true
		}
		sound = sound && !slices.ContainsFunc(row, d.leadsOut) && k.CheckBounds(k.named(row)) == nil
	}
	return sound
}
