package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start serves a world on a free port, until stop is called or the test ends.
func start(t *testing.T, db string) (addr *net.TCPAddr, stop func()) {
	listener, err := listen(0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- serve(ctx, listener, db, 120) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return listener.Addr().(*net.TCPAddr), stop
}

type visitor struct {
	t     *testing.T
	conn  net.Conn
	in    *bufio.Scanner
	heard []string // and not yet expected
}

func connect(t *testing.T, addr *net.TCPAddr) *visitor {
	conn, err := net.DialTCP("tcp", nil, addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	// This only keeps a failing test from hanging.
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	return &visitor{t: t, conn: conn, in: bufio.NewScanner(conn)}
}

func (v *visitor) say(line string) *visitor {
	fmt.Fprintln(v.conn, line)
	return v
}

// expect waits for lines that start with each of the prefixes, in any order.
func (v *visitor) expect(prefixes ...string) {
	v.t.Helper()
	for _, prefix := range prefixes {
		matches := func(line string) bool { return strings.HasPrefix(line, prefix) }
		for !slices.ContainsFunc(v.heard, matches) {
			if !v.in.Scan() {
				v.t.Fatalf("heard no %q but %q: %v", prefix, v.heard, v.in.Err())
			}
			v.heard = append(v.heard, v.in.Text())
		}
		i := slices.IndexFunc(v.heard, matches)
		v.heard = slices.Delete(v.heard, i, i+1)
	}
}

func TestTwoClientsAndARestart(t *testing.T) {
	db := filepath.Join(t.TempDir(), "arena.db")
	addr, stop := start(t, db)
	if !addr.IP.IsLoopback() {
		t.Fatalf("the server listens on %v", addr)
	}
	ann, bob := connect(t, addr), connect(t, addr)
	ann.say("join ann").expect("ok", "come ann 0.0 0.0")
	bob.say("join bob").expect("ok", "come bob 0.0 0.0", "come ann 0.0 0.0")
	ann.expect("come bob 0.0 0.0")

	ann.say("go 9000 0")
	bob.say("go 3 4")
	ann.expect("error entity 1: goal.x is 9000, above its max of 500", "move bob 3.0 4.0")
	bob.expect("ok", "move bob 3.0 4.0")

	// Ann walks out of sight, which both see, and Bob follows her.
	ann.say("go 60 0").expect("ok", "gone bob", "move ann 60.0 0.0")
	bob.expect("move ann", "gone ann")
	bob.say("go 20 5").expect("ok", "come ann 60.0 0.0", "move bob 20.0 5.0")
	ann.expect("come bob")
	bob.conn.Close()
	ann.expect("gone bob")

	stop()
	addr, _ = start(t, db)
	ann, bob = connect(t, addr), connect(t, addr)
	ann.say("join ann").expect("ok", "come ann 60.0 0.0")
	bob.say("join bob").expect("ok", "come bob 20.0 5.0", "come ann 60.0 0.0")
}

func TestBadLines(t *testing.T) {
	addr, _ := start(t, filepath.Join(t.TempDir(), "arena.db"))
	ann, twin := connect(t, addr), connect(t, addr)
	ann.say("").expect(`error say "join NAME" first`)
	ann.say("go 1 2").expect(`error say "join NAME" first`)
	ann.say("join a\x1b[2J").expect("error a name is")
	ann.say("join ann\r").expect("ok")
	twin.say("join ann").expect("error ann is already here")
	twin.conn.Close()
	ann.say("join again").expect(`error say "go X Y"`)
	ann.say("go north 2").expect(`error say "go X Y"`)
	ann.say("go NaN 2").expect("error entity 1: goal.x is")
	ann.say("go 1 2").expect("ok")
}
