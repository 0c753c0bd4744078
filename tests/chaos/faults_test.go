//go:build unix

package chaos

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"
)

var (
	faults = flag.Int("faults", 6, "how many faults to cause")
	seed   = flag.Uint64("seed", 1, "that chooses them")
)

// A fault does something to a process, and returns what ends it.
type fault struct {
	name  string
	cause func(*process) (end func())
}

var kinds = []fault{
	{"killed", func(p *process) func() {
		p.kill()
		return p.start
	}},
	{"paused", func(p *process) func() {
		p.signal(syscall.SIGSTOP)
		return func() { p.signal(syscall.SIGCONT) }
	}},
	{"cut off", func(p *process) func() { return cutOff(p, func(*proxy) {}) }},
	{"cut off and hung up on", func(p *process) func() { return cutOff(p, (*proxy).hangUp) }},
}

func cutOff(p *process, beforeMending func(*proxy)) (end func()) {
	for _, way := range p.proxies {
		way.cut()
	}
	return func() {
		for _, way := range p.proxies {
			beforeMending(way)
			way.mend()
		}
	}
}

func TestFaultsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, startServers(t, 1, proxied))
	s.openForBusiness()
	random := rand.New(rand.NewPCG(*seed, 0))
	tally := map[string]int{}
	for done := 0; done < *faults; {
		var ends []func()
		for _, victim := range s.victims(random, min(1+random.IntN(3), *faults-done)) {
			f := kinds[random.IntN(len(kinds))]
			tally[victim.role+" "+f.name]++
			ends = append(ends, f.cause(victim.process))
			time.Sleep(time.Duration(random.Int64N(int64(busyLease / 4))))
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * busyLease))))
		for _, end := range ends {
			end()
		}
		s.awaitProgress()
		done += len(ends)
		t.Logf("%d faults, and %v transfers answered", done, s.progress())
	}
	t.Log(tally)
	s.audit()
}

type victim struct {
	*process
	role string
}

// victims returns n processes. Leaders are the likeliest.
func (s *site) victims(random *rand.Rand, n int) (chosen []victim) {
	taken := map[*process]bool{nil: true}
	for len(chosen) < n {
		zone := random.IntN(len(s.zones))
		leader, _ := s.roles(zone)
		v := victim{leader, "leader"}
		switch random.IntN(4) {
		case 0:
			v = victim{s.nats.processes[random.IntN(len(s.nats.processes))], "NATS server"}
		case 1:
			v = victim{s.zones[zone][random.IntN(2)], "leader or standby"}
		}
		if !taken[v.process] {
			taken[v.process] = true
			chosen = append(chosen, v)
		}
	}
	return chosen
}
