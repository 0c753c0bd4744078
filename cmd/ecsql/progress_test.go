package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressAppearsAfterASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		p := &progress{out: &screen}
		after := func(wait time.Duration) string {
			time.Sleep(wait)
			p.mu.Lock()
			defer p.mu.Unlock()
			return screen.String()[strings.LastIndexByte(screen.String(), '\r')+1:]
		}
		p.await("building").report("spawning", 1, 4)
		if line := after(quietTime / 2); line != "" {
			t.Errorf("a short job shows %q", line)
		}
		if line := after(quietTime); !strings.Contains(line, "spawning  25%") {
			t.Errorf("a long step shows %q", line)
		}
		p.report("spawning", 4, 4)
		if line := after(2 * frameTime); !strings.Contains(line, "building") {
			t.Errorf("the rest of the job shows %q", line)
		}
		p.clear()
		if line := after(2 * quietTime); line != "" {
			t.Errorf("%q is left on the screen", line)
		}
	})
}
