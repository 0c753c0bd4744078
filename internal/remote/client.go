package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/store"
)

// ErrUnknownOutcome is wrapped by the error of a write or a call whose answer was lost.
var ErrUnknownOutcome = errors.New("it may or may not have taken effect")

// ErrUnreachable is wrapped by the error of a request that no game took.
var ErrUnreachable = errors.New("cannot reach a game")

// A Client is a shell's end. Its errors name the host alone, since the rest of the address is a secret.
type Client struct {
	address *url.URL
	http    *http.Client
}

// IsAddress reports whether text is meant as the address of an explorer, and not as a path.
func IsAddress(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text), "://")
	return found && (scheme == "http" || scheme == "https")
}

// NewClient returns a client for the explorer whose page is at an address. It sends nothing yet.
func NewClient(address string) (*Client, error) {
	page, err := url.Parse(strings.TrimSpace(address))
	if err != nil || page.Host == "" {
		return nil, errors.New("the address must be one that ecsql run --serve or explorer.Listen gives, such as http://127.0.0.1:7070/TOKEN/")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	return &Client{address: page.JoinPath(route), http: &http.Client{Transport: transport}}, nil
}

// Close hangs up.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Host returns the part of the address that may be shown.
func (c *Client) Host() string { return c.address.Host }

// Info describes the world.
func (c *Client) Info(ctx context.Context) (Info, error) {
	last, err := c.ask(ctx, request{Operation: opInfo}, nil)
	if err != nil || last.Info == nil {
		return Info{}, err
	}
	return *last.Info, nil
}

// Names returns what the world offers to a statement.
func (c *Client) Names(ctx context.Context) (complete.Names, error) {
	last, err := c.ask(ctx, request{Operation: opNames}, nil)
	if err != nil || last.Names == nil {
		return complete.Names{}, err
	}
	return *last.Names, nil
}

// A Listener takes the rows of each step, and then its outcome.
type Listener interface {
	console.Rows
	Done(console.Outcome) error
}

// Run does steps in one transaction, between two ticks if any writes, and commits it unless told to roll back.
// If ctx ends during a write, Run asks the game to stop and still returns what the game did.
func (c *Client) Run(ctx context.Context, steps []console.Step, rollback bool, l Listener) error {
	asked := request{Operation: opRun, Rollback: rollback}
	for _, s := range steps {
		asked.Steps = append(asked.Steps, step{s.Action, []byte(s.Text)})
	}
	send := c.ask
	if !rollback && slices.ContainsFunc(steps, console.Step.Writes) {
		send = c.order
	}
	_, err := send(ctx, asked, l)
	return err
}

// Call runs a named command, and returns its result. It treats the end of ctx as Run does.
func (c *Client) Call(ctx context.Context, name string, by store.Handle, argument json.RawMessage) (json.RawMessage, error) {
	last, err := c.order(ctx, request{Operation: opCall, Command: name, By: by, Argument: string(argument)}, nil)
	return last.Result, err
}

// A lostError is a connection that broke when the request may have arrived.
type lostError struct{ error }

// order is ask for a request that changes the world.
func (c *Client) order(ctx context.Context, asked request, l Listener) (frame, error) {
	asked.ID = rand.Text()
	waiting, answered := context.WithCancel(context.WithoutCancel(ctx))
	defer answered()
	defer context.AfterFunc(ctx, func() { c.cancel(waiting, asked.ID) })()
	last, err := c.ask(waiting, asked, l)
	if _, lost := errors.AsType[lostError](err); lost {
		err = fmt.Errorf("%w; %w", err, ErrUnknownOutcome)
	}
	return last, err
}

// cancel asks again until ctx ends, since its request may overtake the one that it is about.
func (c *Client) cancel(ctx context.Context, id string) {
	for ctx.Err() == nil {
		_, _ = c.ask(ctx, request{Operation: opCancel, ID: id}, nil) // The other request gets the answer that counts.
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// ask sends a request, gives the frames of its steps to the listener, and returns the last frame.
func (c *Client) ask(ctx context.Context, asked request, l Listener) (frame, error) {
	response, err := c.post(ctx, asked)
	if err != nil {
		return frame{}, err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") != answerType {
		return frame{}, c.refusal(response)
	}
	decoder := gob.NewDecoder(response.Body)
	for {
		var f frame
		if err := decoder.Decode(&f); err != nil {
			return frame{}, c.lost(err)
		}
		if f.Kind == lastFrame {
			_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
			return f, f.Failure.err()
		}
		if err := deliver(f, l); err != nil {
			return frame{}, err
		}
	}
}

func deliver(f frame, l Listener) error {
	switch {
	case l == nil:
	case f.Kind == startFrame:
		return l.Start(f.Columns)
	case f.Kind == rowFrame:
		return l.Row(f.Values)
	case f.Kind == doneFrame && f.Outcome != nil:
		return l.Done(*f.Outcome)
	}
	return errors.New("the game's answer makes no sense")
}

func (c *Client) post(ctx context.Context, asked request) (*http.Response, error) {
	body, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	if len(body) > maxRequestBytes {
		return nil, fmt.Errorf("a game takes at most %d MiB in one transaction, and this one is sent as %d MiB", maxRequestBytes>>20, len(body)>>20)
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(r)
	if err == nil {
		return response, nil
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, c.Host(), failed.Err)
	}
	return nil, c.lost(errors.Unwrap(err)) // without the address
}

func (c *Client) lost(err error) error {
	return lostError{fmt.Errorf("lost the connection to %s: %w", c.Host(), err)}
}

// refusal explains an answer that did not come from a Server.
func (c *Client) refusal(response *http.Response) error {
	reason := response.Status
	switch response.StatusCode {
	case http.StatusOK, http.StatusNotFound, http.StatusMethodNotAllowed:
		reason = "what answers there is not an explorer, or is one of another release"
	case http.StatusBadGateway, http.StatusGatewayTimeout: // A proxy may have passed the request on.
		return c.lost(errors.New(response.Status))
	default:
		if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
			text, _ := io.ReadAll(io.LimitReader(response.Body, 200))
			reason = strings.Trim(strconv.Quote(strings.TrimSpace(string(text))), `"`)
		}
	}
	return fmt.Errorf("%w at %s: %s", ErrUnreachable, c.Host(), reason)
}
