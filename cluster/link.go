package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ecsql/ecsql/internal/sentinel"
)

func streamName(zone string) string    { return "ecsql-zone-" + zone }
func subjectPrefix(zone string) string { return "ecsql.zone." + zone + "." }
func inboxSubject(zone string) string  { return "ecsql.inbox." + zone }

// A link is a process's way to one zone's stream and object store.
type link struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	zone     string
	lease    time.Duration
	replicas int
	logger   *slog.Logger

	stream  jetstream.Stream
	objects jetstream.ObjectStore

	mu       sync.Mutex
	trouble  error // the last that was logged, until an attempt succeeds
	loggedAt time.Time
}

func newLink(conn *nats.Conn, o Options) (*link, error) {
	if !conn.IsConnected() {
		return nil, sentinel.Errorf(ErrUnreachable, "NATS cannot be reached: the connection is %v", conn.Status())
	}
	js, err := jetstream.New(conn)
	l := &link{conn: conn, js: js, zone: o.Zone, lease: o.Lease, replicas: o.Replicas, logger: o.Store.Logger}
	if l.replicas == 0 && conn.ConnectedClusterName() != "" {
		l.replicas = 3
	}
	return l, err
}

// patience is how long an answer from NATS may take.
func (l *link) patience() time.Duration { return max(l.lease/2, time.Second) }

func (l *link) patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, l.patience())
}

// electionTime is longer than JetStream takes to replace a server.
const electionTime = 15 * time.Second

// open finds the zone's stream and object store, or with create makes them.
func (l *link) open(ctx context.Context, create bool) error {
	deadline := time.Now().Add(electionTime)
	for {
		err := l.openOnce(ctx, create)
		hopeless := !errors.Is(err, ErrUnreachable) || errors.Is(err, nats.ErrNoResponders) || isRefusal(err)
		if hopeless || time.Now().After(deadline) || !l.rest(ctx) {
			return err
		}
	}
}

// isRefusal reports whether JetStream has answered, and will not change its mind.
func isRefusal(err error) bool {
	const unavailable, noPeers, offline = 10008, 10005, 10118
	answer, ok := errors.AsType[*jetstream.APIError](err)
	return ok && answer.ErrorCode != unavailable && answer.ErrorCode != noPeers && answer.ErrorCode != offline
}

func (l *link) openOnce(ctx context.Context, create bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*l.patience())
	defer cancel()
	name := streamName(l.zone)
	l.stream, err = l.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) && !create {
		return sentinel.Errorf(ErrNoZone, "it does not exist: NATS has no stream %s", name)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		l.stream, err = l.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{subjectPrefix(l.zone) + "*"}, Replicas: l.replicas, Discard: jetstream.DiscardNew,
		})
	}
	if err != nil {
		return unreachable("opening the stream "+name+", for which it needs JetStream", err)
	}
	l.objects, err = l.js.ObjectStore(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) && create {
		l.objects, err = l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: l.replicas})
	}
	if err != nil {
		return unreachable("opening the object store "+name, err)
	}
	return nil
}

// state returns the first and the last sequence of a stream. It asks anew, since a jetstream.Stream's own Info is not
// safe beside its other methods.
func (l *link) state(ctx context.Context, stream string) (jetstream.StreamState, error) {
	ctx, cancel := l.patiently(ctx)
	defer cancel()
	s, err := l.js.Stream(ctx, stream)
	if err != nil {
		return jetstream.StreamState{}, unreachable("asking for the stream "+stream, err)
	}
	return s.CachedInfo().State, nil
}

// retry runs attempt until it returns anything but [ErrUnreachable], or the context ends.
func (l *link) retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !errors.Is(err, ErrUnreachable) {
			l.noteSuccess()
			return err
		}
		if ctx.Err() == nil {
			l.noteTrouble(err)
		}
		if !l.rest(ctx) {
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

// rest waits between two attempts, and reports whether the context has lasted.
func (l *link) rest(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(min(l.lease/10, 250*time.Millisecond)):
		return true
	}
}

// noteTrouble logs a failed attempt, unless one was logged a moment ago.
func (l *link) noteTrouble(err error) {
	const quiet = 10 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.loggedAt) >= quiet || l.trouble == nil && time.Since(l.loggedAt) >= l.lease {
		l.logger.Warn("waiting for NATS", "error", err)
		l.loggedAt = time.Now()
	}
	l.trouble = err
}

func (l *link) noteSuccess() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trouble = nil
}

// lastTrouble returns why the last attempt failed, or nil.
func (l *link) lastTrouble() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.trouble
}

// A doubt holds back the finding that something is missing, since a server that has just been replaced as a stream's
// leader may still answer from what it had.
type doubt struct{ since time.Time }

// weigh returns what was found once it has been so for a while, and until then an error that calls for another attempt.
func (d *doubt) weigh(l *link, finding error) error {
	if !errors.Is(finding, errMissing) {
		d.since = time.Time{}
		return finding
	}
	if d.since.IsZero() {
		d.since = time.Now()
	}
	if time.Since(d.since) < 2*l.patience() {
		return sentinel.Errorf(ErrUnreachable, "%v", finding)
	}
	return damaged("%v", finding)
}

var errMissing = errors.New("NATS lacks what it had acknowledged")

func missing(format string, args ...any) error { return sentinel.Errorf(errMissing, format, args...) }
