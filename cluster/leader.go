package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/zone"
	"github.com/ecsql/ecsql/store"
)

// A leader is a process for the length of one term.
type leader struct {
	*node
	writer    *writer
	world     *store.World
	publisher *publisher

	term    context.Context // ends with the term, and its cause says why
	end     context.CancelCauseFunc
	serving context.Context // ends a little earlier, so that the last messages can be written
	retire  context.CancelFunc
	duties  sync.WaitGroup
}

// lead takes over a standby that has won the lease, and closes its world.
func lead(ctx context.Context, s *standby, w *writer) error {
	l := &leader{node: s.node, writer: w}
	l.term, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	l.serving, l.retire = context.WithCancel(l.term)
	leading, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(l.term, stop)()
	l.do(func() error { return w.keepLease(l.serving, l.term) })

	err := l.takeOffice(leading, s)
	if err == nil {
		l.link.logger.Info("leading", "path", l.Path)
		err = play(leading, l.Lead, l.world)
	}
	if l.term.Err() != nil {
		err = l.afterTerm(err)
	}
	failure := l.resign()
	if l.world != nil {
		failure = errors.Join(failure, l.world.Close())
	}
	if failure != nil && !errors.Is(err, ErrDeposed) {
		return errors.Join(failure, withoutCancelling(ctx, err))
	}
	return cmp.Or(failure, err)
}

// afterTerm returns why the term has ended. What the game then returned mostly follows from that.
func (l *leader) afterTerm(played error) error {
	cause := context.Cause(l.term)
	if errors.Is(cause, ErrDeposed) {
		l.link.logger.Warn("another process has taken over the zone", "game", played)
		return cause
	}
	if played == nil || errors.Is(played, ErrDeposed) {
		return cause
	}
	return errors.Join(cause, played)
}

// do runs a duty beside the game. If it fails, the term ends.
func (l *leader) do(duty func() error) {
	l.duties.Go(func() {
		if err := duty(); err != nil && (l.serving.Err() == nil || errors.Is(err, ErrDeposed)) {
			l.end(err)
		}
	})
}

// takeOffice makes the standby's world the zone's, and starts the duties.
func (l *leader) takeOffice(ctx context.Context, s *standby) error {
	continues, err := l.openWorld(ctx, s)
	if err != nil {
		return err
	}
	p := newPublisher(l, s.newest, s.grown)
	stream := &zone.Stream{Admit: p.admit, Confirm: p.confirm}
	err = door.Open(l.world).Lead(stream, func(tx *store.Tx) error {
		ledger{tx}.set(termKey, l.writer.term)
		ledger{tx}.set(roleKey, leaderRole)
		p.founding = ledger{tx}.get(foundingKey)
		return nil
	})
	if err == nil && !continues {
		err = p.startAnew(ctx)
	}
	if err != nil {
		return err
	}
	inbox, err := l.link.conn.SubscribeSync(inboxSubject(l.Zone))
	if err != nil {
		return err
	}
	l.publisher = p
	l.do(p.run)
	l.do(func() error { return l.serveInbox(inbox) })
	l.do(l.serveOutbox)
	l.do(l.keepHandles)
	return l.ensureHandles(ctx)
}

// openWorld reports whether the stream's patches lead to the world that it has opened.
func (l *leader) openWorld(ctx context.Context, s *standby) (continues bool, err error) {
	if s.follower == nil {
		return false, l.found(ctx)
	}
	l.world = s.follower
	changes, err := l.changesHistory()
	if err != nil || !changes && !s.upgrade.Needed() {
		return true, err
	}
	return false, l.upgrade(ctx, s)
}

// resign gives the outbox and then the stream a lease each to catch up, and lets a standby take over at once.
func (l *leader) resign() (err error) {
	if l.publisher != nil {
		l.drainOutbox()
	}
	tooLate := time.AfterFunc(l.Lease+l.link.patience(), func() { l.end(ErrDeposed) })
	defer tooLate.Stop()
	if l.publisher != nil && l.term.Err() == nil {
		err = l.publishAll()
	}
	l.retire()
	l.duties.Wait()
	if l.term.Err() == nil {
		_ = l.writer.renew(l.term, 0) // Otherwise the lease runs out by itself.
	}
	l.end(ErrDeposed)
	return err
}

// publishAll ends with a commit which says that the file has nothing of its own.
func (l *leader) publishAll() error {
	l.publisher.closeGate()
	if err := l.world.Flush(); err != nil {
		return fmt.Errorf("the stream may lack the last commits in %s: %s", l.Path, cmp.Or(l.link.lastTrouble(), err).Error())
	}
	// If the mark does not get through, the worst is a file that is set aside for nothing.
	_ = door.Open(l.world).Force(func(tx *store.Tx) error {
		ledger{tx}.set(roleKey, resignedRole)
		return nil
	})
	_ = l.world.Flush()
	return nil
}
