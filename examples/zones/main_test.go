package main

import (
	"strings"
	"sync"
	"testing"
)

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(line)
}

func TestTheStandbyTakesOverWithNobodyLost(t *testing.T) {
	var out transcript
	err := run(&out)
	_, afterwards, _ := strings.Cut(out.text.String(), "crashes\n")
	if err != nil || !strings.Contains(afterwards, " leads\n") || !strings.HasSuffix(afterwards, "nobody was lost\n") {
		t.Errorf("it ended with %v, after:\n%s", err, &out.text)
	}
}
