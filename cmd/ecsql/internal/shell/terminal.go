package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"

	"github.com/peterh/liner"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/store"
)

// A conversation is a shell with a person at its terminal.
type conversation struct {
	*Shell
	editor   *editor
	splitter splitter
	typed    []string // the lines since the last statement ended

	mu   sync.Mutex // Tab is answered on the editor's goroutine, which outlives a conversation that a signal ends.
	over bool
}

// Interact takes statements from the terminal until .quit, Ctrl-D or the end of ctx. It keeps what was typed in the file
// at historyPath, unless that is empty.
func (s *Shell) Interact(ctx context.Context, historyPath string) error {
	s.interactive = true
	// Ctrl-C must not end the process between two of the contexts that listen for it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	if err := s.read(ctx, s.greet); err != nil {
		return err
	}
	c := &conversation{Shell: s}
	c.editor = newEditor(history(historyPath), s.Messages, c.complete)
	defer c.finish()
	for ctx.Err() == nil {
		if err := c.exchange(ctx); errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) greet(tx *store.Tx) error {
	s.say("%s: tick %d, %s. Type .help for help.", s.Path, tx.Counters().Tick, output.Count(tx.Len(), "entity", "entities"))
	if !s.ReadOnly && !store.Locked(s.Path) {
		s.say("The world stays unlocked until you write, so a game can start beside this shell.")
	}
	return nil
}

func (c *conversation) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	c.editor.close()
}

// exchange reads one line and runs what it completes. Only what ends the conversation is returned.
func (c *conversation) exchange(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	line, err := c.editor.read(ctx, c.prompt())
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case errors.Is(err, io.EOF):
		if c.say(""); c.splitter.pending() != "" {
			c.say("the unfinished statement was not run")
		}
		return errQuit
	case errors.Is(err, errInterrupted):
		c.say("")
		fallthrough
	case errors.Is(err, liner.ErrPromptAborted):
		c.startAfresh()
		return nil
	case err != nil:
		return err
	}

	if c.isStray(line) {
		c.say("a statement is unfinished: end it with a semicolon, or drop it with Ctrl-C")
		return nil
	}
	c.typed = append(c.typed, line)
	entries := c.splitter.feed(c.translate(line) + "\n")
	if c.splitter.pending() == "" {
		c.startAfresh()
	}
	if err = c.runAll(ctx, entries); err == nil || errors.Is(err, errQuit) || output.Broken(err) {
		return err
	}
	c.startAfresh()
	if c.Printer.Color {
		c.say("\x1b[31merror:\x1b[0m %v", err)
	} else {
		c.say("error: %v", err)
	}
	return nil
}

func (c *conversation) startAfresh() {
	c.editor.remember(c.typed)
	c.typed = nil
	c.splitter.discard()
}

// translate lets in what people try first in a shell that is new to them.
func (c *conversation) translate(line string) string {
	if c.splitter.pending() == "" {
		switch strings.ToLower(strings.Trim(line, "; \t")) {
		case "help":
			return ".help"
		case "quit", "exit":
			return ".quit"
		}
	}
	return line
}

// isStray reports whether a line is a command, typed by someone who has forgotten a statement's semicolon.
func (c *conversation) isStray(line string) bool {
	words := strings.Fields(line)
	if last, unfinished := c.lastToken(); !unfinished || last.Kind == sqltext.Unclosed || len(words) == 0 {
		return false
	}
	return strings.HasPrefix(words[0], `\`) || slices.Contains(dotCommandNames(), words[0])
}

// lastToken returns the end of the unfinished statement, if there is one.
func (c *conversation) lastToken() (last sqltext.Token, unfinished bool) {
	for last = range sqltext.Tokens(c.splitter.pending()) {
		unfinished = true
	}
	return last, unfinished
}

// prompt shows an open transaction with a star, and an open string or comment with how it began.
func (c *conversation) prompt() string {
	prompt := "ecsql"
	if last, unfinished := c.lastToken(); last.Kind == sqltext.Unclosed {
		prompt = "    " + last.Text[:1]
	} else if unfinished {
		prompt = "  ..."
	}
	if c.transaction != nil {
		prompt += "*"
	}
	return prompt + "> "
}
