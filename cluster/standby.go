package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// A standby follows a zone's stream, and waits for its leader to fall silent.
type standby struct {
	*node
	replica
	reader  reader
	upgrade store.Upgrade // that this process's declarations need; it may then lead, but not stand by
	joined  uint64        // the stream's last sequence when it began
}

// join opens the process's file, as a copy of some version that the stream has.
func (n *node) join(ctx context.Context) (*standby, error) {
	s := &standby{node: n, reader: reader{link: n.link}}
	var err error
	s.joined, err = n.link.awaitLastSequence(ctx)
	if err != nil {
		return nil, err
	}
	s.newest, err = n.link.awaitNewestBackup(ctx)
	if err != nil || s.newest == nil {
		return s, err
	}
	s.reader.at, err = n.bringFile(ctx, s.newest)
	if err != nil {
		return nil, err
	}
	s.upgrade, err = store.PlanUpgrade(n.Path, n.Store)
	if err != nil {
		return nil, sentinel.Errorf(ErrSchema, "this process's declarations or migrations do not fit the zone's: %w", err)
	}
	return s, s.open(n.Path, s.storeOptions())
}

// storeOptions leave the file's tables and history as the leader has them.
func (s *standby) storeOptions() store.Options {
	o := s.Store
	o.Init, o.From = nil, ""
	o.History, o.HistoryBytes, o.SampleEvery = 0, 0, 0
	if s.upgrade.Needed() {
		o.Schema, o.Migrations, o.GoMigrations = nil, nil, nil
	}
	return o
}

// standBy returns the writer of a new term once this process has won the lease.
func (s *standby) standBy(ctx context.Context) (won *writer, err error) {
	defer s.reader.close()
	group, watching := errgroup.WithContext(ctx)
	playing, stop := context.WithCancel(watching)
	if s.follower != nil && !s.upgrade.Needed() {
		s.link.logger.Info("standing by", "path", s.Path)
		group.Go(func() error { return play(playing, s.StandBy, s.follower) })
	}
	group.Go(func() (err error) {
		defer stop()
		won, err = s.watch(watching)
		return err
	})
	err = group.Wait()
	return won, err
}

// watch counts a silence only while NATS answers, so that an outage does not depose a leader that is as cut off as it is.
func (s *standby) watch(ctx context.Context) (*writer, error) {
	var expires time.Time // of the lease; an empty stream has none
	lease := s.Lease
	if s.joined > 0 {
		expires = time.Now().Add(lease)
	}
	for {
		var m message
		err := s.link.retry(ctx, func() (err error) {
			m, err = s.reader.next(ctx, min(max(time.Until(expires), 10*time.Millisecond), s.Lease/2))
			if errors.Is(err, ErrUnreachable) {
				expires = time.Now().Add(lease)
			}
			return err
		})
		switch {
		case err == nil:
			lease = m.Lease
			expires = time.Now().Add(lease)
			err = s.follow(m)
		case errors.Is(err, errQuiet) && time.Now().After(expires):
			w := newWriter(s.link, s.reader.at)
			err = w.renew(ctx, s.Lease)
			if err == nil {
				return w, nil
			}
		}
		if err != nil && !errors.Is(err, errQuiet) && !errors.Is(err, ErrDeposed) {
			return nil, err
		}
	}
}

func (s *standby) follow(m message) error {
	leaderLives := m.at.Sequence > s.joined && m.Lease > 0 && m.Version > 0 && m.kind != backupKind
	if s.upgrade.Needed() && leaderLives {
		return sentinel.Errorf(ErrSchema, "its leader has another schema, and this process would need: %s. To upgrade the zone, "+
			"stop its standbys and then its leader first", strings.Join(slices.Concat(s.upgrade.Pending, s.upgrade.Changes), "; "))
	}
	return s.take(m)
}
