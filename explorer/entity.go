package explorer

import (
	"context"
	"fmt"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// How many of a list the inspector shows.
const (
	maxInstances = 100
	maxReferrers = 100
)

type entityRequest struct {
	Handle store.Handle `json:"handle"`
}

type entity struct {
	Alive         bool        `json:"alive"`
	Template      string      `json:"template"`
	Components    []component `json:"components"`
	Referrers     []referrer  `json:"referrers"`
	MoreReferrers bool        `json:"moreReferrers"`
}

type component struct {
	Name string    `json:"name"`
	Rows [][]field `json:"rows"` // by instance, then in the order declared
	More int       `json:"more"` // instances left out
}

type field struct {
	value
	Original string `json:"original,omitempty"` // what the entity's template has, if that is different
	Template string `json:"template,omitempty"` // of the entity that a ref points at
}

type referrer struct {
	Handle    store.Handle `json:"handle"`
	Template  string       `json:"template"`
	Component string       `json:"component"`
	Field     string       `json:"field"`
}

func (h *handler) entity(ctx context.Context, request entityRequest) (e entity, err error) {
	err = h.world.ViewContext(ctx, func(tx *store.Tx) error {
		if e.Alive = tx.Alive(request.Handle); !e.Alive {
			return nil
		}
		e.Template = tx.Entity(request.Handle).Template()
		e.Referrers, e.MoreReferrers = referrersOf(tx, request.Handle)
		e.Components, err = componentsOf(tx, tx.Entity(request.Handle))
		return err
	})
	return e, err
}

func referrersOf(tx *store.Tx, h store.Handle) (referrers []referrer, more bool) {
	referrers = []referrer{}
	for r := range tx.Referrers(h) {
		if len(referrers) == maxReferrers {
			return referrers, true
		}
		referrers = append(referrers, referrer{r.Handle, tx.Entity(r.Handle).Template(), r.Component, r.Field})
	}
	return referrers, false
}

func componentsOf(tx *store.Tx, e store.Entity) ([]component, error) {
	originals := map[string][]schema.Values{}
	if template, err := tx.Schema().Resolve(e.Template()); err == nil {
		for _, part := range template.Parts {
			originals[part.Component] = part.Rows()
		}
	}
	components := []component{}
	for _, name := range e.Components() {
		declared, err := tx.Schema().Component(name)
		if err != nil {
			return nil, err
		}
		rows := e.List(name)
		c := component{Name: name, More: max(len(rows)-maxInstances, 0)}
		for i, row := range rows[:len(rows)-c.More] {
			var original schema.Values
			if i < len(originals[name]) {
				if original, err = declared.Complete(originals[name][i]); err != nil {
					return nil, err
				}
			}
			c.Rows = append(c.Rows, fieldsOf(tx, declared, row, original))
		}
		components = append(components, c)
	}
	return components, nil
}

func fieldsOf(tx *store.Tx, c schema.Component, row, original schema.Values) []field {
	fields := make([]field, len(c.Fields))
	for i, f := range c.Fields {
		fields[i].value = fieldValue(f, row[f.Name])
		if was, ok := original[f.Name]; ok && was != row[f.Name] {
			fields[i].Original = fieldValue(f, was).Text
		}
		if target, ok := row[f.Name].(store.Handle); ok && f.Type == schema.TypeRef && target != 0 {
			fields[i].Template = tx.Entity(target).Template()
		}
	}
	return fields
}

type setRequest struct {
	Handle    store.Handle `json:"handle"`
	Component string       `json:"component"`
	Instance  int          `json:"instance"`
	Field     string       `json:"field"`
	Text      string       `json:"text"`
}

func (h *handler) set(ctx context.Context, request setRequest) (nothing, error) {
	if err := h.mayWrite(); err != nil {
		return nothing{}, err
	}
	return nothing{}, h.limited(ctx, func(ctx context.Context) error { return h.world.UpdateContext(ctx, request.apply) })
}

// apply changes one field, and never adds a component that the game has removed since the page showed it.
func (r setRequest) apply(tx *store.Tx) error {
	c, err := tx.Schema().Component(r.Component)
	if err != nil {
		return err
	}
	f, err := c.Field(r.Field)
	if err != nil {
		return err
	}
	v, err := parseField(f, r.Text)
	if err != nil {
		return err
	}
	if !tx.Alive(r.Handle) {
		return fmt.Errorf("there is no entity %d", r.Handle)
	}
	e := tx.Entity(r.Handle)
	switch rows := e.List(c.Name); {
	case len(rows) == 0:
		return fmt.Errorf("entity %d has no %s", r.Handle, c.Name)
	case r.Instance < 0 || r.Instance >= len(rows):
		return fmt.Errorf("entity %d has no instance %d of %s", r.Handle, r.Instance, c.Name)
	case c.Multiple:
		rows[r.Instance][f.Name] = v
		e.SetList(c.Name, rows)
	default:
		e.Set(c.Name, schema.Values{f.Name: v})
	}
	return nil
}
