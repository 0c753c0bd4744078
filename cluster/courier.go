package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// A batch is the oldest parcels that one zone has for another. The sender asks the other's leader to take it, again and
// again, until that answers with a receipt.
type batch struct {
	From       string   `json:"from"`
	Migrations []string `json:"migrations,omitempty"`
	Parcels    []parcel `json:"parcels,omitempty"`
	Blob       *blob    `json:"blob,omitempty"` // has the batch itself, if that is too large for a message
}

// A receipt says that the receiver's stream has its verdict on each parcel of a batch.
type receipt struct {
	Refused map[int64]string `json:"refused,omitempty"` // the reasons, by number
}

// A courier carries parcels to one zone, in order.
type courier struct {
	*leader
	to   string
	wake chan struct{}
}

func (c courier) run() error {
	for {
		select {
		case <-c.serving.Done():
			return nil
		case <-c.wake:
		}
		if err := c.carry(); err != nil {
			c.complain(err)
			c.link.rest(c.serving)
			signal(c.wake)
		}
	}
}

// carry delivers one batch. It is of a version that the stream has, so no later leader can lack its parcels, or have
// older ones whose verdicts the receiver has forgotten.
func (c courier) carry() error {
	b, version, known, err := c.collect()
	if err != nil || len(b.Parcels) == 0 {
		return err
	}
	if err := c.world.WaitSaved(c.serving, version); err != nil {
		return err
	}
	defer signal(c.wake)
	if !known {
		return c.meet(b)
	}
	r, err := c.deliver(b)
	if err != nil {
		return err
	}
	return c.settle(b.Parcels, r.Refused)
}

func (c courier) collect() (b batch, version int64, known bool, err error) {
	b = batch{From: c.Zone, Migrations: c.world.Migrations()}
	err = c.world.View(func(tx *store.Tx) error {
		book := ledger{tx}
		version = tx.Counters().Version
		known = book.get(peerPrefix+c.to) != ""
		room := c.link.partSize() / 2
		for key, text := range book.entries(outboxPrefix + c.to + "/") {
			room -= len(text)
			if room < 0 && len(b.Parcels) > 0 {
				break
			}
			b.Parcels = append(b.Parcels, readEntry[parcel](book, key))
		}
		return nil
	})
	return b, version, known, err
}

// meet notes that the other zone exists, or brings the parcels back. That is safe only while none has ever been offered.
func (c courier) meet(b batch) error {
	exists := true
	err := c.link.retry(c.serving, func() error {
		_, err := c.link.state(c.serving, streamName(c.to))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			exists = false
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if exists {
		return c.world.UpdateContext(c.serving, func(tx *store.Tx) error {
			writeEntry(ledger{tx}, peerPrefix+c.to, true)
			return nil
		})
	}
	refused := map[int64]string{}
	for _, p := range b.Parcels {
		refused[p.Number] = fmt.Sprintf("the zone %s does not exist", c.to)
	}
	return c.settle(b.Parcels, refused)
}

func (c courier) deliver(b batch) (r receipt, err error) {
	request, err := json.Marshal(b)
	if err != nil {
		return r, err
	}
	const slowest = 1 << 20 // bytes a second
	patience := c.link.patience() + time.Duration(len(request))*time.Second/slowest
	err = c.link.retry(c.serving, func() error {
		request, err := c.fit(request)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(c.serving, patience)
		defer cancel()
		answer, err := c.link.conn.RequestWithContext(ctx, inboxSubject(c.to), request)
		if err != nil {
			return sentinel.Errorf(ErrUnreachable, "entities wait for the zone %s, whose leader does not answer: %w", c.to, err)
		}
		return json.Unmarshal(answer.Data, &r)
	})
	return r, err
}

// fit leaves a large request in the object store. Each attempt does so anew, since a backup may have trimmed the last.
func (c courier) fit(request []byte) ([]byte, error) {
	if len(request) <= c.link.partSize() {
		return request, nil
	}
	stored, err := c.link.putBlob(c.serving, fmt.Sprintf("batch/%s/%s", c.writer.term, c.to), bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	return json.Marshal(batch{From: c.Zone, Blob: &stored})
}
