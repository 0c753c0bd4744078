package store

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/file/save"
	"github.com/ecsql/ecsql/store/internal/history"
	"github.com/ecsql/ecsql/store/internal/patch"
	"github.com/ecsql/ecsql/store/internal/state"
)

// A shipment is what a zone's leader sends its standbys: the length of a patch as a varint, the patch, and the commits
// of its history if it keeps one. The patch is forward-only, and has no transient components.

// Ship returns the shipment that leads from one snapshot of the world to a later one. Each must start where the last
// ended. A new leader sends its templates whole, since each standby has opened its file with its own.
func (in insideWorld) Ship(before, after *Snapshot, withTemplates bool) ([]byte, error) {
	from, err := before.version()
	if err != nil {
		return nil, err
	}
	defer from.Release()
	to, err := after.version()
	if err != nil {
		return nil, err
	}
	defer to.Release()
	p, err := patch.Diff(&from.Snapshot, &to.Snapshot, savedOnly)
	if err != nil {
		return nil, err
	}
	p = p.Forward()
	if withTemplates {
		declarations, err := to.Schema.MarshalJSON()
		if err != nil {
			return nil, err
		}
		p.Templates = &patch.Templates{After: string(declarations)}
	}
	data := new(patch.Encoder).Append(nil, p)
	shipment := append(binary.AppendUvarint(nil, uint64(len(data))), data...)
	if in.Of.recorder == nil {
		return shipment, nil
	}
	commits, err := in.Of.recorder.Ship(to.Version)
	return append(shipment, commits...), err
}

func savedOnly(t *state.Table) patch.Depth {
	if t.Storage == schema.Transient {
		return patch.Nothing
	}
	return patch.Everything
}

// SkipShipping forgets the history up to a snapshot, which a backup has carried to the standbys.
func (in insideWorld) SkipShipping(upTo *Snapshot) (err error) {
	if r := in.Of.recorder; r != nil {
		_, err = r.Ship(upTo.counters.Version)
	}
	return err
}

// Receive commits a shipment to a follower's world, and runs also in the same transaction.
func (in insideWorld) Receive(shipment []byte, also func(*Tx)) error {
	p, commits, err := unship(shipment)
	if err != nil {
		return err
	}
	return in.Of.writeFollowing(func(tx *Tx) error {
		tx.account.adopt(commits)
		tx.draft.ClearTransients()
		if err := tx.followNext(p); err != nil {
			return err
		}
		also(tx)
		return nil
	})
}

func unship(shipment []byte) (p *Patch, commits []history.Commit, err error) {
	length, n := binary.Uvarint(shipment)
	if n <= 0 || length > uint64(len(shipment)-n) {
		return nil, nil, sentinel.Errorf(ErrBadPatch, "the patch is cut short")
	}
	data, rest := shipment[n:][:length], shipment[n:][length:]
	p = patchOf(new(patch.Decoder).Decode(data))
	if p.err != nil || len(rest) == 0 {
		return p, nil, p.err
	}
	commits, err = history.Unship(rest)
	return p, commits, err
}

// BackupTelling is [World.Backup] that first tells which version it writes. The snapshot is for tell to close.
func (in insideWorld) BackupTelling(path string, tell func(*Snapshot)) error {
	w := in.Of
	return w.backupBy(path, func(path string) error {
		return w.writeCopyTelling(path, func(v *state.Version) {
			v.Hold()
			tell(w.snapshotOf(v, w.Epoch(), nil))
		})
	})
}

// Install is [World.Backup] of the file that write makes at the path that it is given. It needs no world.
func (insideWorld) Install(path string, write func(scratch string) error) error {
	err := new(World).backup(path, func(scratch string) error {
		err := save.Remove(scratch)
		if err == nil {
			err = write(scratch)
		}
		if err != nil {
			return errors.Join(err, save.Remove(scratch))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, withoutPath(err, path))
	}
	return nil
}
