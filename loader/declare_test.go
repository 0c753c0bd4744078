package loader

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestClampIndexesAndColour(t *testing.T) {
	game := files{
		"a.components": `- name: unit
  indexes: [[army, hp]]
  fields:
    - {name: army, type: int, default: 0}
    - {name: hp, type: int, default: 5, min: 0, clamp: true}`,
		"ecsql.yaml": "color: Unit.ARMY",
	}
	g := mustLoad(t, game)
	unit := must(g.Schema.Component("unit"))(t)
	if diff := cmp.Diff([]any{[][]string{{"army", "hp"}}, true, "unit.army"}, []any{unit.Indexes, unit.Fields[1].Clamp, g.Colour}); diff != "" {
		t.Error(diff)
	}
	roundTrip(t, build(t, game.fs()))

	wantFaults(t, faultsOf(game.replacing("a.components", "min: 0, ", "")), "a.components:5:41: *clamp")
	wantFaults(t, faultsOf(game.replacing("a.components", "[[army, hp]]", "[army, hp]")), "a.components:2:12: indexes is ambiguous")
	wantFaults(t, faultsOf(game.replacing("a.components", "[army, hp]", "[amry, hp]")), `a.components:2:3: *did you mean "army"?`)
	wantFaults(t, faultsOf(game.replacing("a.components", "default: 5", "default: x")), `a.components:5:38: *not an int`)
	wantFaults(t, faultsOf(game.replacing("ecsql.yaml", "ARMY", "amry")), `ecsql.yaml:1:1: *did you mean "army"?`)
}
