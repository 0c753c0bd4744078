package cluster

import (
	"errors"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A replica is a world that is kept up with a stream.
type replica struct {
	path     string       // of the follower
	follower *store.World // nil while the zone has no backup
	newest   *backup
	grown    int64 // bytes of messages since that

	shipment []byte // the parts so far of a patch
	parts    int
}

func (r *replica) open(path string, o store.Options) (err error) {
	r.path = path
	r.follower, err = store.Open(path, o)
	if err == nil {
		door.Open(r.follower).StartFollowing()
	}
	return err
}

func (r *replica) close() error {
	if r.follower == nil {
		return nil
	}
	return r.follower.Close()
}

// take applies a message. It returns errBehind for a backup that the replica must start from.
func (r *replica) take(m message) error {
	if r.newest == nil || m.at.Sequence > r.newest.At.Sequence {
		r.grown += m.size()
	}
	switch {
	case m.kind == backupKind:
		return r.takeBackup(m)
	case m.kind == patchKind && r.follower != nil:
		return r.takePart(m)
	case m.kind == patchKind:
		return damaged("the stream has a gap: message %d is a patch, and no backup comes before it", m.at.Sequence)
	}
	return nil
}

func (r *replica) takeBackup(m message) error {
	b, err := m.backup()
	switch {
	case err != nil:
		return err
	case r.newest != nil && b.At.Sequence <= r.newest.At.Sequence:
		return nil
	case b.Previous == nil || r.follower == nil:
		return errBehind
	}
	r.newest = b
	r.grown = 0
	return nil
}

// takePart drops the parts of a patch that its leader did not live to finish.
func (r *replica) takePart(m message) error {
	if m.Part == 1 {
		r.shipment = nil
		r.parts = 0
	}
	r.parts++
	if m.Part != r.parts {
		return damaged("message %d of the stream is part %d of a patch, where part %d is due", m.at.Sequence, m.Part, r.parts)
	}
	r.shipment = append(r.shipment, m.data...)
	if !m.endsPatch() {
		return nil
	}
	err := door.Open(r.follower).Receive(r.shipment, func(tx *store.Tx) { ledger{tx}.set(roleKey, standbyRole) })
	r.shipment = nil
	if errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrBadPatch) {
		return damaged("the patch in message %d of the stream does not fit %s, which may have been edited: %w", m.at.Sequence, r.path, err)
	}
	return err
}
