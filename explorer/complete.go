package explorer

import (
	"context"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/store"
)

// A completeRequest is the console's text on either side of the cursor.
type completeRequest struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// A completion is the word that ends at the cursor, and what can take its place.
type completion struct {
	Word    string   `json:"word"`
	Choices []string `json:"choices"`
}

func (h *handler) complete(ctx context.Context, request completeRequest) (c completion, err error) {
	err = h.view(ctx, moment{}, func(tx *store.Tx) error {
		names, err := complete.Read(tx)
		c.Word, c.Choices = names.SQL(request.Before, request.After)
		return err
	})
	return c, err
}
