package schema_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ecsql/ecsql/schema"
)

type Carried struct {
	By    schema.Handle
	Holds schema.TemplateName
}

func prefabs(t *testing.T, templates ...schema.Template) (*schema.Schema, error) {
	t.Helper()
	sail := schema.Component{Name: "sail", Required: []string{"hull"}}
	return mustNew(t, schema.Of[Hull](), schema.Of[Turret](schema.Multiple()), schema.Of[Carried](), sail).WithTemplates(templates...)
}

func parts(list ...schema.Part) []schema.Part { return list }

func TestALaterParentWinsFieldByField(t *testing.T) {
	s, err := prefabs(t,
		schema.Template{Name: "rigged", Abstract: true, Parts: parts(part("sail", nil)), Children: []schema.Child{{Template: "plated"}}},
		schema.Template{Name: "plated", Description: "Tough", Parts: parts(part("hull", schema.Values{"plates": 5, "max_plates": 30}))},
		schema.Template{Name: "big", Abstract: true, Parts: parts(part("hull", schema.Values{"plates": 25}))},
		schema.Template{Name: "ship", Parents: []string{"rigged", "plated", "big"}},
		schema.Template{Name: "hulk", Parents: []string{"ship"}, Children: []schema.Child{}})
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, s, "ship", part("hull", schema.Values{"plates": int64(25), "max_plates": int64(30)}), part("position", nil), part("sail", nil))
	ship, _ := s.Resolve("ship")
	hulk, _ := s.Resolve("hulk")
	if ship.Abstract || ship.Description != "Tough" || len(ship.Children) != 1 || len(hulk.Children) != 0 || hulk.Parent != "ship" {
		t.Errorf("the ship is %+v, and the hulk %+v", ship, hulk)
	}
}

func TestFaultyPrefabsNameTheirPlace(t *testing.T) {
	a := func(children ...schema.Child) schema.Template { return schema.Template{Name: "a", Children: children} }
	base := schema.Template{Name: "base", Abstract: true}
	for want, templates := range map[string][]schema.Template{
		`parent 0 0: template "b": its parents form a cycle: b -> a -> b`:                       {{Name: "a", Parents: []string{"base", "b"}}, {Name: "b", Parents: []string{"base", "a"}}},
		`children 1 0: template "a": its children have no end: a -> a`:                          {a(schema.Child{}, schema.Child{Template: "a"})},
		`children 0 0: template "b": its children have no end: b -> b`:                          {a(schema.Child{Template: "b"}), {Name: "b", Parent: "a"}},
		`children 0 0: template "a": child 1: "base" is abstract, so it cannot be spawned`:      {a(schema.Child{Template: "base"})},
		`children 0 0: template "a": child 1: there is no template "bse"; did you mean "base"?`: {a(schema.Child{Template: "bse"})},
		`children 0 0: template "a": child 1: ref: hull.plates is of type int, not ref`:         {a(schema.Child{Ref: "hull.plates"})},
		`children 0 0: template "a": child 1: sail requires hull, which the template lacks`:     {a(schema.Child{Parts: parts(part("sail", nil))})},
		` 0 0: template "a": carried.holds: there is no template "zzz"`:                         {{Name: "a", Parts: parts(part("carried", schema.Values{"holds": "zzz"}))}},
		` 0 1: template "a": turret.side: "x" is not one of port, it's aft`: {
			{Name: "a", Parts: parts(schema.Part{Component: "turret", Instances: []schema.Values{{}, {"side": "x"}}})},
		},
	} {
		_, err := prefabs(t, append(templates, base)...)
		fault, ok := errors.AsType[*schema.Error](err)
		if !ok || fmt.Sprintf("%s %d %d: %v", fault.Key, fault.Child, fault.Instance, err) != want {
			t.Errorf("got %v (%#v), want %s", err, fault, want)
		}
	}
}

// ladder makes each template inherit from, or spawn, the two before it, so the paths to the first are past counting.
func ladder(n int, spawns bool) (templates []schema.Template) {
	for i := range n {
		t := schema.Template{Name: fmt.Sprint("t", i), Parts: parts(part("hull", schema.Values{"plates": i % 20}))}
		for _, before := range []int{i - 1, i - 2} {
			if before >= 0 && spawns {
				t.Children = append(t.Children, schema.Child{Template: fmt.Sprint("t", before)})
			} else if before >= 0 {
				t.Parents = append(t.Parents, fmt.Sprint("t", before))
			}
		}
		templates = append(templates, t)
	}
	return templates
}

func TestResolvingIsLinear(t *testing.T) {
	for name, templates := range map[string]func(n int) []schema.Template{
		"parents":  func(n int) []schema.Template { return ladder(n, false) },
		"children": func(n int) []schema.Template { return ladder(n, true) },
		"one with many": func(n int) []schema.Template {
			list, last := ladder(n, false), schema.Template{Name: "last"}
			for _, t := range list {
				last.Parents = append(last.Parents, t.Name)
				last.Children = append(last.Children, schema.Child{Template: t.Name, Ref: "carried.by"})
			}
			return append(list, last)
		},
		"unknown parents": func(n int) []schema.Template {
			list := ladder(n, false)
			for i := range list {
				list[i].Parent = "missing"
			}
			return list
		},
	} {
		work := func(n int) float64 {
			list := templates(n)
			return testing.AllocsPerRun(1, func() { _, _ = prefabs(t, list...) })
		}
		if small, large := work(150), work(1500); large > 12*small {
			t.Errorf("%s: ten times as many take %v allocations, against %v", name, large, small)
		}
	}
	_, err := prefabs(t, ladder(40, true)...)
	wantInvalid(t, err, "it spawns over 65536 entities")
}

func TestAdoptCutsPrefabsToFit(t *testing.T) {
	s, _ := prefabs(t, schema.Template{Name: "bag", Abstract: true}, schema.Template{Name: "coin"})
	s, err := s.Adopt(schema.Template{Name: "old", Parents: []string{"gone", "coin"}, Children: []schema.Child{
		{Template: "bag"}, {Template: "coin", Ref: "gone.by", Parts: parts(part("sail", nil))}, {Template: "gone"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	old, _ := s.Resolve("old")
	if old.Parent != "coin" || len(old.Children) != 1 || len(old.Children[0].Parts) != 3 {
		t.Errorf("it is %+v", old)
	}
}
