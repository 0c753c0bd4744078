package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// retry runs attempt until it returns anything but [ErrUnreachable], or the context, the connection or the link's
// endurance ends.
func (l *link) retry(ctx context.Context, attempt func() error) error {
	for start := time.Now(); ; {
		err := attempt()
		if !errors.Is(err, ErrUnreachable) {
			l.noteSuccess()
			return err
		}
		if l.conn.IsClosed() {
			return sentinel.Errorf(ErrUnreachable, "the connection to NATS is closed: %w", cmp.Or(l.conn.LastError(), err))
		}
		if l.endurance > 0 && time.Since(start) > l.endurance {
			return silentFor(l.endurance, err)
		}
		if ctx.Err() == nil {
			l.noteTrouble(err)
		}
		if !l.rest(ctx) {
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

// insist is retry for an attempt that may find something missing.
func (l *link) insist(ctx context.Context, attempt func() error) error {
	var d doubt
	return l.retry(ctx, func() error { return d.weigh(l, attempt()) })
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
		l.logger.Warn("trying again", "error", err)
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

func (d *doubt) lasts() bool { return !d.since.IsZero() }

// weigh returns what was found once it has been so for a while, and until then an error that calls for another attempt.
func (d *doubt) weigh(l *link, finding error) error {
	if !errors.Is(finding, errMissing) {
		d.since = time.Time{}
		return finding
	}
	if !d.lasts() {
		d.since = time.Now()
	}
	if time.Since(d.since) < l.doubting {
		return sentinel.Errorf(ErrUnreachable, "%v", finding)
	}
	return damaged("%v", finding)
}

var errMissing = errors.New("NATS lacks what it had acknowledged")

func missing(format string, args ...any) error { return sentinel.Errorf(errMissing, format, args...) }
