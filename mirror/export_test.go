package mirror

import (
	"encoding/json"
	"net/http"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/store"
)

// A Reader is a client without a connection.
type Reader struct{ replica replica }

// Restart begins another connection.
func (r *Reader) Restart() { r.replica.restart() }

// Greet stands for a hello with the schema of the last.
func (r *Reader) Greet() error { return r.replica.declare(r.replica.served) }

func (r *Reader) Read(kind websocket.MessageType, data []byte) error {
	_, err := (&link{replica: &r.replica}).handle(kind, data)
	return err
}

// World is nil before the first hello.
func (r *Reader) World() *store.World {
	return r.replica.world
}

func (r *Reader) Close() error { return r.replica.close() }

// Receive gives a message to a new session that has sent two, and has no connection. After a call it steps the loop and
// returns the answer. The error is what the session would end with.
func (s *Server) Receive(v Viewer, kind websocket.MessageType, data []byte) (answer []byte, err error) {
	c := newSession(s, nil, new(http.Request))
	defer c.end(nil)
	defer c.watchdog.Stop()
	c.viewer = v
	c.epoch = s.loop.World().Epoch()
	c.sent.Store(2)
	if err := c.newReceiver().handle(kind, data); err != nil || len(c.calls) == 0 {
		return nil, err
	}
	if err := s.loop.Step(); err != nil {
		return nil, err
	}
	return json.Marshal(c.answerTo(<-c.calls))
}
