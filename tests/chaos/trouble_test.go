//go:build unix

package chaos

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
)

// files returns the checksum of each on the banks' disks.
func (s *site) files() map[string][sha256.Size]byte {
	entries, err := os.ReadDir(s.disks)
	succeed(s.T, err)
	sums := map[string][sha256.Size]byte{}
	for _, e := range entries {
		data, err := os.ReadFile(s.path(e.Name()))
		succeed(s.T, err)
		sums[e.Name()] = sha256.Sum256(data)
	}
	return sums
}

// harmlessly checks that some steps change, add and remove no file.
func (s *site) harmlessly(steps func()) {
	s.Helper()
	before := s.files()
	steps()
	if diff := cmp.Diff(before, s.files()); diff != "" {
		s.Errorf("the disks have changed:\n%s", diff)
	}
}

// restoreFails asks the command to write a zone over the file of north's first bank.
func (s *site) restoreFails(zone, words string) {
	s.Helper()
	s.ecsqlFails(words, "restore", "--zone", zone, "-o", s.path("north-0.db"), "--force")
}

// A past is a zone whose banks have stopped, the standby in the middle of the stream.
type past struct {
	*site
	standby *process
	middle  uint64 // the first patch that the standby lacks
}

func newPast(s *site) past {
	leader, standby := s.startNorth()
	s.transfer(leader)
	s.awaitAgreement(leader, standby)
	standby.stop()
	s.transfer(leader)
	middle := s.lastSequence(northPatches)
	leader.stop()
	return past{s, standby, middle}
}

// refuses checks that neither the standby nor the command goes on.
func (p past) refuses(words string) {
	p.Helper()
	p.harmlessly(func() {
		p.standby.start()
		p.restoreFails("north", words)
		p.standby.failsWith(cluster.ErrDamaged, words)
	})
}

func gap(s *site) {
	p := newPast(s)
	s.deleteMessage(p.middle)
	p.refuses("the stream has a gap: message")
}

func wrongChecksum(s *site) {
	p := newPast(s)
	s.rewriteStream(func(sequence uint64, m *nats.Msg) bool {
		if sequence == p.middle {
			m.Data[len(m.Data)/2] ^= 1
		}
		return true
	})
	p.refuses("has a wrong checksum")
}

func silentLoss(s *site) {
	p := newPast(s)
	s.rewriteStream(func(sequence uint64, _ *nats.Msg) bool { return sequence != p.middle })
	p.refuses("wrong checksum for the one before")
}

func lostEnd(s *site) {
	p := newPast(s)
	reached := false
	s.rewriteStream(func(_ uint64, m *nats.Msg) bool {
		reached = reached || m.Subject == northPatches
		return !reached
	})
	s.harmlessly(func() {
		p.standby.start()
		p.standby.failsWith(cluster.ErrDamaged, "That file may be the best copy left")
	})
}

func missingBackup(s *site) {
	const words = "the object store has a gap"
	newPast(s)
	objects := s.stream(northObjects)
	s.insist(func(ctx context.Context) error { return objects.Purge(ctx) })
	s.harmlessly(func() {
		newcomer := s.startBank(0)
		s.restoreFails("north", words)
		newcomer.failsWith(cluster.ErrDamaged, words)
	})
}

// overfill gives a leader a commit that its stream has no room for, and then the transfer "held".
func (s *site) overfill(leader *process) {
	s.transfer(leader)
	s.limitStream(50_000)
	leader.order(order{Cargo: 100_000})
	s.awaitLog(leader, "the stream ecsql-zone-north is full")
	leader.order(order{Transfer: "held"})
}

func fullStream(s *site) {
	leader := s.startBank(0)
	s.awaitRole(leader, "leader")
	s.overfill(leader)
	time.Sleep(2 * maxLag)
	if fault, answered := s.outcome("held"); answered {
		s.Errorf("a transfer was answered with %q while the stream was full", fault)
	}

	s.limitStream(-1)
	if fault := s.awaitOutcome("held"); fault != "" {
		s.Errorf("the transfer that waited for room has failed: %s", fault)
	}
	want := s.awaitAgreement(leader, s.startBank(0)).Digest
	if got := s.auditNorth(); got != want {
		s.Errorf("north is restored with the digest %s, and its leader has %s", got, want)
	}
}

func fullStreamTakenOver(s *site) {
	old, next := s.startNorth()
	s.overfill(old)
	s.awaitRole(next, "leader")
	s.awaitRole(old, "standby")
	if s.awaitOutcome("held") == "" {
		s.Error("a transfer that the stream had no room for was answered with success")
	}
	if files, _ := filepath.Glob(s.path("north-0.db.aside-*")); len(files) != 1 {
		s.Errorf("the old leader has set aside %v, want one file with its last commit", files)
	}
	s.transfer(next)
	want := s.awaitAgreement(next, old).Digest
	if got := s.auditNorth(); got != want {
		s.Errorf("north is restored with the digest %s, and its leader has %s", got, want)
	}
}

func noSuchZone(s *site) {
	leader := s.startBank(0)
	s.awaitRole(leader, "leader")
	leader.order(order{Exile: "atlantis"})
	s.awaitLog(leader, "[1] are back: the zone atlantis does not exist")
	leader.stop()
	s.auditNorth()

	s.harmlessly(func() {
		s.restoreFails("atlantis", "zone atlantis: it does not exist")
		s.startBank(1, func(c *bankConfig) { c.Bare = true }).failsWith(cluster.ErrNoZone, "zone south: it does not exist")
	})
}

func TestNATSBeingDownAtTheStartIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t, startServers(t, 1, direct))
	leader := s.startBank(0)
	s.awaitRole(leader, "leader")
	leader.stop()
	servers := s.nats.processes
	head := -1 // It goes first, or it would answer for some seconds more.
	s.eventually("a server leads the stream", func() bool {
		name := s.stream(northStream).CachedInfo().Cluster.Leader
		head = slices.IndexFunc(servers, func(p *process) bool { return p.name == name })
		return head >= 0
	})

	s.harmlessly(func() {
		const words = "most of its servers may be down"
		servers[head].kill()
		servers[(head+1)%3].kill()
		leader.start()
		s.restoreFails("north", words)
		leader.failsWith(cluster.ErrUnreachable, words)
	})
	s.harmlessly(func() {
		const words = "NATS cannot be reached at the address of --nats"
		servers[(head+2)%3].kill()
		s.restoreFails("north", words)
		s.ecsqlFails(words, "run", "../../examples/skirmish", "--zone", "north", "--db", s.path("north-0.db"))
	})
}
