package subsystems

import (
	"cmp"
	"context"
)

// answerCalls answers the calls of a step that has ended with err, but for the durable ones that took effect, which it
// returns. It needs the loop's lock.
func answerCalls(calls []*call, err error) (unsaved []*call) {
	for i, c := range calls {
		if failure := cmp.Or(c.err, err); failure != nil || !c.named() || !c.definition.durable {
			c.answer(failure)
			continue
		}
		if unsaved == nil {
			unsaved = make([]*call, 0, len(calls)-i)
		}
		c.state = committed
		unsaved = append(unsaved, c)
	}
	return unsaved
}

// answerOnceSaved waits on behalf of the durable calls of one commit, so that each caller is woken only once.
func (l *Loop) answerOnceSaved(calls []*call) {
	err := l.world.WaitSaved(context.Background(), calls[0].version)
	for _, c := range calls {
		c.saved = err == nil
		close(c.done)
	}
}

// awaitSave is for a durable call that took effect. If its save has failed, it tries another.
func (l *Loop) awaitSave(ctx context.Context, c *call) error {
	if c.answered() && c.saved {
		return nil
	}
	return l.world.WaitSaved(ctx, c.version)
}
