//go:build unix

package zones

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A process is a NATS server or a bank, through all its lives.
type process struct {
	t        *testing.T
	name     string
	variable string
	config   func() ([]byte, error)
	proxies  []*proxy // all that its connections go through
	log      *os.File
	answered func(report)

	cmd   *exec.Cmd
	stdin io.WriteCloser
	ended chan struct{}

	mu     sync.Mutex
	role   string
	digest report
}

func (p *process) start() {
	config, err := p.config()
	succeed(p.t, err)
	program, err := os.Executable()
	succeed(p.t, err)
	p.cmd = exec.Command(program)
	p.cmd.Env = append(os.Environ(), p.variable+"="+string(config))
	p.cmd.Stderr = p.log
	p.stdin, err = p.cmd.StdinPipe()
	succeed(p.t, err)
	stdout, err := p.cmd.StdoutPipe()
	succeed(p.t, err)
	succeed(p.t, p.cmd.Start())
	p.ended = make(chan struct{})
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			var r report
			if json.Unmarshal(lines.Bytes(), &r) == nil { // A kill may cut the last line.
				p.hear(r)
			}
		}
		_ = p.cmd.Wait() // Its log says why.
		p.hear(report{Role: "dead"})
	}()
}

func (p *process) hear(r report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.Role != "":
		p.role = r.Role
		p.digest = report{}
	case r.Digest != "":
		p.digest = r
	default:
		p.answered(r)
	}
}

func (p *process) is(role string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.role == role
}

func (p *process) lastDigest() report {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.digest
}

func (p *process) order(o order) { _ = json.NewEncoder(p.stdin).Encode(o) } // It may be dead.

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // Likewise.

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

// revive starts a process again that has ended by itself, which it may only for want of NATS.
func (p *process) revive() {
	select {
	case <-p.ended:
	default:
		return
	}
	if last := p.tail(1); !strings.Contains(last, "NATS cannot be reached") && !strings.Contains(last, "NATS failed") && !strings.HasPrefix(last, "nats: ") {
		p.t.Fatalf("%s has ended: %s", p.name, last)
	}
	p.start()
}

func (p *process) tail(lines int) string {
	text, _ := os.ReadFile(p.log.Name())
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}
