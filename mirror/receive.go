package mirror

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/ecsql/ecsql/subsystems"
)

const (
	// maxCalls is how many of a client's commands may wait for their answers. Its further messages wait to be read.
	maxCalls = 64
	// A client is dropped if more calls than these are refused for coming too fast: in one burst, or in each second.
	excessBurst = 1000
	excessRate  = 100
)

// A call is a client's command, which was handed to the loop or else refused.
type call struct {
	id      int64
	name    string
	pending *subsystems.Pending[json.RawMessage]
	refusal *Error
}

// A receiver reads a session's messages.
type receiver struct {
	*session
	allowed, excess *rate.Limiter
}

func (c *session) newReceiver() *receiver {
	return &receiver{
		session: c,
		allowed: rate.NewLimiter(rate.Limit(c.options.MaxCommandRate), c.options.MaxCommandRate),
		excess:  rate.NewLimiter(excessRate, excessBurst),
	}
}

// receive returns when the connection is closed. After the session's end it goes on reading, since a connection that is
// closed with bytes unread may lose its last message.
func (c *session) receive() {
	r := c.newReceiver()
	for {
		kind, data, err := c.conn.Read(context.Background())
		if err != nil {
			c.end(errGone)
			return
		}
		if c.ctx.Err() != nil {
			continue
		}
		if err := r.handle(kind, data); err != nil {
			c.end(err)
		}
	}
}

func (r *receiver) handle(kind websocket.MessageType, data []byte) error {
	var m clientMessage
	switch {
	case r.sent.Load() == 0:
		return errorf(Invalid, "the client spoke before the server's hello")
	case kind != websocket.MessageText || json.Unmarshal(data, &m) != nil:
		return errorf(Invalid, "a client's message must be a call or an ack, in JSON")
	case m.Type == typeAck:
		return r.acknowledge(m.Count)
	case m.Type == typeCall:
		return r.call(m)
	}
	return errorf(Invalid, "a client's message cannot have the type %.40q", m.Type)
}

func (r *receiver) acknowledge(count int64) error {
	before, sent := r.acked.Load(), r.sent.Load()
	if count <= before || count > sent {
		return errorf(Invalid, "the client acknowledged %d messages, after %d of %d", count, before, sent)
	}
	r.acked.Store(count)
	r.watchdog.Reset(r.options.Timeout)
	if r.sent.Load()-before >= window { // A patch may have been held back.
		signal(r.wake)
	}
	return nil
}

func (r *receiver) call(m clientMessage) error {
	c := call{id: m.ID, name: m.Name}
	switch {
	case !r.allowed.Allow():
		c.refusal = errorf(Limited, "a client may call %d commands a second", r.options.MaxCommandRate)
		if !r.excess.Allow() {
			return c.refusal
		}
	case !slices.Contains(r.viewer.Commands, m.Name):
		c.refusal = errorf(Invalid, "this client has no command %.60q", m.Name)
	default:
		c.pending = r.loop.PostInEpoch(r.epoch, m.Name, r.viewer.Entity, m.Argument)
	}
	r.calls <- c
	return nil
}

// awaitAnswers passes on the answers in the order of the calls. At the session's end, waiting for those that are left
// takes them out of the loop's queue.
func (c *session) awaitAnswers() {
	for next := range c.calls {
		c.post(c.answerTo(next))
	}
}

func (c *session) answerTo(call call) serverMessage {
	answer := serverMessage{Type: typeAnswer, ID: call.id, Error: call.refusal}
	if call.pending == nil {
		return answer
	}
	result, err := call.pending.Wait(c.ctx)
	if err != nil {
		answer.Error = c.disclose(err, call.name)
	}
	answer.Result = result
	return answer
}
