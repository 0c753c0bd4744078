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
	world    *store.World    // nil until the first hello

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
	case r.world == nil:
		if err := r.open(served); err != nil {
			return err
		}
	case r.declared == nil && !bytes.Equal(served, r.served):
		return errors.New("it now sends other components or fields; dial it again")
	}
	r.stage = greeted
	r.decode = door.Open(r.world).NewFeedDecoder()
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
	r.world, err = store.Open(store.Memory, store.Options{Schema: s})
	if err != nil {
		return err
	}
	door.Open(r.world).StartFollowing()
	return nil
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
		return door.Open(r.world).ApplyNext(patch)
	}
	r.stage = following
	return door.Open(r.world).ReplaceAll(patch)
}

func (r *replica) close() error {
	if r.world == nil {
		return nil
	}
	return r.world.Close()
}
