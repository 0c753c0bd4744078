package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheLookoutAccountsForEveryShip(t *testing.T) {
	play := func() map[string][]string {
		var out strings.Builder
		if err := run(&out, 1, 1e6); err != nil {
			t.Fatal(err)
		}
		ships := map[string][]string{}
		for _, m := range regexp.MustCompile(`(\w+ of the \w+) (.+)`).FindAllStringSubmatch(out.String(), -1) {
			ships[m[2]] = append(ships[m[2]], m[1])
		}
		return ships
	}
	ships := play()
	sighted, afloat := ships["is sighted"], ships["is still afloat"]
	ends := slices.Sorted(slices.Values(slices.Concat(ships["sinks"], afloat)))
	if len(sighted) != 6 || !slices.Equal(ends, slices.Sorted(slices.Values(sighted))) {
		t.Errorf("each of six ships should be sighted, and then sink or stay afloat: %q", ships)
	}
	if left := strings.Join(afloat, " "); strings.Contains(left, "north") == strings.Contains(left, "south") {
		t.Errorf("one navy should be left: %q", afloat)
	}
	if again := play()["is still afloat"]; !slices.Equal(again, afloat) {
		t.Errorf("the same seed left %q and then %q", afloat, again)
	}
}
