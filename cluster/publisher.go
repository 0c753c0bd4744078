package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// mergeTime is for how long commits are gathered into one patch, unless somebody waits for one of them.
const mergeTime = 50 * time.Millisecond

// A publisher keeps the stream up with a leader's world, off the tick's goroutine.
type publisher struct {
	*leader
	founding string
	wake     chan struct{} // there is a commit
	hurry    chan struct{} // somebody waits for it

	// These belong to run.
	shipped   *store.Snapshot // what the stream holds
	fresh     bool            // nothing has been shipped in this term
	newest    *backup
	backupAt  int64        // the writer's count of bytes at which that was
	backingUp chan *backup // gets the backup that is under way, or nil if it fails; nil if there is none
	notBefore time.Time    // for the next, after one has failed

	mu        sync.Mutex
	confirmed int64         // the version of shipped
	advanced  chan struct{} // closed and replaced after each shipment
	waiting   time.Time     // of the first commit that no shipment has, or zero
	flying    time.Time     // of the first in the shipment that is under way, or zero
	closed    bool
}

func newPublisher(l *leader, newest *backup, grown int64) *publisher {
	p := &publisher{
		leader: l, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), advanced: make(chan struct{}),
		shipped: l.world.Snapshot(), fresh: true, newest: newest, backupAt: -grown,
	}
	l.world.Follow(func(store.Commit) { p.noteCommit() })
	return p
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (p *publisher) noteCommit() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting.IsZero() {
		p.waiting = time.Now()
		signal(p.wake)
	}
}

// admit holds an Update back while the stream lacks a commit that is older than MaxLag.
func (p *publisher) admit(ctx context.Context) error {
	var closed bool
	err := p.await(ctx, func() bool {
		closed = p.closed
		overdue := func(t time.Time) bool { return !t.IsZero() && time.Since(t) > p.MaxLag }
		return closed || !overdue(p.flying) && !overdue(p.waiting)
	})
	if closed || p.term.Err() != nil {
		return ErrDeposed
	}
	return err
}

func (p *publisher) closeGate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
}

func (p *publisher) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// confirm returns once the stream holds a version.
func (p *publisher) confirm(ctx context.Context, version int64) error {
	return p.await(ctx, func() bool { return p.confirmed >= version })
}

// await hurries shipments until a condition holds, which it tests under the lock.
func (p *publisher) await(ctx context.Context, holds func() bool) error {
	for {
		p.mu.Lock()
		done, advanced := holds(), p.advanced
		p.mu.Unlock()
		if done {
			return nil
		}
		signal(p.hurry)
		select {
		case <-advanced:
		case <-p.term.Done():
			return ErrDeposed
		case <-ctx.Done():
			return errors.Join(ctx.Err(), p.link.lastTrouble())
		}
	}
}

// nextShipment returns a channel that is closed once the stream has had another.
func (p *publisher) nextShipment() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.advanced
}

func (p *publisher) run() error {
	defer func() { p.shipped.Close() }()
	idle := time.NewTicker(p.Lease) // Leases alone make the stream grow.
	defer idle.Stop()
	for {
		select {
		case <-p.serving.Done():
			return nil
		case b := <-p.backingUp:
			p.endBackup(b)
		case <-idle.C:
		case <-p.hurry:
		case <-p.wake:
			p.gather()
		}
		if err := p.shipNewest(); err != nil {
			return err
		}
		if err := p.backUpIfDue(); err != nil {
			return err
		}
	}
}

func (p *publisher) gather() {
	select {
	case <-p.hurry:
	case <-time.After(min(mergeTime, p.MaxLag/4)):
	}
}

func (p *publisher) shipNewest() error {
	p.mu.Lock()
	p.flying = p.waiting
	p.waiting = time.Time{}
	p.mu.Unlock()
	return p.ship(p.world.Snapshot())
}

// ship takes the stream to a snapshot, and keeps that.
func (p *publisher) ship(to *store.Snapshot) error {
	if version := to.Counters().Version; version > p.shipped.Counters().Version {
		shipment, err := door.Open(p.world).Ship(p.shipped, to, p.fresh)
		if err == nil {
			err = p.writer.appendPatch(p.term, shipment, version)
		}
		if err != nil {
			to.Close()
			return err
		}
		p.fresh = false
	}
	p.advance(to)
	return nil
}

func (p *publisher) advance(to *store.Snapshot) {
	p.shipped.Close()
	p.shipped = to
	p.mu.Lock()
	defer p.mu.Unlock()
	p.confirmed = to.Counters().Version
	p.flying = time.Time{}
	close(p.advanced)
	p.advanced = make(chan struct{})
}
