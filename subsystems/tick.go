package subsystems

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"

	"github.com/ecsql/ecsql/store"
)

// A Tick is what a subsystem gets: the transaction of the running tick, and the time. It is good until the subsystem
// returns.
type Tick struct {
	*store.Tx
	DT     float64 // the length of a tick in seconds, 1 / Options.Rate, or n times that under Every(n)
	Number int64   // the world's first tick is 1; for a command that runs without a tick, the last one's

	stream stream
	rand   *rand.Rand
	runs   int // of workers so far
}

// A stream names one sequence of random numbers within a tick.
type stream struct {
	subsystem string // empty for a command
	commands  int    // that had succeeded when it began
	run       int    // of a worker among the subsystem's, from 1
	group     int    // within that run
	commit    int64  // for commands without a tick, which share a number, the version that they make; else 0
}

// Rand returns random numbers that are fixed by the world's seed, the tick and the subsystem's name, so a resumed game
// draws what it would have drawn, and adding a subsystem changes no other's numbers. They are for one goroutine: each
// [Group] has its own.
func (t *Tick) Rand() *rand.Rand {
	if t.rand == nil {
		key := make([]byte, 0, 96)
		for _, n := range [...]int64{t.Counters().Seed, t.Number, int64(t.stream.commands), int64(t.stream.run), int64(t.stream.group)} {
			key = binary.LittleEndian.AppendUint64(key, uint64(n))
		}
		if t.stream.commit != 0 {
			key = binary.LittleEndian.AppendUint64(key, uint64(t.stream.commit))
		}
		sum := sha256.Sum256(append(key, t.stream.subsystem...))
		t.rand = rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
	}
	return t.rand
}
