package remote

import (
	"context"
	"errors"
)

func (s Server) commands() []string { return nil }

func (s Server) call(context.Context, request) ([]byte, error) {
	return nil, errors.New("this world has no loop, and so no named commands")
}
