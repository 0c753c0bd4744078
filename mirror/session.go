package mirror

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// grace is how long a client has to read why its connection ends.
const grace = time.Second

// errGone ends a session whose connection is broken or was closed by the client.
var errGone = errors.New("the client has gone")

// A session is one connection, on the server. It has four goroutines: the handler's sends, one receives, one waits for
// the answers to commands, and one keeps the time.
type session struct {
	*Server
	conn    *websocket.Conn
	request *http.Request
	ctx     context.Context
	end     context.CancelCauseFunc // with the reason

	// These are set before the first message is sent, and then never change.
	viewer Viewer
	epoch  int64

	wake   chan struct{} // the one thing that the sender waits for, since a select at every tick is dear
	calls  chan call
	outbox chan serverMessage // answers and pings

	sent, acked atomic.Int64 // messages
	watchdog    *time.Timer
}

func newSession(s *Server, conn *websocket.Conn, r *http.Request) *session {
	c := &session{
		Server: s,
		conn:   conn,
		wake:   make(chan struct{}, 1),
		calls:  make(chan call, maxCalls),
		outbox: make(chan serverMessage, 1),
	}
	c.ctx, c.end = context.WithCancelCause(context.WithoutCancel(r.Context()))
	c.request = r.WithContext(c.ctx)
	c.watchdog = time.AfterFunc(s.options.Timeout, func() { c.end(errSilent) })
	return c
}

// serve returns when the connection is closed and its goroutines have ended, also if the game's code panics.
func (c *session) serve() {
	var helpers sync.WaitGroup
	hungUp := make(chan struct{})
	defer func() {
		c.end(errorf(Failed, "the server has a fault"))
		helpers.Wait()
		c.watchdog.Stop()
		c.leave()
	}()
	helpers.Go(func() {
		c.receive()
		close(c.calls)
		close(hungUp)
	})
	helpers.Go(c.awaitAnswers)
	helpers.Go(func() {
		c.pingUntilEnd()
		signal(c.wake)
		c.closeAfterGrace(hungUp)
	})

	c.end(c.attend())
	c.sayGoodbye()
}

// pingUntilEnd asks a client that has been quiet for an acknowledgement.
func (c *session) pingUntilEnd() {
	pulse := time.NewTicker(c.options.Timeout / 4)
	defer pulse.Stop()
	for ackedAtPulse := int64(0); ; ackedAtPulse = c.acked.Load() {
		select {
		case <-c.ctx.Done():
			return
		case <-pulse.C:
			if c.acked.Load() == ackedAtPulse {
				c.post(serverMessage{Type: typePing})
			}
		}
	}
}

// post hands a message to the sender, unless the session ends first.
func (c *session) post(m serverMessage) {
	select {
	case c.outbox <- m:
		signal(c.wake)
	case <-c.ctx.Done():
	}
}

// closeAfterGrace also frees a sender that is stuck on a client that does not read.
func (c *session) closeAfterGrace(hungUp <-chan struct{}) {
	select {
	case <-hungUp:
	case <-time.After(grace):
	}
	_ = c.conn.CloseNow() // It may be closed already.
}

func (c *session) leave() {
	defer c.unseat(c)
	if c.viewer.Leave != nil {
		c.viewer.Leave()
	}
}

func (c *session) sayGoodbye() {
	why := context.Cause(c.ctx)
	if errors.Is(why, errGone) {
		return
	}
	told := c.disclose(why, "")
	if told.Code == Unknown { // Admit's own command was cut short, as by a failover. The client must come again.
		told = errStopped
	}
	_ = c.sendJSON(serverMessage{Type: typeBye, Error: told}) // It may have gone meanwhile.
}

// disclose logs an error that it cannot pass on. Any client can cause many, so only a few are warnings.
func (c *session) disclose(err error, command string) *Error {
	told := disclose(err)
	if told.Code != Failed && told.Code != Invalid && !errors.Is(err, store.ErrReadOnly) {
		return told
	}
	level := slog.LevelDebug
	if c.warnings.Allow() {
		level = slog.LevelWarn
	}
	door.Open(c.loop.World()).Logger().LogAttrs(c.ctx, level, "client was refused",
		slog.String("address", c.request.RemoteAddr), slog.String("command", command), slog.Any("error", err))
	return told
}

// attend admits the client and sends to it, until there is a reason not to.
func (c *session) attend() error {
	if err := c.admit(); err != nil {
		return err
	}
	sight := newSight(c.newFeed(), c.viewer)
	defer sight.feed.Close()
	if err := c.greet(sight); err != nil {
		return err
	}
	for {
		<-c.wake
		if err := c.sendDue(sight); err != nil {
			return err
		}
	}
}

// sendDue follows a commit, a post, the opening of the window or the session's end.
func (c *session) sendDue(s *sight) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	select {
	case m := <-c.outbox:
		if err := c.sendPosted(s, m); err != nil {
			return err
		}
	default:
	}
	if c.sent.Load()-c.acked.Load() >= window {
		return nil
	}
	return c.sendPatch(s)
}

func (c *session) admit() error {
	if c.conn.Subprotocol() != protocol {
		return errorf(Invalid, "this server speaks %s, and the client does not", protocol)
	}
	if err := c.seat(c); err != nil {
		return err
	}
	c.epoch = c.loop.World().Epoch() // first, since the viewer's handle is good only in the epoch in which it was found
	viewer, err := c.options.Admit(c.request)
	if err != nil {
		return err
	}
	c.viewer = viewer
	c.viewer.Commands = slices.Clone(viewer.Commands)
	return nil
}

func (c *session) greet(s *sight) error {
	err := c.sendJSON(serverMessage{
		Type:       typeHello,
		Entity:     c.viewer.Entity,
		Commands:   c.viewer.Commands,
		Schema:     c.schema,
		Rate:       c.loop.Rate(),
		MaxMessage: c.options.MaxMessage,
		TimeoutMS:  c.options.Timeout.Milliseconds(),
	})
	if err != nil {
		return err
	}
	return c.sendPatch(s)
}

// sendPatch brings the client to the newest version, unless nothing has changed for it.
func (c *session) sendPatch(s *sight) error {
	w := c.loop.World()
	patch := c.buffers.Get().(*[]byte)
	defer c.buffers.Put(patch)
	err := w.View(func(tx *store.Tx) (err error) {
		if w.Epoch() != c.epoch { // No epoch comes twice, so otherwise the view is of this one.
			return errRewound
		}
		*patch, err = s.moveTo((*patch)[:0], tx)
		return err
	})
	if err != nil || len(*patch) == 0 {
		return err
	}
	// The other sessions work out their patches first, while the world's pages are in the processor's cache. A write
	// runs enough of the kernel to push those out.
	runtime.Gosched()
	c.sent.Add(1)
	return gone(write(c.conn, websocket.MessageBinary, *patch))
}

// sendPosted sends a command's effect ahead of its answer. That does not wait for the window, since commands have their
// own limit.
func (c *session) sendPosted(s *sight, m serverMessage) error {
	if m.Type == typeAnswer && (m.Error == nil || m.Error.Code == Unknown) {
		if err := c.sendPatch(s); err != nil {
			return err
		}
	}
	return c.sendJSON(m)
}

func (c *session) sendJSON(m serverMessage) error {
	c.sent.Add(1)
	return gone(writeJSON(c.conn, m))
}

func gone(err error) error {
	if err != nil {
		return errGone
	}
	return nil
}
