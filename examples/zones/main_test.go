package main

import (
	"log"
	"strings"
	"testing"
)

func TestTheStandbyTakesOverWithNobodyLost(t *testing.T) {
	var out strings.Builder
	err := run(log.New(&out, "", 0))
	_, afterwards, _ := strings.Cut(out.String(), "crashes\n")
	if err != nil || !strings.Contains(afterwards, " leads\n") || !strings.HasSuffix(afterwards, "nobody was lost\n") {
		t.Errorf("it ended with %v, after:\n%s", err, &out)
	}
}
