package subsystems

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// A Command is a function with a name, an argument A and a result R, which runs on behalf of an entity. It is what a
// client, the shell and a replay can call. It runs as a function given to [Loop.Submit] does, in the same queue.
//
// The argument and the result always travel as JSON, from Go too. So a command sees what a replay of it will see, and
// shares no memory with its caller.
type Command[A, R any] struct {
	name string
	run  func(t *Tick, by store.Handle, argument A) (R, error)
}

// NewCommand returns a command. Give its [Command.Subsystem] or its [Command.Durable] to [Loop.Add]. The entity is
// whichever the caller names, and may be none or dead: what that means is for the function to say.
func NewCommand[A, R any](name string, run func(t *Tick, by store.Handle, argument A) (R, error)) *Command[A, R] {
	return &Command[A, R]{name, run}
}

// Name returns the command's name, which no other command or subsystem of its loop may have.
func (c *Command[A, R]) Name() string { return c.name }

// Subsystem returns the command for [Loop.Add]. It is answered after its commit.
func (c *Command[A, R]) Subsystem() Subsystem { return c.subsystem(false) }

// Durable returns the command for [Loop.Add]. It is answered once the save that holds it is done, so a crash cannot
// undo what its caller was told, and the world cannot be rewound past it. Such commands share saves, and under
// SaveEvery no tick waits for one.
func (c *Command[A, R]) Durable() Subsystem { return c.subsystem(true) }

func (c *Command[A, R]) subsystem(durable bool) Subsystem {
	return Subsystem{func(*store.World) (*part, error) {
		if c.run == nil {
			return nil, misuse("command %q has no function", c.name)
		}
		return &part{name: c.name, command: &definition{durable, c.decode}}, nil
	}}
}

// A definition is a named command of any types.
type definition struct {
	durable bool
	decode  func(argument json.RawMessage) (invocation, error)
}

// An invocation is a command with its argument.
type invocation func(t *Tick, by store.Handle) (result json.RawMessage, err error)

func (c *Command[A, R]) decode(text json.RawMessage) (invocation, error) {
	var argument A
	if err := unmarshalStrictly(text, &argument); err != nil {
		return nil, badArgument(c.name, err)
	}
	return func(t *Tick, by store.Handle) (json.RawMessage, error) {
		result, err := c.run(t, by, argument)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(result)
		if err != nil {
			return nil, fmt.Errorf("the result of command %q: %w", c.name, err)
		}
		return text, nil
	}, nil
}

func badArgument(command string, err error) error {
	return sentinel.Errorf(ErrArgument, "the argument of command %q: %w", command, err)
}

func (c *call) decodeFor(d *definition) (err error) {
	c.definition = d
	c.invoke, err = d.decode(c.argument)
	return err
}

// Call hands the command to a loop that has it, and waits for the answer, as [Pending.Wait] does.
func (c *Command[A, R]) Call(ctx context.Context, l *Loop, by store.Handle, argument A) (result R, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	return c.Post(l, by, argument).Wait(ctx)
}

// Post hands the command to a loop that has it, and does not wait.
func (c *Command[A, R]) Post(l *Loop, by store.Handle, argument A) *Pending[R] {
	text, err := json.Marshal(argument)
	if err != nil {
		return &Pending[R]{l, refused(badArgument(c.name, err))}
	}
	return &Pending[R]{l, l.post(0, c.name, by, text)}
}

// Call is [Command.Call] by name, with JSON. An empty argument means null, which gives the command a zero value.
func (l *Loop) Call(ctx context.Context, name string, by store.Handle, argument json.RawMessage) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return l.Post(name, by, argument).Wait(ctx)
}

// Post is [Command.Post] by name, with JSON.
func (l *Loop) Post(name string, by store.Handle, argument json.RawMessage) *Pending[json.RawMessage] {
	return l.PostInEpoch(0, name, by, argument)
}

// PostInEpoch is [Loop.Post] for a caller that has kept the entity's handle since some [store.World.Epoch]. If that is
// over when the command's turn comes, the handle may be another's, so it fails with [ErrEpoch]. Epoch 0 is any.
func (l *Loop) PostInEpoch(epoch int64, name string, by store.Handle, argument json.RawMessage) *Pending[json.RawMessage] {
	argument = bytes.TrimSpace(argument)
	if len(argument) == 0 {
		argument = json.RawMessage("null")
	}
	return &Pending[json.RawMessage]{l, l.post(epoch, name, by, bytes.Clone(argument))}
}

// Commands returns the names of the loop's commands, sorted.
func (l *Loop) Commands() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.plan.commandNames()
}

// post decodes the argument on the caller's goroutine, so that a bad one costs the tick nothing.
func (l *Loop) post(epoch int64, name string, by store.Handle, argument json.RawMessage) *call {
	c := &call{name: name, by: by, argument: argument, epoch: epoch, done: make(chan struct{})}
	d, err := l.lookUp(name)
	if err == nil {
		err = c.decodeFor(d)
	}
	if err == nil {
		err = l.enqueue(c)
	}
	if err != nil {
		return refused(err)
	}
	return c
}

func refused(err error) *call {
	c := &call{state: taken, done: make(chan struct{})}
	c.answer(err)
	return c
}

func (l *Loop) lookUp(name string) (*definition, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	return l.plan.command(name)
}

func (l *Loop) enqueue(c *call) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return ErrStopped
	}
	if l.waiting.named >= l.options.MaxQueue {
		l.meter.refusedCommands++
		return sentinel.Errorf(ErrQueueFull, "command %q was not run, since %d are waiting; try again later", c.name, l.waiting.named)
	}
	l.waiting.add(c)
	if l.waiting.named == 1 && (l.paused || l.options.CommandsBetweenTicks) {
		l.wakeRun()
	}
	return nil
}
