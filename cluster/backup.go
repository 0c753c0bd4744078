package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go/jetstream"
)

// A backup is a world's file in the object store. It counts only once the stream has its description, so a deposed
// leader's is never used.
type backup struct {
	File     blob     `json:"file"`
	Founding string   `json:"founding"`
	Term     string   `json:"term"`
	Version  int64    `json:"version"`
	At       position `json:"at"`    // where the stream holds that version
	Floor    uint64   `json:"floor"` // the last sequence of the object store before it
	// Previous is kept with its patches, for standbys that are a little behind. Without one, the backup founds or upgrades
	// the zone, and no patch leads to it.
	Previous *backup `json:"previous,omitempty"`
}

// oldest returns the backup from which the stream is kept.
func (b *backup) oldest() *backup {
	if b.Previous != nil {
		return b.Previous
	}
	return b
}

func (m message) backup() (*backup, error) {
	var b backup
	if err := json.Unmarshal(m.data, &b); err != nil {
		return nil, damaged("message %d of the stream describes no backup: %w", m.at.Sequence, err)
	}
	return &b, nil
}

// newestBackup returns nil if the zone has none yet.
func (l *link) newestBackup(ctx context.Context) (*backup, error) {
	raw, err := l.newest(ctx, backupKind)
	if raw == nil {
		return nil, err
	}
	m, err := unseal(raw.Sequence, raw.Subject, raw.Header, raw.Data)
	if err != nil {
		return nil, err
	}
	return m.backup()
}

func (l *link) awaitNewestBackup(ctx context.Context) (b *backup, err error) {
	err = l.insist(ctx, func() (err error) {
		b, err = l.newestBackup(ctx)
		return err
	})
	return b, err
}

// download writes a backup to a new file. It returns errBehind if the backup has been replaced meanwhile.
func (l *link) download(ctx context.Context, b *backup, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	err = errors.Join(l.getBlob(ctx, b.File, f), f.Close())
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	newest, failure := l.awaitNewestBackup(ctx)
	if newest != nil && newest.File != b.File {
		return errBehind
	}
	return errors.Join(err, failure)
}

// upload puts the file at a path into the object store, as that of a backup.
func (l *link) upload(ctx context.Context, b *backup, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	err = l.retry(ctx, func() error {
		state, err := l.state(ctx, l.objectStream())
		b.Floor = state.LastSeq
		return err
	})
	if err != nil {
		return err
	}
	b.File, err = l.putBlob(ctx, fmt.Sprintf("backup/%s/%d", b.Term, b.At.Sequence), f)
	return err
}

func (l *link) objectStream() string { return "OBJ_" + streamName(l.zone) }

func (w *writer) appendBackup(ctx context.Context, b *backup) error {
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return w.append(ctx, message{kind: backupKind, header: header{Lease: w.link.lease, Version: b.Version}, data: data})
}

// trim removes the messages and objects from before a backup. The objects go by sequence, which also takes what failed
// uploads and deposed leaders have left.
func (l *link) trim(ctx context.Context, b *backup) error {
	return errors.Join(l.purge(ctx, streamName(l.zone), b.At.Sequence), l.purge(ctx, l.objectStream(), b.Floor))
}

func (l *link) purge(ctx context.Context, name string, upTo uint64) error {
	if upTo == 0 {
		return nil
	}
	return l.retry(ctx, func() error {
		ctx, cancel := l.patiently(ctx)
		defer cancel()
		stream, err := l.js.Stream(ctx, name)
		if err == nil {
			err = stream.Purge(ctx, jetstream.WithPurgeSequence(upTo+1))
		}
		if err != nil {
			return unreachable("trimming the stream "+name, err)
		}
		return nil
	})
}
