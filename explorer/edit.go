package explorer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// An edit is one of the inspector's writes. It returns the entity that it was about.
type edit interface {
	apply(*store.Tx) (store.Handle, error)
}

type edited struct {
	Handle store.Handle `json:"handle"`
}

// edits makes the route of one kind of edit.
func edits[E edit](h *handler) route {
	return takes(func(ctx context.Context, e E) (answer edited, err error) {
		err = h.limited(ctx, func(ctx context.Context) error {
			return h.update(ctx, moment{}, func(tx *store.Tx) (err error) {
				answer.Handle, err = e.apply(tx)
				return err
			})
		})
		return answer, err
	})
}

// A typed is what a user put into the editor of a field.
type typed struct {
	Text    string    `json:"text"`
	Literal bool      `json:"literal"` // the text is a string as it stands, quotes and backslashes included
	Axes    []*string `json:"axes"`    // of a vector, in place of the text; nil where the axis keeps its value
}

// replacing returns the value that takes the place of the current one.
func (t typed) replacing(f schema.Field, current any) (any, error) {
	switch {
	case t.Literal:
		return f.Convert(t.Text)
	case t.Axes == nil:
		return parseField(f, t.Text)
	}
	axes := fieldValue(f, current).axes()
	if len(t.Axes) != len(traitsOf(f).Axes) {
		return nil, fmt.Errorf("a %s does not have %d axes", f.Type, len(t.Axes))
	}
	for i, text := range t.Axes {
		if text != nil {
			axes[i] = *text
		}
	}
	return f.Parse("(" + strings.Join(axes, ", ") + ")")
}

// An instance names one row of an entity.
type instance struct {
	Handle    store.Handle `json:"handle"`
	Component string       `json:"component"`
	Instance  int          `json:"instance"`
}

// rows returns all that the entity has of the component, or an error if the game has removed the instance since the
// page showed it.
func (i instance) rows(tx *store.Tx) ([]schema.Values, error) {
	if err := checkAlive(tx, i.Handle); err != nil {
		return nil, err
	}
	rows := tx.Entity(i.Handle).Stored().List(i.Component)
	switch {
	case tx.Err() != nil:
		return nil, tx.Err()
	case len(rows) == 0:
		return nil, fmt.Errorf("entity %d has no %s", i.Handle, i.Component)
	case i.Instance < 0 || i.Instance >= len(rows):
		return nil, fmt.Errorf("entity %d has no instance %d of %s", i.Handle, i.Instance, i.Component)
	}
	return rows, nil
}

func checkAlive(tx *store.Tx, h store.Handle) error {
	if !tx.Alive(h) {
		return fmt.Errorf("there is no entity %d", h)
	}
	return nil
}

// A setRequest changes one field.
type setRequest struct {
	instance
	Field string `json:"field"`
	typed
}

func (r setRequest) apply(tx *store.Tx) (store.Handle, error) {
	c, f, err := declaredField(tx.Schema(), r.Component, r.Field)
	if err != nil {
		return 0, err
	}
	rows, err := r.rows(tx)
	if err != nil {
		return 0, err
	}
	v, err := r.replacing(f, rows[r.Instance][f.Name])
	if err != nil {
		return 0, err
	}
	if c.Multiple {
		rows[r.Instance][f.Name] = v
		tx.Entity(r.Handle).SetList(c.Name, rows)
	} else {
		tx.Entity(r.Handle).Set(c.Name, schema.Values{f.Name: v})
	}
	return r.Handle, nil
}

// An addRequest adds a component, or an instance of a multiple one, together with what that requires.
type addRequest struct {
	Handle    store.Handle     `json:"handle"`
	Component string           `json:"component"`
	Fields    map[string]typed `json:"fields"` // the others take their defaults
}

func (r addRequest) apply(tx *store.Tx) (store.Handle, error) {
	if err := checkAlive(tx, r.Handle); err != nil {
		return 0, err
	}
	c, err := tx.Schema().Component(r.Component)
	if err != nil {
		return 0, err
	}
	row := schema.Values{}
	for name, t := range r.Fields {
		f, err := c.Field(name)
		if err != nil {
			return 0, err
		}
		row[f.Name], err = t.replacing(f, f.Initial())
		if err != nil {
			return 0, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	e := tx.Entity(r.Handle)
	rows := e.List(c.Name)
	if len(rows) > 0 && !c.Multiple {
		return 0, fmt.Errorf("entity %d has %s already", r.Handle, c.Name)
	}
	e.SetList(c.Name, append(rows, row))
	return r.Handle, addRequired(tx, e, c)
}

func addRequired(tx *store.Tx, e store.Entity, c schema.Component) error {
	for _, name := range c.Required {
		if _, has := e.Get(name); has || tx.Err() != nil {
			continue
		}
		required, err := tx.Schema().Component(name)
		if err != nil {
			return err
		}
		e.SetList(name, []schema.Values{{}})
		if err := addRequired(tx, e, required); err != nil {
			return err
		}
	}
	return tx.Err()
}

// A removeRequest takes away a component, or one instance of a multiple one.
type removeRequest struct{ instance }

func (r removeRequest) apply(tx *store.Tx) (store.Handle, error) {
	rows, err := r.rows(tx)
	if err != nil {
		return 0, err
	}
	tx.Entity(r.Handle).SetList(r.Component, slices.Delete(rows, r.Instance, r.Instance+1))
	return r.Handle, nil
}

// A spawnRequest makes an entity from a template, or with only a position if it names none.
type spawnRequest struct {
	Template string `json:"template"`
	Place    typed  `json:"place"` // x and y
}

func (r spawnRequest) apply(tx *store.Tx) (store.Handle, error) {
	var h store.Handle
	if r.Template == "" {
		h = tx.Spawn()
	} else {
		h = tx.SpawnFrom(r.Template)
	}
	if tx.Err() != nil {
		return 0, tx.Err()
	}
	positions := store.MustBind[store.Position](tx.World())
	p, _ := positions.Get(tx, h)
	place, err := r.Place.replacing(schema.Field{Name: "place", Type: schema.TypeVec2}, schema.Vec2{X: p.X, Y: p.Y})
	if err != nil {
		return 0, err
	}
	p.X, p.Y = place.(schema.Vec2).X, place.(schema.Vec2).Y
	positions.Set(tx, h, p)
	return h, nil
}

type loadRequest struct {
	Handle store.Handle `json:"handle"`
}

func (r loadRequest) apply(tx *store.Tx) (store.Handle, error) {
	tx.Load(r.Handle)
	return r.Handle, nil
}

type despawnRequest struct {
	Handle store.Handle `json:"handle"`
}

func (r despawnRequest) apply(tx *store.Tx) (store.Handle, error) {
	if err := checkAlive(tx, r.Handle); err != nil {
		return 0, err
	}
	tx.Despawn(r.Handle)
	return r.Handle, nil
}
