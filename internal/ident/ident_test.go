package ident

import "testing"

func TestFold(t *testing.T) {
	if got := Fold("_Max_ÄP"); got != "maxäp" {
		t.Errorf("got %q", got)
	}
}
