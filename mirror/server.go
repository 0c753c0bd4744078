package mirror

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"path"
	"sync"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

//go:embed client.js
var script []byte

// Of the errors that clients cause, so many are logged as warnings: in one burst, and in each second.
const (
	warningBurst = 20
	warningRate  = 1
)

// A Server serves mirrors of a loop's world. Mount it at a path that ends in a slash, such as "/mirror/": clients
// connect there, and a page imports "/mirror/client.js".
type Server struct {
	loop     *subsystems.Loop
	options  Options
	newFeed  func() feed
	schema   json.RawMessage // of what is listed
	unfollow func()
	warnings *rate.Limiter
	buffers  sync.Pool // of *[]byte; clients take turns with them, so that they stay in the processor's cache

	mu       sync.Mutex
	sessions map[*session]struct{}
	closed   bool
	serving  sync.WaitGroup // every connection, those that are being turned away too
}

// NewServer returns a server, which the caller must Close before the world.
func NewServer(loop *subsystems.Loop, o Options) (*Server, error) {
	o = o.withDefaults()
	if err := o.check(); err != nil {
		return nil, err
	}
	projection, err := door.Open(loop.World()).Project(o.Public, o.Private)
	if err != nil {
		return nil, err
	}
	declarations, err := json.Marshal(projection.Schema())
	if err != nil {
		return nil, err
	}
	s := &Server{loop: loop, options: o, schema: declarations, sessions: map[*session]struct{}{}}
	s.newFeed = func() feed { return projection.NewFeed() }
	s.warnings = rate.NewLimiter(warningRate, warningBurst)
	s.buffers.New = func() any { return new([]byte) }
	s.unfollow = loop.World().Follow(func(store.Commit) { s.wakeAll() })
	return s, nil
}

// wakeAll is all that a commit does for the clients. Each works out its patch on its own goroutine, when it is ready.
func (s *Server) wakeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.sessions {
		signal(c.wake)
	}
}

// ServeHTTP serves client.js, or a connection until it ends.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if path.Base(r.URL.Path) == "client.js" {
		serveScript(w)
		return
	}
	if !s.beginServing() {
		http.Error(w, errClosing.Message, http.StatusServiceUnavailable)
		return
	}
	defer s.serving.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{protocol}, OriginPatterns: s.options.Origins})
	if err != nil {
		return // Accept has answered.
	}
	conn.SetReadLimit(int64(s.options.MaxMessage))
	// A page cannot read the answer to a handshake, so from here on every refusal is a message.
	newSession(s, conn, r).serve()
}

func serveScript(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("Access-Control-Allow-Origin", "*") // The module is the same for all, and holds nothing of the game.
	_, _ = w.Write(script)
}

func (s *Server) beginServing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.serving.Add(1)
	}
	return !s.closed
}

// seat counts a session among the clients, if there is room.
func (s *Server) seat(c *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errClosing
	case len(s.sessions) >= s.options.MaxClients:
		return errorf(Limited, "the server is full, with %d clients", len(s.sessions))
	}
	s.sessions[c] = struct{}{}
	return nil
}

func (s *Server) unseat(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c)
}

// Clients returns how many are connected.
func (s *Server) Clients() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sessions)
}

// Close ends every connection, and waits until each viewer's Leave has returned. The clients will try to connect again.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	for c := range s.sessions {
		c.end(errClosing)
	}
	s.mu.Unlock()
	s.unfollow()
	s.serving.Wait()
	return nil
}
