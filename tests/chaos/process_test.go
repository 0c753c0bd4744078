//go:build unix

package chaos

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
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

	cmd       *exec.Cmd
	stdin     io.WriteCloser
	ended     chan struct{}
	states    chan state
	dismissed bool // the test expects it to end, or has ended it

	mu   sync.Mutex
	role string
}

// newProcess returns one that is yet to start, and logs to a folder.
func newProcess(t *testing.T, dir, name, variable string, config func() ([]byte, error)) *process {
	log, err := os.OpenFile(filepath.Join(dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	succeed(t, err)
	p := &process{t: t, name: name, variable: variable, config: config, log: log}
	t.Cleanup(func() {
		if p.cmd != nil {
			p.kill()
		}
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, p.tail(12))
		}
		succeed(t, log.Close())
	})
	return p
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
	p.states = make(chan state, 1)
	p.dismissed = false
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
	case r.State != nil:
		p.states <- *r.State
	default:
		p.answered(r)
	}
}

func (p *process) is(role string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.role == role
}

func (p *process) order(o order) { _ = json.NewEncoder(p.stdin).Encode(o) } // It may be dead.

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // Likewise.

// state is zero for a bank that is dead, or between two worlds.
func (p *process) state() state {
	p.t.Helper()
	p.order(order{State: true})
	select {
	case s := <-p.states:
		return s
	case <-p.ended:
	case <-time.After(longEnough()):
		p.t.Fatalf("%s does not tell its state", p.name)
	}
	return state{}
}

// stop has a bank hand its zone over and close its file.
func (p *process) stop() {
	p.t.Helper()
	p.order(order{Stop: true})
	if code := p.awaitEnd(); code != 0 {
		p.t.Fatalf("%s has stopped with the code %d", p.name, code)
	}
}

// failsWith waits for a bank to end by itself, with an error of some kind and some words.
func (p *process) failsWith(kind error, words string) {
	p.t.Helper()
	code := p.awaitEnd()
	if last := p.tail(1); code != 1 || !strings.Contains(last, words) || !strings.HasSuffix(last, label(kind)) {
		p.t.Errorf("%s has ended with the code %d and %q, want %s and the words %q", p.name, code, last, label(kind), words)
	}
}

func (p *process) awaitEnd() (code int) {
	p.t.Helper()
	p.dismissed = true
	select {
	case <-p.ended:
	case <-time.After(longEnough()):
		p.t.Fatalf("%s does not end", p.name)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) kill() {
	p.dismissed = true
	p.signal(syscall.SIGKILL)
	<-p.ended
}

// revive starts a process again that has ended by itself, which it may only for want of NATS.
func (p *process) revive() {
	if p.dismissed {
		return
	}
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
