package explorer

import (
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"

	"github.com/ecsql/ecsql/store"
)

const maxRequestBytes = 4 << 20

// A route answers one kind of request with a value to send as JSON, or with bytes to send as they are.
type route func(http.ResponseWriter, *http.Request) (any, error)

// nothing is a request or an answer without content.
type nothing struct{}

// A refusal is an error with its HTTP status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// A failure is an error as the page gets it.
type failure struct {
	Error  string `json:"error"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// takes makes a route of a function of a JSON request.
func takes[Request, Answer any](answer func(context.Context, Request) (Answer, error)) route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		// No form can send this type, which protects even a browser that does not say where a request comes from.
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			return nil, refusal{http.StatusUnsupportedMediaType, "the request must be application/json"}
		}
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil {
			return nil, refusal{http.StatusBadRequest, "cannot read the request: " + err.Error()}
		}
		return answer(r.Context(), request)
	}
}

func (answer route) serve(w http.ResponseWriter, r *http.Request) {
	value, err := answer(w, r)
	if err != nil {
		fail(w, err)
		return
	}
	kind := "application/octet-stream"
	body, raw := value.([]byte)
	if !raw {
		kind = "application/json"
		body, err = json.Marshal(value)
		if err != nil {
			fail(w, err)
			return
		}
	}
	w.Header().Set("Content-Type", kind)
	_, _ = w.Write(body)
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusUnprocessableEntity
	f := failure{Error: err.Error()}
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	} else if errors.Is(err, store.ErrClosed) {
		status = http.StatusServiceUnavailable
	} else if e, ok := errors.AsType[*store.SQLError](err); ok {
		f = failure{e.Err.Error(), e.Line, e.Column}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(f)
}
