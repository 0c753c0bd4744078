package loader

import (
	"slices"
	"strings"

	"github.com/ecsql/ecsql/loader/internal/source"
	"github.com/ecsql/ecsql/loader/internal/yamltext"
	"github.com/ecsql/ecsql/schema"
)

// The world checks its rules at commit, and stops at the first that is broken. These checks find them all, each at its
// place in the files.

// counts reports whether the entity will have a component that it is given. An unloaded one has no transient ones.
func (o *objectReader) counts(k *kind) bool { return !o.unloaded || k.Storage != schema.Transient }

func (o *objectReader) checkRequired(recipe *recipe, parts []part, at source.Place) {
	for _, k := range o.kinds {
		for _, required := range k.requires {
			if !o.counts(k) || !recipe.has(k, parts) || recipe.has(required, parts) {
				continue
			}
			where := at
			for _, p := range parts {
				if p.kind == k || p.kind == required {
					where = p.at
				}
			}
			o.Fail(where, "%s requires %s, which the object lacks", k.Name, required.Name)
		}
	}
}

// checkRows checks every row that the entity will have, whether the object or its template gives it.
func (o *objectReader) checkRows(recipe *recipe, parts []part, at source.Place) {
	for _, k := range o.kinds {
		inherited := recipe.rows[k.index]
		switch p := findPart(parts, k); {
		case !o.counts(k):
		case p == nil || !p.drop && len(p.rows) == 0 && len(inherited) > 0:
			for _, start := range inherited {
				switch unset := slices.Contains(start, nil); {
				case unset && k.Storage == schema.Transient: // Exports give no such values, so they start at zero.
					o.checkRow(k, k.complete(start), row{at: at})
				case unset || k.shared: // All else has been checked with the template.
					o.checkRow(k, start, row{at: at})
				}
			}
		case p.drop:
		case len(p.rows) == 0:
			o.checkRow(k, k.defaults, row{at: p.at})
		case !k.Multiple && len(inherited) > 0:
			o.checkRow(k, inherited[0], p.rows[0])
		default:
			for _, given := range p.rows {
				o.checkRow(k, k.defaults, given)
			}
		}
	}
}

func (o *objectReader) checkRow(k *kind, start []any, given row) {
	k.checkGiven(start, given, o.Report)
	k.warnOfLostZ(start, given, o.Report)
	if !k.bounded && !k.shared {
		return
	}
	values := given.over(start)
	if k.bounded {
		o.checkBounds(k, values, given)
	}
	o.checkShared(k, values, given)
}

func (o *objectReader) checkBounds(k *kind, values []any, given row) {
	if err := k.CheckBounds(k.named(values)); err != nil {
		for _, fault := range schemaFaults(err) {
			o.Fail(given.placeOf(k.field(fault.Field)), "%v", fault)
		}
	}
}

func (o *objectReader) checkShared(k *kind, values []any, given row) {
	for i, value := range values {
		use := ref{at: o.spot(given.placeOf(i)), kind: int32(k.index), field: int32(i)}
		switch value := value.(type) {
		case schema.Handle:
			use.to = value
			o.noteRef(use)
		case objectName:
			if _, known := o.names[value]; !known {
				o.nameUses = append(o.nameUses, nameUse{value, use})
			}
		}
	}
	if !o.streamed {
		o.checkClaims(k, values, given)
	}
}

func (o *objectReader) checkClaims(k *kind, values []any, given row) {
	for _, c := range k.claims(values) {
		at := given.at
		if c.group != soleRow {
			at = given.placeOf(k.groups[c.group][0])
		}
		switch first, twice := o.taken[c]; {
		case !twice:
			o.taken[c] = o.spot(at)
		case c.group == soleRow:
			o.Fail(at, "%s is a singleton, and the object at %v has it too", k.Name, o.place(first))
		default:
			var labels []string
			for _, field := range k.groups[c.group] {
				labels = append(labels, k.labels[field])
			}
			o.Fail(at, "%s must be unique, but %.80s is also at %v", strings.Join(labels, " with "), c.value, o.place(first))
		}
	}
}

// A claim is something that only one row in a world may hold: a value of a group of unique fields.
type claim struct {
	kind, group int32
	value       string
}

// soleRow is the group of the claim to be a singleton's one row.
const soleRow = -1

func (k *kind) claims(row []any) (claims []claim) {
	if k.Singleton {
		claims = append(claims, claim{int32(k.index), soleRow, ""})
	}
	for i, group := range k.groups {
		var texts []string
		for _, field := range group {
			if value := row[field]; value != nil && value != schema.Handle(0) { // As in SQL, none equals nothing.
				texts = append(texts, yamltext.Quote(k.Fields[field].Format(value), true))
			}
		}
		if len(texts) == len(group) {
			claims = append(claims, claim{int32(k.index), int32(i), strings.Join(texts, ", ")})
		}
	}
	return claims
}
