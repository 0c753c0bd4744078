// Package embedded runs NATS servers with JetStream inside the process, on loopback. It is for tests and examples.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const host = "127.0.0.1"

// Servers are one server, or a cluster.
type Servers []*server.Server

// Start returns n servers that keep their data in a folder, once JetStream answers.
func Start(dir string, n int) (servers Servers, err error) {
	ports := make([]int, n)
	var routes []string
	for i := range ports {
		ports[i], err = FreePort()
		if err != nil {
			return nil, err
		}
		routes = append(routes, Address(ports[i]))
	}
	for i, port := range ports {
		o := Options(dir, fmt.Sprint("nats-", i), server.RANDOM_PORT)
		if n > 1 {
			Join(o, port, routes)
		}
		s, err := StartOne(o)
		if err != nil {
			servers.Stop()
			return nil, err
		}
		servers = append(servers, s)
	}
	if err := servers.await(); err != nil {
		servers.Stop()
		return nil, err
	}
	return servers, nil
}

// Options returns those of a lone server that syncs its disk before it acknowledges.
func Options(dir, name string, port int) *server.Options {
	return &server.Options{
		ServerName: name, Host: host, Port: port, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: filepath.Join(dir, name), SyncAlways: true,
	}
}

// Join makes a server one of a cluster, which listens for the others on a port and finds them at some addresses.
func Join(o *server.Options, port int, routes []string) {
	o.Cluster = server.ClusterOpts{Name: "embedded", Host: host, Port: port, NoAdvertise: true}
	for _, address := range routes {
		o.Routes = append(o.Routes, &url.URL{Scheme: "nats", Host: address})
	}
}

// StartOne returns a server once it takes connections.
func StartOne(o *server.Options) (*server.Server, error) {
	s, err := server.NewServer(o)
	if err != nil {
		return nil, err
	}
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		s.Shutdown()
		return nil, fmt.Errorf("the NATS server %s did not start", o.ServerName)
	}
	return s, nil
}

// FreePort returns a port of loopback that nobody listens on now. It is below those that the system gives out by itself,
// which another socket could get before the server has started.
func FreePort() (port int, err error) {
	for range 100 {
		port = 12_000 + rand.IntN(20_000)
		var l net.Listener
		l, err = net.Listen("tcp", Address(port))
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, err
}

// Address returns that of a port of loopback.
func Address(port int) string { return fmt.Sprintf("%s:%d", host, port) }

func (servers Servers) await() error {
	conn, err := nats.Connect(servers.URL())
	if err != nil {
		return err
	}
	defer conn.Close()
	return Await(conn, time.Minute)
}

// Await returns once the JetStream of a connection answers.
func Await(conn *nats.Conn, patience time.Duration) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
		_, err = js.AccountInfo(ctx)
		cancel()
		if err == nil {
			return nil
		}
	}
	return errors.Join(errors.New("JetStream did not start"), err)
}

// URL returns the servers' addresses, as nats.Connect takes them.
func (servers Servers) URL() string {
	var urls []string
	for _, s := range servers {
		urls = append(urls, s.ClientURL())
	}
	return strings.Join(urls, ",")
}

// Stop returns once the servers have shut down.
func (servers Servers) Stop() {
	for _, s := range servers {
		s.Shutdown()
	}
	for _, s := range servers {
		s.WaitForShutdown()
	}
}
