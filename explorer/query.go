package explorer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/internal/inflight"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

const (
	maxQueries     = 2       // at once; others wait, within their time limit
	maxResultBytes = 8 << 20 // of text, with valueOverhead for each value
	valueOverhead  = 32
)

type queryRequest struct {
	moment
	SQL   string `json:"sql"`
	ID    string `json:"id"`    // by which it can be cancelled
	Again bool   `json:"again"` // the page repeats it unprompted, so it must not write
}

// A result holds the rows of a script's last query.
type result struct {
	Columns      []string  `json:"columns"`
	Rows         [][]value `json:"rows"`
	Limited      bool      `json:"limited"`
	Cancelled    bool      `json:"cancelled"` // in time, so nothing was changed
	Wrote        bool      `json:"wrote"`
	Changed      int64     `json:"changed"`
	Tick         int64     `json:"tick"`
	Milliseconds float64   `json:"milliseconds"`
}

// query runs a script as one transaction, and takes the writer's turn only once the script has tried to write.
func (h *handler) query(ctx context.Context, request queryRequest) (r result, err error) {
	start := time.Now()
	ctx, finish := h.running.Start(ctx, request.ID)
	defer finish()
	var offset int // of the statement that was reached
	run := func(tx *store.Tx) error {
		r = result{Columns: []string{}, Rows: [][]value{}, Tick: tx.Counters().Tick}
		for _, statement := range sqltext.Split(request.SQL) {
			offset = statement.Offset
			if err := r.run(tx, statement.Text, h.MaxRows); err != nil {
				return err
			}
		}
		return tx.Context().Err() // the last moment at which a write can be called off
	}
	err = h.limited(ctx, func(ctx context.Context) error {
		err := h.view(ctx, request.moment, run)
		if !errors.Is(err, store.ErrReadOnly) || request.Again {
			return err
		}
		return h.update(ctx, request.moment, run)
	})
	r.Milliseconds = milliseconds(time.Since(start))
	if err != nil && inflight.Cancelled(ctx) {
		return result{Cancelled: true}, nil
	}
	return r, placeIn(request.SQL, offset, err)
}

type cancelRequest struct {
	ID string `json:"id"`
}

// cancel only asks. The query's own answer says whether it was in time.
func (h *handler) cancel(_ context.Context, request cancelRequest) (nothing, error) {
	h.running.Cancel(request.ID)
	return nothing{}, nil
}

// limited runs what a user typed, under the time limit.
func (h *handler) limited(ctx context.Context, run func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, h.QueryTimeout)
	defer cancel()
	select {
	case h.queries <- struct{}{}:
		defer func() { <-h.queries }()
		err = run(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return refusal{http.StatusUnprocessableEntity, fmt.Sprintf("stopped at the time limit of %v; nothing was changed", h.QueryTimeout)}
	}
	return err
}

func (r *result) run(tx *store.Tx, statement string, maxRows int) error {
	if sqltext.Writes(statement) {
		return r.exec(tx, statement)
	}
	return r.read(tx, statement, maxRows)
}

// placeIn moves an error's place from its statement to the whole script.
func placeIn(script string, offset int, err error) error {
	e, ok := errors.AsType[*store.SQLError](err)
	if !ok {
		return err
	}
	line, column := sqltext.PlaceWithin(script, offset, e.Line, e.Column)
	return &store.SQLError{Line: line, Column: column, Err: e.Err}
}

func (r *result) exec(tx *store.Tx, statement string) error {
	outcome, err := tx.Exec(statement)
	if err != nil {
		return err
	}
	changed, err := outcome.RowsAffected()
	r.Wrote = true
	r.Changed += changed
	return err
}

func (r *result) read(tx *store.Tx, statement string, maxRows int) error {
	rows, err := tx.Query(statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	r.Columns, err = rows.Columns()
	if err != nil {
		return err
	}
	if r.Columns == nil {
		r.Columns = []string{}
	}
	handles := handleColumns(tx.Schema(), r.Columns)
	r.Rows = [][]value{}
	r.Limited = false
	for room := maxResultBytes; rows.Next(); {
		if len(r.Rows) == maxRows {
			r.Limited = true
			break
		}
		cells, err := rows.SliceScan()
		if err != nil {
			return err
		}
		row := make([]value, len(cells))
		for i, cell := range cells {
			row[i] = sqlValue(cell, handles[i])
			room -= len(row[i].Text) + valueOverhead
		}
		if room < 0 {
			r.Limited = true
			break
		}
		r.Rows = append(r.Rows, row)
	}
	return rows.Err()
}

// handleColumns guesses by name which columns hold handles: handle, a name that ends in _handle, and any ref field's.
func handleColumns(s *schema.Schema, columns []string) []bool {
	refs := []string{"handle"}
	for _, c := range s.Components() {
		for _, f := range c.Fields {
			if f.Type == schema.TypeRef {
				refs = append(refs, strings.ToLower(f.Name))
			}
		}
	}
	handles := make([]bool, len(columns))
	for i, name := range columns {
		name = strings.ToLower(name)
		handles[i] = slices.Contains(refs, name) || strings.HasSuffix(name, "_handle")
	}
	return handles
}
