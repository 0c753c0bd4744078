package cluster_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"log"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so many run at once however few cores there are, unless the command line says otherwise.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

type Player struct {
	Name   string `ecs:"unique"`
	Gold   int64
	Friend store.Handle
}

type Item struct {
	Owner store.Handle `ecs:"on_delete=despawn"`
	Data  schema.Bytes
}

type Bond struct {
	From store.Handle `ecs:"on_delete=despawn"`
	To   store.Handle `ecs:"on_delete=despawn"`
}

type Grudge struct {
	Against store.Handle `ecs:"on_delete=remove"`
}

type Debt struct {
	To store.Handle `ecs:"on_delete=restrict"`
}

type Mood struct{ Level int64 }

func declarations(t *testing.T, more ...schema.Component) *schema.Schema {
	t.Helper()
	s, err := schema.New(append(more, schema.Of[Player](), schema.Of[Item](), schema.Of[Bond](), schema.Of[Debt](),
		schema.Of[Grudge](schema.Multiple()), schema.Of[Mood](schema.Transient))...)
	succeed(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "hero", Parts: []schema.Part{{Component: "mood", Values: schema.Values{"level": 3}}}})
	succeed(t, err)
	return s
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fail(t *testing.T, err, want error, words string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %q with the words %q", err, want, words)
	}
}

// longEnough is how long a test waits before it takes a process for hung.
const longEnough = time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > longEnough {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// A site is one NATS server, and a folder for the files of its zones. Package tests/chaos has a cluster of three.
type site struct {
	*testing.T
	dir     string
	servers embedded.Servers
	conn    *nats.Conn
	js      jetstream.JetStream
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return (&site{T: t, dir: t.TempDir()}).withNewServer()
}

func (s *site) withNewServer() *site {
	servers, err := embedded.Start(s.TempDir(), 1)
	succeed(s.T, err)
	s.Cleanup(servers.Stop)
	conn, err := nats.Connect(servers.URL())
	succeed(s.T, err)
	s.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	succeed(s.T, err)
	return &site{s.T, s.dir, servers, conn, js}
}

func (s *site) stream(name string) jetstream.Stream {
	s.Helper()
	stream, err := s.js.Stream(s.Context(), name)
	succeed(s.T, err)
	return stream
}

func (s *site) path(file string) string { return filepath.Join(s.dir, file) }

// A process is one call of cluster.Run.
type process struct {
	*testing.T
	cancel         context.CancelFunc
	leads, follows chan *store.World
	ended          chan struct{}
	err            error

	mu  sync.Mutex
	log bytes.Buffer
}

func (s *site) start(zone, file string, changes ...func(*cluster.Options)) *process {
	p := &process{T: s.T, leads: make(chan *store.World, 8), follows: make(chan *store.World, 8), ended: make(chan struct{})}
	tell := func(to chan *store.World) func(context.Context, *store.World) error {
		return func(ctx context.Context, w *store.World) error {
			to <- w
			<-ctx.Done()
			return nil
		}
	}
	o := cluster.Options{
		Zone: zone, Path: s.path(file), Lead: tell(p.leads), StandBy: tell(p.follows), Lease: 2 * time.Second,
		Store: store.Options{Schema: declarations(s.T), Logger: slog.New(slog.NewTextHandler(p, nil))},
	}
	for _, change := range changes {
		change(&o)
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel = cancel
	go func() {
		defer close(p.ended)
		p.err = cluster.Run(ctx, s.conn, o)
	}()
	s.Cleanup(func() {
		cancel()
		<-p.ended
		if s.Failed() {
			s.Logf("%s ended with %v, after:\n%s", file, p.err, &p.log)
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(text)
}

func (p *process) awaitLog(words string) {
	p.Helper()
	eventually(p.T, "the log says "+words, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return strings.Contains(p.log.String(), words)
	})
}

func (p *process) leading() world    { p.Helper(); return p.await(p.leads) }
func (p *process) standingBy() world { p.Helper(); return p.await(p.follows) }

func (p *process) await(role chan *store.World) world {
	p.Helper()
	select {
	case w := <-role:
		return world{p.T, w}
	case <-p.ended:
		p.Fatalf("Run returned %v", p.err)
	case <-time.After(longEnough):
		p.Fatal("the process did not get its role")
	}
	return world{}
}

func (p *process) result() error {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(longEnough):
		p.Fatal("Run did not return")
	}
	return p.err
}

func (p *process) stop() {
	p.Helper()
	p.cancel()
	succeed(p.T, p.result())
}

type world struct {
	t *testing.T
	*store.World
}

func open(t *testing.T, path string, o store.Options) world {
	t.Helper()
	w, err := store.Open(path, o)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, w.Close()) })
	return world{t, w}
}

func (w world) update(fn func(*store.Tx)) {
	w.t.Helper()
	succeed(w.t, w.try(fn))
}

func (w world) try(fn func(*store.Tx)) error {
	return w.Update(func(tx *store.Tx) error {
		fn(tx)
		return nil
	})
}

func (w world) exec(statements string, args ...any) {
	w.t.Helper()
	w.update(func(tx *store.Tx) { _, _ = tx.Exec(statements, args...) }) // Its fault sticks.
}

func (w world) spawn(name string) (h store.Handle) {
	w.t.Helper()
	w.update(func(tx *store.Tx) {
		h = tx.SpawnFrom("hero")
		store.MustBind[Player](w.World).Set(tx, h, Player{Name: name})
	})
	return h
}

func (w world) give(owner store.Handle, data []byte) (h store.Handle) {
	w.t.Helper()
	w.update(func(tx *store.Tx) {
		h = tx.Spawn()
		store.MustBind[Item](w.World).Set(tx, h, Item{owner, schema.Bytes(data)})
	})
	return h
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// query returns the values of one column, between spaces.
func (w world) query(sql string, args ...any) string {
	w.t.Helper()
	var values []string
	succeed(w.t, w.View(func(tx *store.Tx) error { return tx.Select(&values, sql, args...) }))
	return strings.Join(values, " ")
}

func (w world) want(sql, want string, args ...any) {
	w.t.Helper()
	if got := w.query(sql, args...); got != want {
		w.t.Fatalf("%s gives %q, want %q", sql, got, want)
	}
}

func (w world) awaitNames(names string) {
	w.t.Helper()
	eventually(w.t, "the players are "+names, func() bool { return w.query("SELECT name FROM player ORDER BY name") == names })
}

func (w world) digest() (digest string) {
	w.t.Helper()
	succeed(w.t, w.View(func(tx *store.Tx) error {
		digest = tx.Digest()
		return nil
	}))
	return digest
}

func (w world) reach(leader world) {
	w.t.Helper()
	eventually(w.t, "the standby has its leader's version", func() bool { return w.Stats().Version == leader.Stats().Version })
	if got, want := w.digest(), leader.digest(); got != want {
		w.t.Fatalf("the standby has the digest %s, and its leader %s", got, want)
	}
}

func (w world) outbox() (crossings []cluster.Crossing) {
	w.t.Helper()
	succeed(w.t, w.View(func(tx *store.Tx) error {
		crossings = cluster.Outbox(tx)
		return nil
	}))
	return crossings
}

func (w world) awaitEmptyOutbox() {
	w.t.Helper()
	eventually(w.t, "the outbox is empty", func() bool { return len(w.outbox()) == 0 })
}
