package mirror

import (
	"context"
	"encoding/json"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/store"
)

// docs/mirror.md describes the messages. A binary one is a patch, and a text one is JSON.
const (
	// protocol is the WebSocket subprotocol. A change that an older client would misread needs a new number.
	protocol = "ecsql.mirror.1"

	// A client acknowledges after ackEvery messages, and gets no patch of a tick while window are unacknowledged. TCP
	// cannot do this job: its buffers hold minutes of patches, and a browser empties them however slow its page is.
	// At 60 ticks a second, the difference lets a client be 130 ms away and still get every tick.
	ackEvery = 8
	window   = 16
)

// The types of the text messages.
const (
	typeHello  = "hello"
	typeAnswer = "answer"
	typePing   = "ping"
	typeBye    = "bye"
	typeCall   = "call"
	typeAck    = "ack"
)

// A serverMessage has the fields of its type.
type serverMessage struct {
	Type string `json:"type"`

	Entity     store.Handle    `json:"entity,omitempty"`
	Commands   []string        `json:"commands,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"`
	Rate       float64         `json:"rate,omitempty"`
	MaxMessage int             `json:"max_message,omitempty"`
	TimeoutMS  int64           `json:"timeout_ms,omitempty"`

	ID     int64           `json:"id,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// A clientMessage has the fields of its type. It has none for an entity, so a client cannot act as another.
type clientMessage struct {
	Type string `json:"type"`

	ID       int64           `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Argument json.RawMessage `json:"argument,omitempty"`

	Count int64 `json:"count,omitempty"`
}

// write has no deadline, since a timer for each message is dear. Either side closes a connection that makes no progress.
func write(conn *websocket.Conn, kind websocket.MessageType, data []byte) error {
	return conn.Write(context.Background(), kind, data)
}

func writeJSON[M serverMessage | clientMessage](conn *websocket.Conn, m M) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return write(conn, websocket.MessageText, data)
}

// signal wakes whoever waits on a channel that has room for one, or will next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
