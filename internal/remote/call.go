package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ecsql/ecsql/subsystems"
)

func (s Server) commands() []string {
	if s.Loop == nil {
		return nil
	}
	return s.Loop.Commands()
}

// call runs a named command. Like a write it has the time limit, since a loop that nobody steps would never answer.
func (s Server) call(ctx context.Context, asked request) (json.RawMessage, error) {
	if s.Loop == nil {
		return nil, errors.New("this world has no loop, and so no named commands")
	}
	if err := s.mayWrite(); err != nil {
		return nil, err
	}
	ctx, finish := s.Writes.Start(ctx, asked.ID)
	defer finish()
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	result, err := s.Loop.Call(ctx, asked.Command, asked.By, json.RawMessage(asked.Argument))
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, subsystems.ErrUnconfirmed) {
		return nil, fmt.Errorf("the game did not run %s within its time limit of %v; nothing was changed", asked.Command, s.Timeout)
	}
	return result, err
}
