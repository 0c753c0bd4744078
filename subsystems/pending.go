package subsystems

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ecsql/ecsql/internal/sentinel"
)

// Pending is a named command that was handed to a loop. Nobody need wait for it.
type Pending[R any] struct {
	loop *Loop
	call *call
}

// Wait returns the command's result once it is committed and, if it is durable, saved. A subsystem or a command must
// not wait: its own transaction is in the way.
//
// After [ErrUnconfirmed] the command may have taken effect. After any other error it has not, and never will: that is
// its own fault, one of those of [Loop.Submit], [ErrNoCommand], [ErrArgument], [ErrQueueFull], or the context's if that
// was done while the command was still in the queue.
func (p *Pending[R]) Wait(ctx context.Context) (result R, err error) {
	c := p.call
	if err := p.loop.awaitCommit(ctx, c); err != nil {
		return result, err
	}
	if c.definition.durable {
		if err := p.loop.awaitSave(ctx, c); err != nil {
			return result, sentinel.Errorf(ErrUnconfirmed, "command %q took effect, but a crash may yet undo it: %w", c.name, err)
		}
	}
	if err := json.Unmarshal(c.result, &result); err != nil {
		return result, sentinel.Errorf(ErrUnconfirmed, "command %q took effect, but its result cannot be read: %w", c.name, err)
	}
	return result, nil
}

func (l *Loop) awaitCommit(ctx context.Context, c *call) error {
	if ctx.Done() == nil { // A receive is cheaper than a select.
		<-c.done
		return c.err
	}
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return l.giveUp(c, ctx.Err())
	}
}

// giveUp withdraws a call that no step has taken yet, and returns what has become of it.
func (l *Loop) giveUp(c *call, why error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.state == queued {
		l.waiting.withdraw(c)
		c.answer(fmt.Errorf("command %q was not run: %w", c.name, why))
	}
	if c.state == committed || c.answered() {
		return c.err
	}
	return sentinel.Errorf(ErrUnconfirmed, "command %q has begun, and may take effect: %w", c.name, why)
}
