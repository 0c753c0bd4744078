package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A client waits for about firstRetry before it connects again, and twice as long each time up to lastRetry.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// DialOptions configure a [Client].
type DialOptions struct {
	// Schema declares the mirror's components, so that the game's own types can be bound to it. It must have all that the
	// server sends, and the fields that are not sent are zero. Nil means the server's, which has the listed fields alone.
	Schema *schema.Schema
	// Header is sent with each handshake, for a cookie or a token.
	Header http.Header
	// HTTPClient makes the handshakes. Nil means http.DefaultClient.
	HTTPClient *http.Client
}

// A Client keeps a mirror of what its server lets it see. It connects again by itself whenever its connection is lost,
// until it is closed or the server refuses it for good. Its methods are safe from any goroutine.
type Client struct {
	url     string
	options DialOptions
	replica replica
	stop    context.CancelCauseFunc
	done    chan struct{}

	mu     sync.Mutex
	link   *link // nil while there is no connection
	entity store.Handle
	err    error
}

// Dial connects to a [Server] at a URL such as "ws://127.0.0.1:7777/mirror/", and returns once the mirror is filled. A
// refusal is an [*Error]. The context is for this call alone.
func Dial(ctx context.Context, url string, o DialOptions) (*Client, error) {
	c := &Client{url: url, options: o, replica: replica{declared: o.Schema}, done: make(chan struct{})}
	l, err := c.connect(ctx)
	if err != nil {
		return nil, errors.Join(err, c.replica.close())
	}
	var life context.Context
	life, c.stop = context.WithCancelCause(context.Background())
	go c.follow(life, l)
	return c, nil
}

// World returns the mirror, which is read-only, and the same world for the client's whole life. Each patch is one commit,
// with the server's tick. Its observers run on the goroutine that reads the connection, so they must not wait for Call
// or Close.
func (c *Client) World() *store.World { return c.replica.world }

// Entity returns the one that the client acts as, or 0. It may be another after the client has connected again.
func (c *Client) Entity() store.Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entity
}

// Connected reports whether the mirror is being kept up.
func (c *Client) Connected() bool { return c.current() != nil }

// Done is closed when the client has given up or was closed.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err returns why the client has given up, [store.ErrClosed] after Close, and nil until then.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Call runs a command as the client's entity, and decodes its result into result unless that is nil. When it returns nil,
// the mirror shows the command's effect.
//
// A command is never sent twice. If its answer is lost, or the context is done first, the error is an [*Error] with the
// code [Unknown]. While there is no connection it is [Unavailable], at once.
func (c *Client) Call(ctx context.Context, name string, argument, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	text, err := json.Marshal(argument)
	if err != nil {
		return fmt.Errorf("the argument of command %q: %w", name, err)
	}
	l := c.current()
	if l == nil {
		return errOffline
	}
	text, err = l.call(ctx, name, text)
	if err != nil || result == nil {
		return err
	}
	if err := json.Unmarshal(text, result); err != nil {
		return fmt.Errorf("command %q took effect, but its result cannot be read: %w", name, err)
	}
	return nil
}

// Close ends the connection and closes the mirror.
func (c *Client) Close() error {
	c.stop(store.ErrClosed)
	<-c.done
	return c.replica.close()
}

func (c *Client) current() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

func (c *Client) connect(ctx context.Context) (*link, error) {
	l, err := dial(ctx, c.url, c.options, &c.replica)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link = l
	c.entity = l.hello.Entity
	return l, nil
}

// follow reads one connection after another.
func (c *Client) follow(life context.Context, l *link) {
	defer close(c.done)
	var err error
	for err == nil {
		err = l.follow(life)
		c.mu.Lock()
		c.link = nil
		c.mu.Unlock()
		l.close()
		l, err = c.reconnect(life, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
}

// reconnect tries for as long as what went wrong last may pass.
func (c *Client) reconnect(life context.Context, last error) (*link, error) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		if told, ok := errors.AsType[*Error](last); ok && !told.passing() {
			return nil, last
		}
		select {
		case <-life.Done():
			return nil, context.Cause(life)
		case <-time.After(wait/2 + rand.N(wait)): // A restarted server should not get all its clients at once.
		}
		attempt, cancel := context.WithTimeout(life, dialTimeout)
		l, err := c.connect(attempt)
		cancel()
		if err == nil {
			return l, nil
		}
		last = err
	}
}
