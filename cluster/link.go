package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	conn      *nats.Conn
	js        jetstream.JetStream
	zone      string
	lease     time.Duration
	replicas  int
	doubting  time.Duration // see [doubt]
	endurance time.Duration // for how long an attempt is repeated; 0 for no limit
	logger    *slog.Logger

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
	l := &link{conn: conn, js: js, zone: o.Zone, lease: o.Lease, replicas: o.Replicas, doubting: time.Second, logger: o.Store.Logger}
	if conn.ConnectedClusterName() != "" {
		l.replicas = cmp.Or(l.replicas, 3)
		l.doubting = electionTime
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
		if !hopeless && time.Now().After(deadline) {
			return silentFor(electionTime, err)
		}
		if hopeless || !l.rest(ctx) {
			return err
		}
	}
}

// silentFor adds the likely cause to the last of many failures.
func silentFor(d time.Duration, last error) error {
	return fmt.Errorf("%w; JetStream has not served the zone for %v, so most of its servers may be down or cut off", last, d)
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
	// A lone server tells what it remembers of a stream, but only one that most have elected gives its messages.
	if _, err := l.lastSequence(ctx); errors.Is(err, ErrUnreachable) {
		return err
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

// state returns that of a stream, which may be old.
func (l *link) state(ctx context.Context, stream string) (jetstream.StreamState, error) {
	ctx, cancel := l.patiently(ctx)
	defer cancel()
	s, err := l.js.Stream(ctx, stream)
	if err != nil {
		return jetstream.StreamState{}, unreachable("asking for the stream "+stream, err)
	}
	return s.CachedInfo().State, nil
}
