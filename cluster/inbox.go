package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/store"
)

// An inbox is what a zone remembers of the parcels from one founding of another.
type inbox struct {
	Last    int64            `json:"last"`              // the highest number that has its verdict
	Refused map[int64]string `json:"refused,omitempty"` // until the sender shows that it knows
}

// serveInbox takes the batches of other zones. It answers none that it cannot, and the sender then asks again.
func (l *leader) serveInbox(requests *nats.Subscription) error {
	defer func() { _ = requests.Unsubscribe() }() // The connection may be closed.
	for {
		request, err := requests.NextMsgWithContext(l.serving)
		if !requests.IsValid() || l.serving.Err() != nil {
			return unreachable("waiting for other zones", err)
		}
		if err == nil {
			err = l.answer(request)
		}
		l.complain(err)
	}
}

func (l *leader) answer(request *nats.Msg) error {
	b, err := l.readBatch(request.Data)
	if err != nil {
		return fmt.Errorf("a batch from another zone cannot be read: %w", err)
	}
	var r receipt
	var version int64
	err = l.world.UpdateContext(l.serving, func(tx *store.Tx) error {
		version = tx.Counters().Version + 1
		r = l.judge(tx, b)
		return nil
	})
	if err == nil {
		err = l.world.WaitSaved(l.serving, version)
	}
	if err != nil {
		return err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return request.Respond(text)
}

func (l *leader) readBatch(request []byte) (b batch, err error) {
	if err := json.Unmarshal(request, &b); err != nil || b.Blob == nil {
		return b, err
	}
	var whole bytes.Buffer
	for n := range b.Blob.Pieces {
		piece, err := l.link.getPiece(l.serving, *b.Blob, n)
		if err != nil {
			return b, err
		}
		whole.Write(piece)
	}
	err = json.Unmarshal(whole.Bytes(), &b)
	return b, err
}

// judge lets in or refuses each parcel that has no verdict yet.
func (l *leader) judge(tx *store.Tx, b batch) receipt {
	r := receipt{Refused: map[int64]string{}}
	inboxes := map[string]*inbox{}
	for _, p := range b.Parcels {
		key := inboxPrefix + p.Founding
		if inboxes[key] == nil {
			inboxes[key] = openInbox(tx, key, p.Number)
		}
		in := inboxes[key]
		if p.Number > in.Last {
			in.Last = p.Number
			if err := l.welcome(tx, b, p); err != nil {
				in.Refused[p.Number] = fmt.Sprintf("the zone %s refused them: %.200v", l.Zone, err)
			}
		}
		if reason := in.Refused[p.Number]; reason != "" {
			r.Refused[p.Number] = reason
		}
	}
	for key, in := range inboxes {
		writeEntry(ledger{tx}, key, in)
	}
	return r
}

// openInbox forgets the refusals before the oldest parcel that the sender still has.
func openInbox(tx *store.Tx, key string, oldest int64) *inbox {
	stored := readEntry[inbox](ledger{tx}, key)
	in := &inbox{stored.Last, map[int64]string{}}
	for number, reason := range stored.Refused {
		if number >= oldest {
			in.Refused[number] = reason
		}
	}
	return in
}

func (l *leader) welcome(tx *store.Tx, b batch, p parcel) error {
	if own := l.world.Migrations(); !slices.Equal(own, b.Migrations) {
		return fmt.Errorf("its last migration is %s, and that of %s is %s", lastOf(own), b.From, lastOf(b.Migrations))
	}
	return unpack(tx, p, "arrival from "+b.From, Crossing{Zone: b.From, Handles: p.Handles}, l.Arrived)
}

func lastOf(migrations []string) string {
	if len(migrations) == 0 {
		return "none"
	}
	return migrations[len(migrations)-1]
}
