package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go/jetstream"
)

// A blob is bytes in a zone's object store. It is cut into pieces, each an object, so that a failure costs one piece and
// a large one cannot crowd out the messages that renew the lease.
type blob struct {
	Zone   string `json:"zone"`
	Name   string `json:"name"`
	Pieces int    `json:"pieces"`
	Bytes  int64  `json:"bytes"`
}

const pieceBytes = 4 << 20

func (b blob) piece(n int) string { return fmt.Sprintf("%s/%d", b.Name, n) }

func (l *link) putBlob(ctx context.Context, name string, from io.Reader) (blob, error) {
	b := blob{Zone: l.zone, Name: name}
	for {
		piece, err := io.ReadAll(io.LimitReader(from, pieceBytes))
		if err != nil || len(piece) == 0 {
			return b, err
		}
		if err := l.retry(ctx, func() error { return l.putPiece(ctx, b.piece(b.Pieces), piece) }); err != nil {
			return b, err
		}
		b.Pieces++
		b.Bytes += int64(len(piece))
	}
}

// putPiece reads the object back, since the client's own retries can store its chunks out of order without an error.
func (l *link) putPiece(ctx context.Context, name string, piece []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 5*l.patience())
	defer cancel()
	_, err := l.objects.PutBytes(ctx, name, piece)
	if err == nil {
		err = l.readBack(ctx, name)
	}
	if err != nil {
		return refusedWrite("the object store "+streamName(l.zone), err)
	}
	return nil
}

// readBack waits for an object that has just been put, since the replica that answers may be a moment behind.
func (l *link) readBack(ctx context.Context, name string) error {
	for {
		_, err := l.objects.GetBytes(ctx, name)
		if !errors.Is(err, jetstream.ErrObjectNotFound) || !l.rest(ctx) {
			return err
		}
	}
}

// getPiece returns a piece whose digest the client has checked.
func (l *link) getPiece(ctx context.Context, b blob, n int) (piece []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*l.patience())
	defer cancel()
	objects, err := l.js.ObjectStore(ctx, streamName(b.Zone))
	if err == nil {
		piece, err = objects.GetBytes(ctx, b.piece(n))
	}
	switch {
	case errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBucketNotFound):
		return nil, missing("the object store has a gap: %s is missing", b.piece(n))
	case errors.Is(err, jetstream.ErrDigestMismatch):
		return nil, missing("the object %s has a wrong checksum", b.piece(n))
	case err != nil:
		return nil, unreachable("reading the object "+b.piece(n), err)
	}
	return piece, nil
}

func (l *link) getBlob(ctx context.Context, b blob, to io.Writer) error {
	for n := range b.Pieces {
		var piece []byte
		err := l.insist(ctx, func() (err error) {
			piece, err = l.getPiece(ctx, b, n)
			return err
		})
		if err != nil {
			return err
		}
		if _, err := to.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
