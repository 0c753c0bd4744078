//go:build unix

package chaos

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/internal/embedded"
)

const password = "test" // of each account's one user, who has its name

func accountName(n int) string { return fmt.Sprint("game", n) }

type serverConfig struct {
	Dir, Name         string
	Port, ClusterPort int
	Routes            []string
	Nowhere           string // is advertised to the others, so that they cannot get past the proxies
	Accounts          int
}

// runServer lasts until the test closes its stdin.
func runServer(c serverConfig) error {
	o := embedded.Options(c.Dir, c.Name, c.Port)
	embedded.Join(o, c.ClusterPort, c.Routes)
	o.Cluster.Advertise = c.Nowhere
	var accounts strings.Builder
	for n := range c.Accounts {
		fmt.Fprintf(&accounts, "%s { jetstream: enabled, users: [{user: %[1]s, password: %s}] }\n", accountName(n), password)
	}
	if err := o.ProcessConfigString("accounts {\n" + accounts.String() + "}"); err != nil {
		return err
	}
	if _, err := embedded.StartOne(o); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// servers are a NATS cluster of three.
type servers struct {
	processes []*process
	ports     []int // for clients

	wiring wiring
	taken  atomic.Int64 // accounts
}

// wiring says whether connections go through proxies, which can cut them.
type wiring bool

const direct, proxied wiring = false, true

// startServers returns once JetStream answers.
func startServers(t *testing.T, accounts int, w wiring) *servers {
	dir, free := t.TempDir(), freePorts(t, 6)
	s := &servers{ports: free[:3], wiring: w}
	clusterPorts := free[3:]
	configs := make([]serverConfig, len(s.ports))
	for i, port := range s.ports {
		name := fmt.Sprint("nats-", i)
		configs[i] = serverConfig{Dir: dir, Name: name, Port: port, ClusterPort: clusterPorts[i], Accounts: accounts}
		if w == proxied {
			configs[i].Nowhere = newProxy(t, 0).address
		}
		s.processes = append(s.processes, newProcess(t, dir, name, serverVariable, func() ([]byte, error) { return json.Marshal(configs[i]) }))
	}
	for i, from := range s.processes {
		for j, to := range s.processes {
			if i != j {
				configs[i].Routes = append(configs[i].Routes, s.wire(from, to, clusterPorts[j]))
			}
		}
	}
	s.form(t, dir)
	return s
}

// wire returns the address at which one process finds a port of another.
func (s *servers) wire(from, to *process, port int) (address string) {
	if s.wiring == direct {
		return embedded.Address(port)
	}
	way := newProxy(from.t, port)
	from.proxies = append(from.proxies, way)
	to.proxies = append(to.proxies, way)
	return way.address
}

func freePorts(t *testing.T, n int) (ports []int) {
	for len(ports) < n {
		port, err := embedded.FreePort()
		succeed(t, err)
		if !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// form starts the servers, and again from nothing if they do not find each other.
func (s *servers) form(t *testing.T, dir string) {
	conn := s.connect(t, accountName(0))
	defer conn.Close()
	var err error
	for _, patience := range []time.Duration{15 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute} {
		for _, p := range s.processes {
			p.start()
		}
		err = embedded.Await(conn, patience)
		if err == nil {
			return
		}
		t.Log(err)
		for _, p := range s.processes {
			p.kill()
			succeed(t, os.RemoveAll(filepath.Join(dir, p.name)))
		}
	}
	t.Fatal(err)
}

func (s *servers) takeAccount() string { return accountName(int(s.taken.Add(1)) - 1) }

// url leads to an account, past the proxies.
func (s *servers) url(account string) string {
	var urls []string
	for _, port := range s.ports {
		urls = append(urls, fmt.Sprintf("nats://%s:%s@%s", account, password, embedded.Address(port)))
	}
	return strings.Join(urls, ",")
}

func (s *servers) connect(t *testing.T, account string) *nats.Conn {
	conn, err := nats.Connect(s.url(account), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(50*time.Millisecond), nats.IgnoreDiscoveredServers())
	succeed(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// admit returns the addresses at which a bank finds the servers.
func (s *servers) admit(bank *process) (url string) {
	var urls []string
	for i, port := range s.ports {
		urls = append(urls, s.wire(bank, s.processes[i], port))
	}
	return strings.Join(urls, ",")
}
