//go:build unix

package chaos

import (
	"net"
	"sync"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/embedded"
)

// A proxy passes connections on to a port of loopback. While it is cut, bytes wait in it, as in a network that has gone dark.
type proxy struct {
	address string

	mu    sync.Mutex
	cuts  int
	conns map[net.Conn]bool
}

// newProxy with a port of 0 hangs up on everybody.
func newProxy(t *testing.T, port int) *proxy {
	listener, err := net.Listen("tcp", embedded.Address(0))
	succeed(t, err)
	p := &proxy{address: listener.Addr().String(), conns: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		p.hangUp()
	})
	go func() {
		for {
			from, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(from, port)
		}
	}()
	return p
}

func (p *proxy) serve(from net.Conn, port int) {
	defer from.Close()
	if port == 0 {
		return
	}
	to, err := net.Dial("tcp", embedded.Address(port))
	if err != nil {
		return
	}
	p.mu.Lock()
	p.conns[from] = true
	p.mu.Unlock()
	go p.pass(to, from)
	p.pass(from, to)
	p.mu.Lock()
	delete(p.conns, from)
	p.mu.Unlock()
}

func (p *proxy) pass(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		for p.isCut() {
			time.Sleep(10 * time.Millisecond)
		}
		if err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *proxy) isCut() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cuts > 0
}

func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cuts++
}

func (p *proxy) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cuts--
}

// hangUp closes the connections, with whatever was on its way.
func (p *proxy) hangUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		_ = conn.Close()
	}
}
