package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coder/websocket"
)

// audienceVariable makes this program a server's clients, so that their work is not counted as the server's.
const audienceVariable = "ECSQL_BENCH_AUDIENCE"

func init() {
	var url string
	var clients, greetings int
	if _, err := fmt.Sscan(os.Getenv(audienceVariable), &url, &clients, &greetings); err != nil {
		return
	}
	for i := range clients {
		conn, err := connect(url, i+1)
		if err != nil {
			log.Fatal(err)
		}
		listen(conn, greetings)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func connect(url string, as int) (*websocket.Conn, error) {
	options := &websocket.DialOptions{Subprotocols: []string{"ecsql.mirror.1"}}
	conn, _, err := websocket.Dial(context.Background(), fmt.Sprint(url, "?as=", as), options)
	return conn, err
}

// listen returns after some messages, and goes on dropping the rest. It acknowledges patches as a real client does.
func listen(conn *websocket.Conn, greetings int) {
	received := 0
	next := func() error {
		kind, message, err := conn.Reader(context.Background())
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, message)
		received++
		if err != nil || kind != websocket.MessageBinary || received%8 != 0 {
			return err
		}
		return conn.Write(context.Background(), websocket.MessageText, fmt.Appendf(nil, `{"type":"ack","count":%d}`, received))
	}
	for range greetings {
		if err := next(); err != nil {
			log.Fatal(err)
		}
	}
	go func() {
		for next() == nil {
		}
	}()
}

type closingHandler interface {
	http.Handler
	io.Closer
}

// An audience is a server on loopback with its clients. It counts what the server sends.
type audience struct {
	url            string
	bytes, patches atomic.Int64

	handler closingHandler
	server  *httptest.Server
	clients *exec.Cmd
	stop    io.Closer
}

func newAudience(handler closingHandler, clients, greetings int) (*audience, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	a := &audience{handler: handler, server: httptest.NewUnstartedServer(handler), clients: exec.Command(self)}
	a.server.Listener = countingListener{a.server.Listener, a}
	a.server.Start()
	a.url = a.server.URL
	a.clients.Env = append(os.Environ(), fmt.Sprintf("%s=%s %d %d", audienceVariable, a.url, clients, greetings))
	a.clients.Stderr = os.Stderr
	a.stop, err = a.clients.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := a.clients.StdoutPipe()
	if err := errors.Join(err, a.clients.Start()); err != nil {
		return nil, err
	}
	_, err = bufio.NewReader(out).ReadString('\n')
	return a, err
}

// Close ends the clients and the server.
func (a *audience) Close() error {
	return errors.Join(a.stop.Close(), a.clients.Wait(), a.handler.Close(), a.server.Config.Close())
}

type countingListener struct {
	net.Listener
	audience *audience
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return countedConn{conn, l.audience}, err
}

type countedConn struct {
	net.Conn
	audience *audience
}

func (c countedConn) Write(data []byte) (int, error) {
	const binaryFrame = 0x82
	c.audience.bytes.Add(int64(len(data)))
	if data[0] == binaryFrame {
		c.audience.patches.Add(1)
	}
	return c.Conn.Write(data)
}

func (a *audience) awaitPatches(count int64) error {
	for deadline := time.Now().Add(time.Minute); a.patches.Load() < count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("a client got no patch of a tick")
		}
	}
	return nil
}

// processorTime returns what this process has used, in the kernel too.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
