package schema_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ecsql/ecsql/schema"
)

type Hull struct {
	MaxPlates int64 `ecs:"default=20,min=1"`
	Plates    int64 `ecs:"default=20,max=MaxPlates"`
}

type Turret struct{ Side Side }

func part(component string, values schema.Values) schema.Part {
	return schema.Part{Component: component, Values: values}
}

func fleet(t *testing.T) *schema.Schema {
	t.Helper()
	s, err := mustNew(t, schema.Of[Hull](), schema.Of[Turret](schema.Multiple()), schema.Component{Name: "sail", Required: []string{"hull"}}).WithTemplates(
		schema.Template{Name: "ark", Parent: "barge", Parts: []schema.Part{part("Hull", schema.Values{"plates": 50}), part("turret", nil)}},
		schema.Template{Name: "barge", Parent: "ship", Parts: []schema.Part{
			{Component: "sail", Drop: true}, {Component: "turret", Instances: []schema.Values{{"side": "port"}, {}}},
		}},
		schema.Template{Name: "ship", Description: "Floats", Parts: []schema.Part{
			part("hull", schema.Values{"maxPlates": 60, "plates": 1}), part("sail", nil), part("turret", nil),
		}},
	)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantParts(t *testing.T, s *schema.Schema, name string, want ...schema.Part) {
	t.Helper()
	got, err := s.Resolve(name)
	if diff := cmp.Diff(want, got.Parts, cmpopts.EquateEmpty()); diff != "" || err != nil {
		t.Errorf("%s: %v %s", name, err, diff)
	}
}

func TestInheritance(t *testing.T) {
	s := fleet(t)
	turrets := schema.Part{Component: "turret", Instances: []schema.Values{{"side": "port"}, {}}}
	edited, err := s.WithTemplates(schema.Template{Name: "ship", Parts: []schema.Part{part("hull", schema.Values{"max_plates": 70, "plates": 2})}})
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, s, "ark", part("hull", schema.Values{"max_plates": int64(60), "plates": int64(50)}), part("position", nil), turrets)
	wantParts(t, edited, "ark", part("hull", schema.Values{"max_plates": int64(70), "plates": int64(50)}), part("position", nil), turrets)
	if ark, _ := s.Resolve("ark"); ark.Description != "Floats" {
		t.Errorf("the description is %q", ark.Description)
	}
	if _, err := s.Resolve("raft"); !errors.Is(err, schema.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestFaultyTemplates(t *testing.T) {
	for want, template := range map[string]schema.Template{
		"ship -> ark -> barge -> ship": {Name: "ship", Parent: "ark"},
		`did you mean "ship"`:          {Name: "a", Parent: "shp"},
		"cannot name a template":       {Name: "../a"},
		"sail requires hull":           {Name: "a", Parts: []schema.Part{part("sail", nil)}},
		"above its max of 20":          {Name: "a", Parts: []schema.Part{part("hull", schema.Values{"plates": 21})}},
		"1.5 is not an int":            {Name: "a", Parts: []schema.Part{part("hull", schema.Values{"plates": 1.5})}},
		"listed twice":                 {Name: "a", Parts: []schema.Part{part("hull", nil), part("Hull", nil)}},
		"one set of values":            {Name: "a", Parts: []schema.Part{{Component: "hull", Instances: []schema.Values{{}}}}},
	} {
		_, err := fleet(t).WithTemplates(template)
		wantInvalid(t, err, want)
	}
}

func TestAdoptCutsTemplatesToFit(t *testing.T) {
	type hull struct {
		Plates int64 `ecs:"default=5,max=10"`
	}
	next := mustNew(t, schema.Of[hull](schema.Requires("keel")), schema.Of[Turret](), schema.Component{Name: "keel"})
	s, err := next.Adopt(fleet(t).Templates()...)
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, s, "ark", part("hull", schema.Values{"plates": int64(1)}), part("keel", nil), part("position", nil), part("turret", schema.Values{"side": "port"}))

	next, err = next.WithTemplates(schema.Template{Name: "ship"})
	if err == nil {
		s, err = next.Adopt(schema.Template{Name: "ship", Parts: []schema.Part{part("keel", nil)}}, schema.Template{Name: "orphan", Parent: "gone"})
	}
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, s, "ship", part("position", nil))
	wantParts(t, s, "orphan", part("position", nil))
}
