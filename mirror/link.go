package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	// maxPatch is the size of the largest message that the Go client reads.
	maxPatch = 256 << 20
	// dialTimeout bounds each attempt to connect again.
	dialTimeout = time.Minute
)

var (
	errOffline = errorf(Unavailable, "the command was not sent, since there is no connection")
	errLost    = errorf(Unknown, "the connection was lost before the answer came, so the command may have taken effect")
)

// A link is one connection, on the client.
type link struct {
	conn    *websocket.Conn
	replica *replica
	hello   serverMessage

	received, acked int64 // messages

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan<- serverMessage // nil once the link is closed
}

// dial returns a link that has had its hello and its first patch.
func dial(ctx context.Context, url string, o DialOptions, r *replica) (*link, error) {
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: o.HTTPClient, HTTPHeader: o.Header, Subprotocols: []string{protocol}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxPatch)
	l := &link{conn: conn, replica: r, waiting: map[int64]chan<- serverMessage{}}
	r.restart()
	for r.stage != following {
		if err := l.next(ctx); err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

// follow reads until the connection ends, the server has been silent for too long, or the context is done.
func (l *link) follow(ctx context.Context) error {
	hangUp := func() { _ = l.conn.CloseNow() }
	defer context.AfterFunc(ctx, hangUp)()
	timeout := time.Duration(l.hello.TimeoutMS) * time.Millisecond
	watchdog := time.AfterFunc(timeout, hangUp)
	defer watchdog.Stop()
	for {
		if err := l.next(context.Background()); err != nil {
			return err
		}
		watchdog.Reset(timeout)
	}
}

// next handles one message, and acknowledges it once that is done.
func (l *link) next(ctx context.Context) error {
	kind, data, err := l.conn.Read(ctx)
	if errors.Is(err, websocket.ErrMessageTooBig) {
		return errorf(Invalid, "the server sent a message of over %d bytes", maxPatch)
	} else if err != nil {
		return err
	}
	pinged, err := l.handle(kind, data)
	if err != nil {
		return err
	}
	l.received++
	if !pinged && l.received-l.acked < ackEvery {
		return nil
	}
	l.acked = l.received
	return writeJSON(l.conn, clientMessage{Type: typeAck, Count: l.acked})
}

func (l *link) handle(kind websocket.MessageType, data []byte) (pinged bool, err error) {
	if kind == websocket.MessageBinary {
		return false, unreadable(l.replica.apply(data))
	}
	var m serverMessage
	if err := json.Unmarshal(data, &m); err != nil {
		return false, unreadable(err)
	}
	switch m.Type {
	case typeHello:
		err = l.greeted(m)
	case typeAnswer:
		l.answer(m)
	case typeBye:
		if m.Error != nil {
			return false, m.Error
		}
	}
	return m.Type == typePing, unreadable(err)
}

func unreadable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errorf(Invalid, "the client cannot follow this server"), err)
}

func (l *link) greeted(hello serverMessage) error {
	if hello.TimeoutMS <= 0 {
		return errors.New("its hello has no timeout")
	}
	if err := l.replica.declare(hello.Schema); err != nil {
		return err
	}
	l.hello = hello
	return nil
}

func (l *link) answer(m serverMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if caller := l.waiting[m.ID]; caller != nil {
		caller <- m
		delete(l.waiting, m.ID)
	}
}

func (l *link) call(ctx context.Context, name string, argument json.RawMessage) (json.RawMessage, error) {
	answered := make(chan serverMessage, 1)
	id, open := l.expect(answered)
	if !open {
		return nil, errOffline
	}
	defer l.answer(serverMessage{ID: id}) // forgets the call, if no answer has come
	data, err := json.Marshal(clientMessage{Type: typeCall, ID: id, Name: name, Argument: argument})
	if err != nil {
		return nil, err
	}
	if len(data) > l.hello.MaxMessage {
		return nil, errorf(Invalid, "the call has %d bytes, and the server takes %d", len(data), l.hello.MaxMessage)
	}
	if err := l.conn.Write(ctx, websocket.MessageText, data); err != nil {
		return nil, errLost
	}
	select {
	case m := <-answered:
		if m.Error != nil {
			return nil, m.Error
		}
		return m.Result, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", errorf(Unknown, "the command may have taken effect"), ctx.Err())
	}
}

func (l *link) expect(caller chan<- serverMessage) (id int64, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil {
		return 0, false
	}
	l.lastID++
	l.waiting[l.lastID] = caller
	return l.lastID, true
}

func (l *link) close() {
	_ = l.conn.CloseNow() // It may be closed already.
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, caller := range l.waiting {
		caller <- serverMessage{Error: errLost}
	}
	l.waiting = nil
}
