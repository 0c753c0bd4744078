//go:build unix

package chaos

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

var zoneNames = [2]string{"north", "south"}

// A site is an account of three NATS servers, and the banks of up to two zones.
type site struct {
	*testing.T
	dir, disks string
	nats       *servers
	account    string
	js         jetstream.JetStream // the test's own, past the proxies
	zones      [2][]*process
	lease      time.Duration
	calm       bool

	mu       sync.Mutex
	outcomes map[string]string // the error of each transfer, or ""
	answered [2]int            // with success, by zone
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSite returns one without banks. Those that it starts do only what they are ordered to.
func newSite(t *testing.T, nats *servers) *site {
	succeed(t, buildCommand()) // now, so that the linker does not starve leaders of their leases
	s := &site{
		T: t, dir: t.TempDir(), disks: t.TempDir(), nats: nats, account: nats.takeAccount(),
		lease: calmLease, calm: true, outcomes: map[string]string{},
	}
	var err error
	s.js, err = jetstream.New(nats.connect(t, s.account))
	succeed(t, err)
	return s
}

// openForBusiness starts two zones of two banks each, which make transfers and crossings by themselves.
func (s *site) openForBusiness() {
	s.lease = busyLease
	s.calm = false
	for zone := range s.zones {
		s.startBank(zone)
		s.startBank(zone)
	}
	s.awaitRoles()
	s.awaitProgress()
}

// startNorth founds that zone, and gives it a standby.
func (s *site) startNorth() (leader, standby *process) {
	leader = s.startBank(0)
	s.awaitRole(leader, "leader")
	standby = s.startBank(0)
	s.awaitRole(standby, "standby")
	return leader, standby
}

func (s *site) startBank(zone int, changes ...func(*bankConfig)) *process {
	n := len(s.zones[zone])
	name := fmt.Sprint(zoneNames[zone], "-", n)
	c := bankConfig{Account: s.account, Zone: zoneNames[zone], Other: zoneNames[1-zone], Path: s.path(name + ".db"), Lease: s.lease}
	c.SaveEvery = time.Duration(n) * 100 * time.Millisecond
	c.BackupBytes = backupBytes
	for _, change := range changes {
		change(&c)
	}
	p := newProcess(s.T, s.dir, name, bankVariable, func() ([]byte, error) {
		c.Calm = s.calm
		return json.Marshal(c)
	})
	c.URL = s.nats.admit(p)
	p.answered = func(r report) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.outcomes[r.Transfer] = r.Error
		if r.Error == "" {
			s.answered[zone]++
		}
	}
	p.start()
	s.zones[zone] = append(s.zones[zone], p)
	return p
}

// path returns that of a file on the banks' disks.
func (s *site) path(file string) string { return filepath.Join(s.disks, file) }

// wipe kills every bank, and empties the disks.
func (s *site) wipe() {
	for _, p := range s.banks() {
		p.kill()
	}
	succeed(s.T, os.RemoveAll(s.disks))
	succeed(s.T, os.Mkdir(s.disks, 0o777))
}

func (s *site) banks() []*process { return slices.Concat(s.zones[:]...) }

// longEnough is how long a test waits before it takes a process for hung.
func longEnough() time.Duration { return 2*time.Minute + time.Duration(*backupMB)*time.Second/2 }

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > longEnough() {
			s.Fatalf("waited in vain until %s", what)
		}
		for _, p := range s.banks() {
			p.revive()
		}
	}
}

func (s *site) awaitRole(p *process, role string) {
	s.Helper()
	s.eventually(p.name+" is the "+role, func() bool { return p.is(role) })
}

func (s *site) awaitLog(p *process, words string) {
	s.Helper()
	s.eventually(p.name+" logs "+words, func() bool { return strings.Contains(p.tail(100), words) })
}

// awaitAgreement returns the state of a leader at rest, once its standby has it too.
func (s *site) awaitAgreement(leader, standby *process) (agreed state) {
	s.Helper()
	s.eventually(standby.name+" has the state of "+leader.name, func() bool {
		agreed = leader.state()
		return agreed.Digest != "" && standby.state() == agreed
	})
	return agreed
}

// transfer returns once a leader has answered one with success, so the stream has all that it was ordered before.
func (s *site) transfer(leader *process) {
	s.Helper()
	id := rand.Text()
	leader.order(order{Transfer: id})
	if fault := s.awaitOutcome(id); fault != "" {
		s.Fatalf("%s has failed a transfer: %s", leader.name, fault)
	}
}

func (s *site) outcome(transfer string) (fault string, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault, answered = s.outcomes[transfer]
	return fault, answered
}

func (s *site) awaitOutcome(transfer string) (fault string) {
	s.Helper()
	s.eventually("the transfer "+transfer+" has its answer", func() (answered bool) {
		fault, answered = s.outcome(transfer)
		return answered
	})
	return fault
}

// roles returns nil for each that no process of a zone has.
func (s *site) roles(zone int) (leader, standby *process) {
	for _, p := range s.zones[zone] {
		if p.is("leader") {
			leader = p
		} else if p.is("standby") {
			standby = p
		}
	}
	return leader, standby
}

func (s *site) awaitRoles() {
	s.Helper()
	for zone := range s.zones {
		s.eventually(zoneNames[zone]+" has a leader and a standby", func() bool {
			leader, standby := s.roles(zone)
			return leader != nil && standby != nil
		})
	}
}

func (s *site) progress() [2]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answered
}

func (s *site) awaitProgress() {
	s.Helper()
	before := s.progress()
	s.eventually("both zones answer transfers", func() bool {
		const inFlight = 3
		now := s.progress()
		return now[0] > before[0]+inFlight && now[1] > before[1]+inFlight
	})
}
