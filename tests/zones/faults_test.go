//go:build unix

package zones

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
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
	s := newSite(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	tally := map[string]int{}
	for done := 0; done < *faults; {
		var ends []func()
		for _, victim := range s.victims(random, min(1+random.IntN(3), *faults-done)) {
			f := kinds[random.IntN(len(kinds))]
			tally[victim.role+" "+f.name]++
			ends = append(ends, f.cause(victim.process))
			time.Sleep(time.Duration(random.Int64N(int64(lease / 4))))
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * lease))))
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
			v = victim{s.servers[random.IntN(len(s.servers))], "NATS server"}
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

func TestALeaderThatIsPausedPastItsLeaseAddsNothingAndStandsBy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	old, next := s.roles(0)
	for old == nil || next == nil { // A busy machine may be between two leaders.
		s.awaitRoles()
		old, next = s.roles(0)
	}
	js, err := jetstream.New(s.conn)
	succeed(t, err)
	stream, err := js.Stream(t.Context(), "ecsql-zone-north")
	succeed(t, err)

	lastPatch, err := stream.GetLastMsgForSubject(t.Context(), "ecsql.zone.north.patch")
	succeed(t, err)
	oldTerm := termOf(lastPatch.Header)

	old.signal(syscall.SIGSTOP)
	s.eventually("the standby leads", func() bool { return next.is("leader") })
	terms := make(chan string, 1<<16)
	consumer, err := stream.OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverNewPolicy})
	succeed(t, err)
	watching, err := consumer.Consume(func(m jetstream.Msg) { terms <- termOf(m.Headers()) })
	succeed(t, err)
	const late = 20
	for n := range late {
		old.order(order{Transfer: fmt.Sprint("late-", n)})
	}
	old.signal(syscall.SIGCONT)
	s.eventually("the old leader stands by", func() bool { return old.is("standby") })
	s.awaitProgress()
	watching.Stop()

	for n := range late {
		id := fmt.Sprint("late-", n)
		var fault string
		s.eventually(id+" has its answer", func() (answered bool) {
			s.mu.Lock()
			defer s.mu.Unlock()
			fault, answered = s.outcomes[id]
			return answered
		})
		if fault == "" {
			t.Errorf("the old leader answered %s with success", id)
		}
	}
	if len(terms) == 0 {
		t.Error("the stream had no message")
	}
	for range len(terms) {
		if term := <-terms; term == oldTerm || term == "" {
			t.Fatalf("the stream got a message of the term %q, and the old leader's is %q", term, oldTerm)
		}
	}
	s.audit()
}

// termOf returns "" for a message that has none.
func termOf(fields nats.Header) string {
	var header struct{ Term string }
	_ = json.Unmarshal([]byte(fields.Get("Ecsql")), &header)
	return header.Term
}
