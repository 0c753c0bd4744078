package cluster

import (
	"context"
	"os"
	"time"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// This file is when and how a leader publishes backups.

// startAnew publishes a backup that no patch leads to. Nothing may be committed meanwhile.
func (p *publisher) startAnew(ctx context.Context) error {
	if err := p.world.Backup(p.uploadPath()); err != nil {
		return err
	}
	p.advance(p.world.Snapshot())
	if err := door.Open(p.world).SkipShipping(p.shipped); err != nil {
		return err
	}
	p.newest = nil
	p.newest = p.describeBackup()
	return p.publishBackup(ctx, p.newest)
}

func (p *publisher) uploadPath() string { return p.Path + ".upload" }

// describeBackup returns the backup of what has been shipped.
func (p *publisher) describeBackup() *backup {
	b := &backup{Founding: p.founding, Term: p.writer.term, Version: p.shipped.Counters().Version}
	b.At, p.backupAt, _ = p.writer.progress()
	if p.newest != nil {
		previous := *p.newest
		previous.Previous = nil
		b.Previous = &previous
	}
	return b
}

func (p *publisher) publishBackup(ctx context.Context, b *backup) error {
	defer os.Remove(p.uploadPath())
	if err := p.link.upload(ctx, b, p.uploadPath()); err != nil {
		return err
	}
	if err := p.writer.appendBackup(p.term, b); err != nil {
		return err
	}
	p.link.logger.Info("published a backup", "version", b.Version, "bytes", b.File.Bytes)
	return p.link.trim(ctx, b.oldest())
}

// backUpIfDue starts a backup in the background, and ends a patch at its very version so that the next can follow it.
func (p *publisher) backUpIfDue() error {
	_, written, _ := p.writer.progress()
	if p.backingUp != nil || written-p.backupAt < max(p.BackupBytes, p.newest.File.Bytes) || time.Now().Before(p.notBefore) {
		return nil
	}
	chosen := make(chan *store.Snapshot, 1)
	copied := make(chan error, 1)
	p.duties.Go(func() {
		defer close(chosen)
		copied <- door.Open(p.world).BackupTelling(p.uploadPath(), func(s *store.Snapshot) { chosen <- s })
	})
	var b *backup
	if s := <-chosen; s != nil {
		if err := p.ship(s); err != nil {
			return err
		}
		b = p.describeBackup()
	}
	outcome := make(chan *backup, 1)
	p.backingUp = outcome
	p.do(func() error { return p.finishBackup(b, <-copied, outcome) })
	return nil
}

// finishBackup lets the zone go on after a backup that could not be written, since the stream has all that it would.
func (p *publisher) finishBackup(b *backup, copying error, outcome chan<- *backup) error {
	if copying != nil {
		p.link.logger.Error("no backup can be written, so the stream goes on growing", "error", copying)
		outcome <- nil
		return nil
	}
	err := p.publishBackup(p.serving, b)
	if err == nil {
		outcome <- b
	}
	return err
}

func (p *publisher) endBackup(b *backup) {
	p.backingUp = nil
	if b == nil {
		p.notBefore = time.Now().Add(p.Lease)
		return
	}
	p.newest = b
}
