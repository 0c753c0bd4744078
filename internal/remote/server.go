package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/ecsql/ecsql/internal/complete"
	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/inflight"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A Server answers shells. It has no login, and leaves it to whoever mounts it to say who may reach it.
type Server struct {
	World    *store.World
	Loop     *subsystems.Loop // nil if there is none
	Title    string
	MayWrite func() error       // returns why shells may not write, or nil
	Timeout  time.Duration      // ends a transaction that writes, since ticks wait for it
	Writes   *inflight.Requests // the writes and calls under way; the same for all the servers at one address
}

// ServeHTTP answers one POST.
func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// No form can send this type, which protects even a browser that does not say where a request comes from.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "the request must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	// Only once the body has been read to its end does net/http notice a shell that hangs up.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var asked request
	if err == nil {
		err = json.Unmarshal(body, &asked)
	}
	if err != nil {
		http.Error(w, "cannot read the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", answerType)
	out := newFrameWriter(w)
	last := s.answer(r.Context(), asked, out)
	last.Kind = lastFrame
	_ = out.write(last) // It fails only if the shell has gone.
}

// answer does what was asked, and returns the last frame.
func (s Server) answer(ctx context.Context, asked request, out *frameWriter) (last frame) {
	var err error
	failedStep := -1
	switch asked.Operation {
	case opInfo:
		last.Info, err = s.info(ctx)
	case opNames:
		last.Names, err = s.names(ctx)
	case opRun:
		failedStep, err = s.run(ctx, asked, out)
	case opCall:
		last.Result, err = s.call(ctx, asked)
	case opCancel:
		s.Writes.Cancel(asked.ID)
	default:
		err = fmt.Errorf("this release of ecsql cannot do %q", asked.Operation)
	}
	last.Failure = failureOf(failedStep, err)
	return last
}

// view reads the newest version, which for a read-only world is the newest in its file.
func (s Server) view(ctx context.Context, fn func(*store.Tx) error) error {
	if err := s.World.Refresh(); err != nil {
		return err
	}
	return s.World.ViewContext(ctx, fn)
}

func (s Server) info(ctx context.Context) (*Info, error) {
	info := &Info{Title: s.Title, Commands: s.commands()}
	if err := s.MayWrite(); err != nil {
		info.Refusal = err.Error()
	}
	err := s.view(ctx, func(tx *store.Tx) error {
		info.Census = console.Census(tx)
		return nil
	})
	return info, err
}

func (s Server) names(ctx context.Context) (*complete.Names, error) {
	var names complete.Names
	err := s.World.ViewContext(ctx, func(tx *store.Tx) (err error) {
		names, err = complete.Read(tx)
		return err
	})
	return &names, err
}

var errRollback = errors.New("rolled back")

// run does the steps in one transaction. With an error it returns the index of the step that failed, or -1.
func (s Server) run(ctx context.Context, asked request, out *frameWriter) (failedStep int, err error) {
	steps := make([]console.Step, len(asked.Steps))
	for i, sent := range asked.Steps {
		steps[i] = console.Step{Action: sent.Action, Text: string(sent.Text)}
	}
	failedStep = -1
	runSteps := func(tx *store.Tx) error {
		for i, step := range steps {
			outcome, err := console.Run(tx, step, out)
			if err == nil {
				err = out.write(frame{Kind: doneFrame, Outcome: &outcome})
			}
			if err != nil {
				failedStep = i
				return err
			}
		}
		if asked.Rollback {
			return errRollback
		}
		return nil
	}

	firstWrite := slices.IndexFunc(steps, console.Step.Writes)
	if firstWrite < 0 {
		err = s.view(ctx, runSteps)
	} else if refusal := s.mayWrite(); refusal != nil {
		return firstWrite, refusal
	} else {
		for i := range steps {
			release, err := steps[i].Prepare(s.World)
			if err != nil {
				return i, err
			}
			defer release()
		}
		out.hold()
		defer out.release()
		err = s.update(ctx, asked.ID, runSteps)
	}
	if errors.Is(err, errRollback) {
		err = nil
	}
	return failedStep, err
}

func (s Server) mayWrite() error {
	if err := s.MayWrite(); err != nil {
		return fmt.Errorf("cannot write: %w", err)
	}
	return nil
}

func (s Server) update(ctx context.Context, id string, fn func(*store.Tx) error) error {
	ctx, finish := s.Writes.Start(ctx, id)
	defer finish()
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	err := s.World.UpdateContext(ctx, console.Labelled(fn))
	if err != nil && !errors.Is(err, errRollback) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("stopped at the game's time limit of %v for a write; nothing was changed", s.Timeout)
	}
	return err
}

// A frameWriter sends an answer. It is the [console.Rows] of its steps.
type frameWriter struct {
	encoder *gob.Encoder // writes to buffer
	buffer  bytes.Buffer
	shell   io.Writer
	holding bool
}

func newFrameWriter(shell io.Writer) *frameWriter {
	w := &frameWriter{shell: shell}
	w.encoder = gob.NewEncoder(&w.buffer)
	return w
}

// hold keeps frames back until release, so that a shell that reads slowly does not hold up the game.
func (w *frameWriter) hold()    { w.holding = true }
func (w *frameWriter) release() { w.holding = false }

func (w *frameWriter) write(f frame) error {
	if err := w.encoder.Encode(f); err != nil {
		return err
	}
	if !w.holding {
		_, err := w.buffer.WriteTo(w.shell)
		return err
	}
	if w.buffer.Len() > maxHeldBytes {
		return fmt.Errorf("a transaction that writes may read at most %d MiB of rows; query outside it", maxHeldBytes>>20)
	}
	return nil
}

func (w *frameWriter) Start(columns []string) error {
	return w.write(frame{Kind: startFrame, Columns: columns})
}

func (w *frameWriter) Row(values []any) error { return w.write(frame{Kind: rowFrame, Values: values}) }
