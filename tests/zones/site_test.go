//go:build unix

package zones

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/internal/embedded"
)

var zoneNames = [2]string{"north", "south"}

// A site is three NATS servers, and two zones of two banks each.
type site struct {
	*testing.T
	dir, disks string
	servers    []*process
	zones      [2][]*process
	conn       *nats.Conn // the test's own, past the proxies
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

func newSite(t *testing.T) *site {
	s := &site{T: t, dir: t.TempDir(), disks: t.TempDir(), outcomes: map[string]string{}}
	ports := s.startServers()
	for zone := range s.zones {
		for n := range 2 {
			s.zones[zone] = append(s.zones[zone], s.startBank(zone, n, ports))
		}
	}
	s.awaitRoles()
	s.awaitProgress()
	return s
}

func (s *site) freePorts() (ports []int) {
	for len(ports) < 6 {
		port, err := embedded.FreePort()
		succeed(s.T, err)
		if !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// startServers returns their ports for clients. Each route from one to another has a proxy.
func (s *site) startServers() []int {
	free := s.freePorts()
	ports, clusterPorts := free[:3], free[3:]
	nowhere := newProxy(s.T, 0)
	configs := make([]serverConfig, len(ports))
	var urls []string
	for i, port := range ports {
		configs[i] = serverConfig{Dir: s.dir, Name: fmt.Sprint("nats-", i), Port: port, ClusterPort: clusterPorts[i], Nowhere: nowhere.address}
		s.servers = append(s.servers, s.newProcess(configs[i].Name, serverVariable, func() ([]byte, error) { return json.Marshal(configs[i]) }))
		urls = append(urls, embedded.Address(port))
	}
	for i, from := range s.servers {
		for j, to := range s.servers {
			if i != j {
				p := newProxy(s.T, clusterPorts[j])
				configs[i].Routes = append(configs[i].Routes, p.address)
				from.proxies = append(from.proxies, p)
				to.proxies = append(to.proxies, p)
			}
		}
	}
	for _, p := range s.servers {
		p.start()
	}
	var err error
	s.conn, err = nats.Connect(strings.Join(urls, ","), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(50*time.Millisecond), nats.IgnoreDiscoveredServers())
	succeed(s.T, err)
	s.Cleanup(s.conn.Close)
	s.awaitCluster()
	return ports
}

// awaitCluster starts the servers anew if they do not find each other through the proxies.
func (s *site) awaitCluster() {
	for range 4 {
		if embedded.Await(s.conn, 15*time.Second) == nil {
			return
		}
		for _, p := range s.servers {
			p.kill()
			succeed(s.T, os.RemoveAll(filepath.Join(s.dir, p.name)))
		}
		for _, p := range s.servers {
			p.start()
		}
	}
	succeed(s.T, embedded.Await(s.conn, time.Minute))
}

func (s *site) startBank(zone, n int, ports []int) *process {
	name := fmt.Sprint(zoneNames[zone], "-", n)
	c := bankConfig{Zone: zoneNames[zone], Other: zoneNames[1-zone], Path: filepath.Join(s.disks, name+".db")}
	c.SaveEvery = time.Duration(n) * 100 * time.Millisecond
	p := s.newProcess(name, bankVariable, func() ([]byte, error) {
		c.Calm = s.calm
		return json.Marshal(c)
	})
	var urls []string
	for i, port := range ports {
		way := newProxy(s.T, port)
		p.proxies = append(p.proxies, way)
		s.servers[i].proxies = append(s.servers[i].proxies, way)
		urls = append(urls, way.address)
	}
	c.URL = strings.Join(urls, ",")
	p.answered = func(r report) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.outcomes[r.Transfer] = r.Error
		if r.Error == "" {
			s.answered[zone]++
		}
	}
	p.start()
	return p
}

func (s *site) newProcess(name, variable string, config func() ([]byte, error)) *process {
	log, err := os.OpenFile(filepath.Join(s.dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	succeed(s.T, err)
	p := &process{t: s.T, name: name, variable: variable, config: config, log: log}
	s.Cleanup(func() {
		if p.cmd != nil {
			p.kill()
		}
		if s.Failed() {
			s.Logf("the log of %s ends:\n%s", name, p.tail(12))
		}
		succeed(s.T, log.Close())
	})
	return p
}

func (s *site) banks() []*process { return slices.Concat(s.zones[:]...) }

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			s.Fatalf("waited in vain until %s", what)
		}
		for _, p := range s.banks() {
			p.revive()
		}
	}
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
