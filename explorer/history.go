package explorer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/internal/shape"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

const (
	maxRecords = 20_000 // that are read
	maxChanges = 200    // that are shown
	foresight  = 600    // ticks after one of the past whose changes are shown too, since they are what became of it
)

type historyRequest struct {
	entityRequest
	Component string `json:"component"` // the only one that is wanted, if any
}

type history struct {
	Kept    bool     `json:"kept"`    // whether the world keeps any past
	Changes []change `json:"changes"` // newest first
	More    bool     `json:"more"`
}

// A change is one line of an entity's history: a record, or a run of them by which ticks changed one column.
type change struct {
	Tick   int64        `json:"tick"`
	Since  int64        `json:"since"` // the tick of the run's first
	Count  int          `json:"count"`
	Time   time.Time    `json:"time"`
	What   string       `json:"what"`
	Before *value       `json:"before"`
	After  *value       `json:"after"`
	Cause  string       `json:"cause"`
	Actor  store.Handle `json:"actor"`
	Undone bool         `json:"undone"` // by a rewind
}

func (h *handler) history(ctx context.Context, request historyRequest) (history, error) {
	w := h.world()
	past, err := pastOf(w)
	if err != nil || past == nil {
		return history{}, err
	}
	records, more, err := request.read(ctx, w)
	if err != nil {
		return history{}, err
	}
	c := chronicle{schema: w.Schema(), reached: w.Stats().Tick, changes: []change{}, runs: map[column]int{}}
	if h.Loop != nil {
		c.writers = door.Open(h.Loop).Writers()
	}
	for _, r := range withoutImplied(records) {
		c.add(r)
	}
	shown := c.changes[:min(len(c.changes), maxChanges)]
	return history{Kept: true, Changes: shown, More: more || len(shown) < len(c.changes)}, nil
}

// read returns the records that are wanted, and whether it left earlier ones unread.
func (request historyRequest) read(ctx context.Context, w *store.World) (records []store.Record, more bool, err error) {
	until := int64(-1)
	if request.At != nil {
		until = *request.At + foresight
	}
	read := 0
	for r, err := range w.EntityHistory(ctx, request.Handle, until) {
		if err != nil || read == maxRecords {
			return records, true, err
		}
		read++
		if request.Component == "" || r.Component == request.Component || r.Component == entityTable {
			records = append(records, r)
		}
	}
	return records, false, nil
}

// entityTable is the component of the records of what happens to an entity itself.
const entityTable = "entity"

// withoutImplied leaves out what goes without saying: the rows and the template that come or go with the entity.
func withoutImplied(records []store.Record) []store.Record {
	type event struct {
		version int64
		kind    store.ChangeKind
	}
	implied := map[event]bool{}
	for _, r := range records {
		switch r.Kind {
		case store.Spawned:
			implied[event{r.Version, store.Added}] = true
		case store.Despawned:
			implied[event{r.Version, store.Removed}] = true
		}
	}
	return slices.DeleteFunc(records, func(r store.Record) bool {
		withEntity := r.Kind == store.Spawned || r.Kind == store.Despawned
		return implied[event{r.Version, r.Kind}] || withEntity && r.Field == "template"
	})
}

type column struct {
	component string
	instance  int
	name      string
}

// A chronicle puts records into words, newest first.
type chronicle struct {
	schema  *schema.Schema
	writers map[string][]string // the subsystems that write each component
	reached int64               // the lowest tick so far; the history gets past it only by what a rewind has undone
	changes []change
	runs    map[column]int // the index of the change that an earlier record may extend
}

func (c *chronicle) add(r store.Record) {
	// The component and the field stay empty for the entity itself, and for names from before an upgrade.
	component, _ := c.schema.Component(r.Component)
	field := fieldOfColumn(component, r.Field)
	line := change{
		Tick: r.Tick, Since: r.Tick, Count: 1, Time: r.Time,
		What: subjectOf(r, component), Cause: c.causeOf(r, field), Actor: r.Cause.Actor, Undone: r.Tick > c.reached,
	}
	c.reached = min(c.reached, r.Tick)
	if r.Field != "" && (r.Kind == store.Changed || r.Kind == store.Removed) {
		line.Before = columnValue(field, r.Before)
	}
	if r.Field != "" && (r.Kind == store.Changed || r.Kind == store.Added) {
		line.After = columnValue(field, r.After)
	}

	key := column{r.Component, r.Instance, r.Field}
	if r.Kind != store.Changed || !bySubsystems(r.Cause) {
		delete(c.runs, key)
		c.changes = append(c.changes, line)
		return
	}
	i, running := c.runs[key]
	if running && c.changes[i].follows(line, component.Storage == schema.Hot) {
		run := &c.changes[i]
		run.Since = r.Tick
		run.Before = line.Before
		run.Count++
		return
	}
	c.runs[key] = len(c.changes)
	c.changes = append(c.changes, line)
}

// follows reports whether a run goes on from an earlier change. That of a hot column may have gaps.
func (run change) follows(earlier change, hot bool) bool {
	return (hot || run.Since == earlier.Tick+1) && run.Cause == earlier.Cause && run.Undone == earlier.Undone
}

func bySubsystems(cause store.Cause) bool {
	return cause.Kind == store.ByTick || cause.Kind == store.BySample
}

func subjectOf(r store.Record, c schema.Component) string {
	if r.Kind == store.Spawned || r.Kind == store.Despawned {
		return r.Kind.String()
	}
	subject := r.Component
	if c.Multiple {
		subject += fmt.Sprintf("[%d]", r.Instance)
	}
	if r.Field != "" {
		subject += "." + r.Field
	}
	if r.Kind != store.Changed {
		subject += " " + r.Kind.String()
	}
	return subject
}

// causeOf names, for a tick, all that may have made the change, since a world does not record which of them did.
func (c *chronicle) causeOf(r store.Record, f schema.Field) string {
	if r.Cause.Kind == store.ByCommand {
		return "command " + r.Cause.Name
	}
	if !bySubsystems(r.Cause) {
		return r.Cause.String()
	}
	suspects := slices.Clone(c.writers[r.Component])
	if len(suspects) == 0 {
		suspects = []string{"a subsystem"}
	} else if f.OnDelete != "" && r.After == nil {
		suspects = append(suspects, "on_delete")
	}
	cause := strings.Join(suspects, " or ")
	if r.Cause.Kind == store.BySample {
		cause += ", sampled"
	}
	return cause
}

func fieldOfColumn(c schema.Component, column string) schema.Field {
	for _, f := range c.Fields {
		if slices.Contains(c.Columns(f), column) {
			return f
		}
	}
	return schema.Field{}
}

// columnValue prints a value of SQL as the inspector prints its field, if it is a whole value of that.
func columnValue(f schema.Field, v any) *value {
	if codec := codecOf(f); codec != nil && codec.Lanes == 1 {
		if c, err := codec.FromSQL(v); err == nil {
			return new(fieldValue(f, codec.Unpack(shape.ValueType(f), []cell.Cell{c})))
		}
	}
	return new(sqlValue(v, false))
}
