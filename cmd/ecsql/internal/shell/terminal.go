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

	"github.com/ecsql/ecsql/cmd/ecsql/internal/interrupt"
	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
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
	if err := s.greet(ctx); err != nil {
		return err
	}
	// Ctrl-C must not end the process between two of the contexts that listen for it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	c := &conversation{Shell: s}
	c.editor = newEditor(history(historyPath), s.Messages, c.complete)
	defer c.finish()
	for ctx.Err() == nil {
		err := c.exchange(ctx)
		if errors.Is(err, errQuit) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) greet(ctx context.Context) error {
	ctx, stop := interrupt.Context(ctx, nil, os.Interrupt)
	defer stop()
	err := s.target.greet(ctx)
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func (c *conversation) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	c.editor.close()
}

// exchange reads one line and runs what it completes. Only what ends the conversation is returned.
func (c *conversation) exchange(ctx context.Context) error {
	ctx, stop := interrupt.Context(ctx, c.editor.close, os.Interrupt)
	defer stop()
	line, err := c.editor.read(ctx, c.prompt())
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case errors.Is(err, io.EOF):
		c.say("")
		if c.splitter.unfinished() {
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
	if !c.splitter.unfinished() {
		c.startAfresh()
	}
	err = c.runAll(ctx, entries)
	if err == nil || errors.Is(err, errQuit) || output.Broken(err) {
		return err
	}
	c.startAfresh()
	if ctx.Err() != nil {
		c.editor.dropTypeahead()
	}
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
	if !c.splitter.unfinished() {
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
	if !c.splitter.unfinished() || c.splitter.scan.open != "" {
		return false
	}
	word, _ := cutWord(line)
	return strings.HasPrefix(word, `\`) || slices.Contains(dotCommandNames(), word)
}

// prompt shows an open transaction with a star, and an open string or comment with how it began.
func (c *conversation) prompt() string {
	prompt := "ecsql"
	if open := c.splitter.scan.open; open != "" {
		prompt = "    " + open[:1]
	} else if c.splitter.unfinished() {
		prompt = "  ..."
	}
	if c.target.inTransaction() {
		prompt += "*"
	}
	return prompt + "> "
}
