package explorer

import (
	"cmp"
	"context"
	"strings"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A catalog is what a world declares, which seldom changes, and how much it holds of each.
type catalog struct {
	World struct {
		Title      string          `json:"title"`
		Colour     string          `json:"colour"`
		Writable   bool            `json:"writable"`
		Access     string          `json:"access"` // says why
		Components []componentInfo `json:"components"`
		Templates  []templateInfo  `json:"templates"`
		Spawnable  []string        `json:"spawnable"` // the templates that are not abstract
	} `json:"world"`
	Counts struct {
		Rows map[string]int `json:"rows"` // by component
		Made map[string]int `json:"made"` // by template
	} `json:"counts"`
}

type componentInfo struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Storage     schema.Storage `json:"storage"`
	Multiple    bool           `json:"multiple"`
	Singleton   bool           `json:"singleton"`
	Required    []string       `json:"required"`
	Fields      []fieldInfo    `json:"fields"`
}

type fieldInfo struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Description string   `json:"description"`
	Values      []string `json:"values"`
	Rules       string   `json:"rules"`
	Initial     value    `json:"initial"`
	traits
}

type templateInfo struct {
	Name        string `json:"name"`
	Parent      string `json:"parent"` // the first
	Description string `json:"description"`
}

func (h *handler) catalog(ctx context.Context, at moment) (c catalog, err error) {
	c.World.Title = h.Title
	c.World.Colour = h.Colour
	c.World.Access = "edits and SQL change the world, between ticks"
	c.World.Writable = true
	if err := h.mayWrite(); err != nil {
		c.World.Access = err.Error()
		c.World.Writable = false
	}
	err = h.view(ctx, at, func(tx *store.Tx) (err error) {
		c.Counts.Rows, err = countRows(tx, at)
		c.Counts.Made = countTemplates(tx)
		c.World.Components = describeComponents(tx.Schema())
		c.World.Templates = describeTemplates(tx.Schema())
		c.World.Spawnable = spawnable(tx.Schema())
		if declared, f, err := namedField(tx.Schema(), h.Colour); err == nil {
			c.World.Colour = declared.Name + "." + f.Name
		}
		return err
	})
	return c, err
}

// namedField finds "component.field", in any spelling.
func namedField(s *schema.Schema, name string) (schema.Component, schema.Field, error) {
	component, field, _ := strings.Cut(name, ".")
	return declaredField(s, component, field)
}

func describeComponents(s *schema.Schema) []componentInfo {
	var infos []componentInfo
	for _, c := range s.Components() {
		fields := make([]fieldInfo, len(c.Fields))
		for i, f := range c.Fields {
			fields[i] = fieldInfo{f.Name, f.TypeName(), f.Description, f.Values, rulesOf(f), fieldValue(f, f.Initial()), traitsOf(f)}
		}
		infos = append(infos, componentInfo{c.Name, c.Description, c.Storage, c.Multiple, c.Singleton, c.Required, fields})
	}
	return infos
}

func rulesOf(f schema.Field) string {
	var rules []string
	add := func(holds bool, rule string) {
		if holds {
			rules = append(rules, rule)
		}
	}
	if f.Default != nil {
		rules = append(rules, "default "+fieldValue(f, f.Default).Text)
	}
	add(f.Min != "", "min "+f.Min)
	add(f.Max != "", "max "+f.Max)
	add(f.Clamp, "clamped")
	add(f.Unique, "unique")
	add(f.Index, "indexed")
	add(f.OnDelete != "", "on delete "+string(f.OnDelete))
	return strings.Join(rules, ", ")
}

func describeTemplates(s *schema.Schema) []templateInfo {
	infos := []templateInfo{}
	for _, t := range s.Templates() {
		if resolved, err := s.Resolve(t.Name); err == nil {
			infos = append(infos, templateInfo{t.Name, cmp.Or(t.AllParents()...), resolved.Description})
		}
	}
	return infos
}

func spawnable(s *schema.Schema) []string {
	names := []string{}
	for _, t := range s.Templates() {
		if !t.Abstract {
			names = append(names, t.Name)
		}
	}
	return names
}

func countTemplates(tx *store.Tx) map[string]int {
	counts := map[string]int{}
	if len(tx.Schema().Templates()) > 0 {
		for h := range tx.Entities(store.Condition{}) {
			counts[tx.Entity(h).Template()]++
		}
	}
	return counts
}

// countRows asks SQL only where the world's own figure, which is of entities in the newest version, will not do.
func countRows(tx *store.Tx, m moment) (map[string]int, error) {
	counts := tx.World().Stats().Components
	for _, c := range tx.Schema().Components() {
		if c.Multiple || m.At != nil {
			var rows int
			if err := tx.Get(&rows, "SELECT count(*) FROM "+sqltext.Quote(c.Name)); err != nil {
				return nil, err
			}
			counts[c.Name] = rows
		}
	}
	return counts, nil
}
