package goroutine

import (
	"runtime"
	"testing"
)

func TestEachGoroutineKeepsAnIDOfItsOwn(t *testing.T) {
	const n = 100
	ids, done := make(chan [2]ID), make(chan struct{})
	defer close(done)
	for range n {
		go func() {
			first := Current()
			runtime.Gosched()
			ids <- [2]ID{first, Current()}
			<-done
		}()
	}
	seen := map[ID]bool{0: true, Current(): true}
	for range n {
		pair := <-ids
		if pair[0] != pair[1] || seen[pair[0]] {
			t.Fatalf("a goroutine had the IDs %v; one of them is taken: %v", pair, seen[pair[0]])
		}
		seen[pair[0]] = true
	}
}
