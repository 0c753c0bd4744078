package explorer

import (
	"context"
	"strings"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// How many of a list the inspector shows.
const (
	maxInstances = 100
	maxReferrers = 100
	maxItems     = 100
)

type entityRequest struct {
	moment
	Handle store.Handle `json:"handle"`
}

type entity struct {
	Alive         bool        `json:"alive"`
	Unloaded      bool        `json:"unloaded"`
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
	Original string  `json:"original,omitempty"` // what the entity's template has, if that is different
	Template string  `json:"template,omitempty"` // of the entity that a ref points at
	Items    []value `json:"items,omitempty"`    // the first of a list
	Length   int     `json:"length,omitempty"`
}

type referrer struct {
	Handle    store.Handle `json:"handle"`
	Template  string       `json:"template"`
	Component string       `json:"component"`
	Field     string       `json:"field"`
}

func (h *handler) entity(ctx context.Context, request entityRequest) (e entity, err error) {
	err = h.view(ctx, request.moment, func(tx *store.Tx) error {
		e.Alive = tx.Alive(request.Handle)
		if !e.Alive {
			return nil
		}
		stored := tx.Entity(request.Handle).Stored()
		e.Unloaded = !tx.Loaded(request.Handle)
		e.Template = stored.Template()
		e.Referrers, e.MoreReferrers = referrersOf(tx, request.Handle)
		e.Components, err = componentsOf(tx, stored)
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
		referrers = append(referrers, referrer{r.Handle, templateOf(tx, r.Handle), r.Component, r.Field})
	}
	return referrers, false
}

// templateOf also says so of an entity that is unloaded.
func templateOf(tx *store.Tx, h store.Handle) string {
	template := tx.Entity(h).Stored().Template()
	if tx.Loaded(h) || !tx.Alive(h) {
		return template
	}
	return strings.TrimSpace(template + " (unloaded)")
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
				original, err = declared.Complete(originals[name][i])
				if err != nil {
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
		if fields[i].Kind == kindHandle {
			fields[i].Template = templateOf(tx, row[f.Name].(store.Handle))
		}
		items := f.Items(row[f.Name])
		fields[i].Length = len(items)
		for _, item := range items[:min(len(items), maxItems)] {
			fields[i].Items = append(fields[i].Items, fieldValue(f.Item(), item))
		}
	}
	return fields
}

type valueRequest struct {
	entityRequest
	Component string `json:"component"`
	Field     string `json:"field"`
}

// value returns one field exactly, for the map's tooltip, or nil if the entity lacks it.
func (h *handler) value(ctx context.Context, request valueRequest) (v *value, err error) {
	err = h.view(ctx, request.moment, func(tx *store.Tx) error {
		c, f, err := declaredField(tx.Schema(), request.Component, request.Field)
		if err != nil {
			return err
		}
		if values, has := tx.Entity(request.Handle).Get(c.Name); has {
			v = new(fieldValue(f, values[f.Name]))
		}
		return nil
	})
	return v, err
}

func declaredField(s *schema.Schema, component, field string) (schema.Component, schema.Field, error) {
	c, err := s.Component(component)
	if err != nil {
		return c, schema.Field{}, err
	}
	f, err := c.Field(field)
	return c, f, err
}
