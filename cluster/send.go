package cluster

import (
	"fmt"
	"slices"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/store"
)

// A Crossing is the entities of one [Send].
type Crossing struct {
	// Zone is the other one: where they were sent, or for [Options.Arrived] where they come from.
	Zone string
	// Handles are those that Send was given, in order. The entities that would despawn with them come along.
	Handles []store.Handle
	// Reason is why the other zone has refused them, or "".
	Reason string
}

// A parcel is a crossing in the outbox.
type parcel struct {
	Founding string         `json:"founding"` // of the sender, whose numbers it counts
	Number   int64          `json:"number"`
	To       string         `json:"to"`
	Handles  []store.Handle `json:"handles"`
	Patch    []byte         `json:"patch"`
	Reason   string         `json:"reason,omitempty"`
}

func (p parcel) key(prefix string) string { return fmt.Sprintf("%s%s/%019d", prefix, p.To, p.Number) }

// Send moves entities to another zone, loaded or not, with those that would despawn with them. They despawn here at once,
// and arrive there exactly once, with their handles and saved components, some time after the commit. If that zone
// refuses them or does not exist, they come back.
//
// Refs that cross the border get their on_delete, in both directions and for good. It is a fault if that would despawn
// one of the given entities. Like any write, Send is undone with its transaction, and its fault sticks to that.
func Send(tx *store.Tx, zone string, handles ...store.Handle) {
	book := ledger{tx}
	switch own := book.get(zoneKey); own {
	case "":
		tx.Fail(misuse("Send needs the world of a zone, which cluster.Run opens"))
	case zone:
		tx.Fail(misuse("entities cannot be sent to the zone %s, since they are in it", zone))
	}
	tx.Fail(checkName(zone))
	if tx.Err() != nil || len(handles) == 0 {
		return
	}
	patch, err := door.Open(tx).Depart(handles).MarshalBinary()
	if err != nil {
		tx.Fail(fmt.Errorf("sending to the zone %s: %w", zone, err))
		return
	}
	p := parcel{
		Founding: book.get(foundingKey), Number: readEntry[int64](book, sentKey) + 1, To: zone,
		Handles: slices.Compact(slices.Sorted(slices.Values(handles))), Patch: patch,
	}
	writeEntry(book, sentKey, p.Number)
	writeEntry(book, p.key(outboxPrefix), p)
}

// Outbox returns the crossings that have left the zone and are not known to have arrived. One with a Reason was refused,
// and cannot come back yet.
func Outbox(tx *store.Tx) (crossings []Crossing) {
	book := ledger{tx}
	for _, prefix := range []string{outboxPrefix, heldPrefix} {
		for key := range book.entries(prefix) {
			p := readEntry[parcel](book, key)
			crossings = append(crossings, Crossing{p.To, p.Handles, p.Reason})
		}
	}
	return crossings
}

// unpack spawns a parcel's entities and calls the game's hook, which may be nil, all or nothing.
func unpack(tx *store.Tx, p parcel, cause string, c Crossing, hook func(*store.Tx, Crossing) error) error {
	return tx.TryAs(store.Cause{Kind: store.ByUpdate, Name: cause}, func(tx *store.Tx) error {
		var patch store.Patch
		if err := patch.UnmarshalBinary(p.Patch); err != nil {
			return err
		}
		door.Open(tx).Arrive(&patch)
		if hook == nil || tx.Err() != nil {
			return nil
		}
		return hook(tx, c)
	})
}
