package mirror

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// A replica is a client's world, which outlasts its connections.
type replica struct {
	declared *schema.Schema  // by the caller, or nil
	served   json.RawMessage // the server's schema, if the world was made from that
	follower *store.Follower // nil until the first hello

	stage  stage
	decode func([]byte) (*store.Patch, error) // of this connection
}

// A stage is how far a connection has come.
type stage uint8

const (
	connected stage = iota // a hello is due
	greeted                // a patch from nothing is due
	following
)

func (r *replica) restart() { r.stage = connected }

// declare takes the schema of a hello.
func (r *replica) declare(served json.RawMessage) error {
	switch {
	case r.stage != connected:
		return errors.New("it said hello twice")
	case r.follower == nil:
		if err := r.open(served); err != nil {
			return err
		}
	case r.declared == nil && !bytes.Equal(served, r.served):
		return errors.New("it now sends other components or fields; dial it again")
	}
	r.stage = greeted
	r.decode = door.Open(r.follower.World()).NewFeedDecoder()
	return nil
}

func (r *replica) open(served json.RawMessage) (err error) {
	s := r.declared
	if s == nil {
		s = new(schema.Schema)
		if err := json.Unmarshal(served, s); err != nil {
			return err
		}
	}
	r.served = served
	r.follower, err = store.OpenFollower(store.Memory, store.Options{Schema: s})
	return err
}

func (r *replica) apply(data []byte) error {
	if r.stage == connected {
		return errors.New("it sent a patch before its hello")
	}
	patch, err := r.decode(data)
	if err != nil {
		return err
	}
	if r.stage == following {
		return r.follower.Apply(patch)
	}
	r.stage = following
	return r.follower.Replace(patch)
}

func (r *replica) close() error {
	if r.follower == nil {
		return nil
	}
	return r.follower.World().Close()
}
