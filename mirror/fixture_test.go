package mirror_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const radius = 30

// declare has a field of every type, and every kind of audience.
func declare(t testing.TB) *schema.Schema {
	s, err := schema.New(
		schema.Component{Name: "unit", Fields: []schema.Field{
			{Name: "name", Type: "string"},
			{Name: "mood", Type: "enum", Values: []string{"calm", "angry"}},
			{Name: "level", Type: "int32", Min: "0", Max: "unlisted_cap", Clamp: true},
			{Name: "big", Type: "int"},
			{Name: "pace", Type: "float32"},
			{Name: "awake", Type: "bool"},
			{Name: "home", Type: "vec2"},
			{Name: "badge", Type: "bytes"},
			{Name: "friend", Type: "ref"},
			{Name: "path", Type: "list", Of: "vec2"},
			{Name: "secret", Type: "string"},
			{Name: "unlisted_cap", Type: "int", Default: 1000},
			{Name: "unlisted_note", Type: "string", Default: "unlisted default"},
		}},
		schema.Component{Name: "constructor"},
		schema.Component{Name: "scar", Multiple: true, Fields: []schema.Field{{Name: "depth", Type: "int"}}},
		schema.Component{Name: "letter", Multiple: true, Fields: []schema.Field{{Name: "text", Type: "string"}}},
		schema.Component{Name: "held", Fields: []schema.Field{{Name: "owner", Type: "ref"}}},
		schema.Component{Name: "unlisted_plan", Fields: []schema.Field{{Name: "text", Type: "string"}}},
	)
	must(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "goblin", Parts: []schema.Part{{Component: "unit"}}})
	must(t, err)
	return s
}

// A fixture is a game whose entities 1 and 2 are players at the origin, and its server. Its loop does not run by itself.
type fixture struct {
	*subsystems.Loop
	t      testing.TB
	server *mirror.Server
	left   atomic.Int64 // viewers
	log    *lockedBuffer
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newFixture(t testing.TB, o mirror.Options) *fixture {
	t.Helper()
	log := new(lockedBuffer)
	w, err := store.Open(store.Memory, store.Options{Schema: declare(t), Logger: slog.New(slog.NewTextHandler(log, nil))})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	f := &fixture{Loop: subsystems.NewLoop(w, subsystems.Options{Rate: 200}), t: t, log: log}
	f.exec(`INSERT INTO entity(x, y) VALUES (0, 0), (0, 0); INSERT INTO unit(handle, name) VALUES (1, 'ann'), (2, 'bob')`)
	// The command "sql" lets a test do anything on a client's behalf.
	sql := func(t *subsystems.Tick, by store.Handle, text string) (store.Handle, error) {
		switch verb, rest, _ := strings.Cut(text, " "); verb {
		case "refuse":
			return 0, fmt.Errorf("unlisted reason: %w", mirror.Refuse("%s", rest))
		case "panic":
			panic("unlisted panic")
		}
		_, err := t.Exec(text)
		return by, err
	}
	must(t, f.Add(subsystems.NewCommand("sql", sql).Subsystem(), subsystems.NewCommand("unlisted_sql", sql).Subsystem()))

	o.Public = []string{
		"entity.template", "position", "constructor", "scar", "unit.name", "unit.mood", "unit.level", "unit.big",
		"unit.pace", "unit.awake", "unit.home", "unit.badge", "unit.friend", "unit.path",
	}
	o.Private = []string{"unit.secret", "letter", "held"}
	if o.Admit == nil {
		o.Admit = f.admit
	}
	f.server, err = mirror.NewServer(f.Loop, o)
	must(t, err)
	t.Cleanup(func() { must(t, f.server.Close()) })
	return f
}

func (f *fixture) admit(r *http.Request) (mirror.Viewer, error) {
	n, err := strconv.Atoi(r.URL.Query().Get("as"))
	if err != nil {
		return mirror.Viewer{}, mirror.Refuse("who are you?")
	}
	me := store.Handle(n)
	position := store.MustBind[store.Position](f.World())
	held, err := f.World().Component("held")
	return mirror.Viewer{
		Entity: me,
		Sees: func(tx *store.Tx) store.Condition {
			at, _ := position.Get(tx, me)
			return store.WithinRadius(at.X, at.Y, radius)
		},
		Owns:     func(*store.Tx) store.Condition { return store.Eq(held, "owner", me) },
		Commands: []string{"sql"},
		Leave:    func() { f.left.Add(1) },
	}, err
}

func (f *fixture) exec(query string, args ...any) {
	f.t.Helper()
	must(f.t, f.World().Update(func(tx *store.Tx) error { _, err := tx.Exec(query, args...); return err }))
}

// run runs the loop until the test ends.
func (f *fixture) run() {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- f.Run(ctx) }()
	f.t.Cleanup(func() { cancel(); must(f.t, <-ended) })
}

// A line is a way to the server, on loopback, that can be stalled and cut, and that records all that the server sends.
type line struct {
	net.Listener
	url   string
	stall sync.RWMutex

	mu    sync.Mutex
	sent  bytes.Buffer
	conns []net.Conn
}

func (f *fixture) newLine() *line {
	routes := http.NewServeMux()
	routes.Handle("/mirror/", f.server)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><title>test</title>") })
	server := httptest.NewUnstartedServer(routes)
	l := &line{Listener: server.Listener}
	server.Listener = l
	server.Start()
	f.t.Cleanup(server.Close)
	l.url = server.URL + "/mirror/"
	return l
}

func (l *line) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = append(l.conns, conn)
	return tapped{conn, l}, nil
}

type tapped struct {
	net.Conn
	line *line
}

func (c tapped) Write(data []byte) (int, error) {
	c.line.stall.RLock()
	defer c.line.stall.RUnlock()
	c.line.mu.Lock()
	c.line.sent.Write(data)
	c.line.mu.Unlock()
	return c.Conn.Write(data)
}

func (l *line) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
}

func (l *line) bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(l.sent.Bytes())
}

func (l *line) dial(t testing.TB, as store.Handle, o mirror.DialOptions) *mirror.Client {
	t.Helper()
	c, err := mirror.Dial(t.Context(), fmt.Sprint(l.url, "?as=", as), o)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func (f *fixture) dial(as store.Handle) *mirror.Client {
	f.t.Helper()
	return f.newLine().dial(f.t, as, mirror.DialOptions{})
}

func get[T any](t testing.TB, w *store.World, query string, args ...any) (value T) {
	t.Helper()
	must(t, w.View(func(tx *store.Tx) error { return tx.Get(&value, query, args...) }))
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, code mirror.Code, words string) {
	t.Helper()
	if told, ok := errors.AsType[*mirror.Error](err); !ok || told.Code != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %#v (%[1]v), want the code %q and the words %q", err, code, words)
	}
}
