package shell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

// An editor reads lines from the terminal. Liner draws on stdout, so where that is not the terminal, or the terminal
// cannot draw, lines are read plainly and the prompt goes with the messages.
type editor struct {
	liner    *liner.State // nil if lines are read plainly
	plain    *bufio.Reader
	messages io.Writer
	history  history
	last     string     // added to the history
	waiting  chan typed // the answer to a read that was given up, which the next one takes over
}

type typed struct {
	line string
	err  error
}

func newEditor(h history, messages io.Writer, complete liner.WordCompleter) *editor {
	e := &editor{messages: messages, history: h}
	if !term.IsTerminal(int(os.Stdout.Fd())) || !liner.TerminalSupported() {
		e.plain = bufio.NewReader(os.Stdin)
		return e
	}
	e.liner = liner.NewLiner()
	e.liner.SetCtrlCAborts(true)
	e.liner.SetMultiLineMode(true)
	e.liner.SetTabCompletionStyle(liner.TabPrints)
	e.liner.SetWordCompleter(complete)
	entries, err := h.load()
	e.checkHistory(err)
	for _, entry := range entries {
		e.liner.AppendHistory(entry)
	}
	return e
}

// read returns the next line, io.EOF, liner.ErrPromptAborted for Ctrl-C, or errInterrupted once ctx is done.
func (e *editor) read(ctx context.Context, prompt string) (string, error) {
	if e.liner == nil {
		fmt.Fprint(e.messages, prompt)
	}
	if e.waiting == nil {
		answer := make(chan typed, 1)
		e.waiting = answer
		go func() { answer <- e.ask(prompt) }()
	}
	select {
	case answer := <-e.waiting:
		e.waiting = nil
		return answer.line, answer.err
	case <-ctx.Done():
		return "", errInterrupted
	}
}

func (e *editor) ask(prompt string) (answer typed) {
	if e.liner != nil {
		answer.line, answer.err = e.liner.Prompt(prompt)
		return answer
	}
	line, err := e.plain.ReadString('\n')
	return typed{strings.TrimRight(line, "\r\n"), err}
}

// remember adds the lines of one statement or dot command to the history.
func (e *editor) remember(lines []string) {
	for _, entry := range historyEntries(lines) {
		if strings.TrimSpace(entry) != "" && entry != e.last && e.liner != nil && e.waiting == nil {
			e.last = entry
			e.liner.AppendHistory(entry)
			e.checkHistory(e.history.add(entry))
		}
	}
}

func (e *editor) checkHistory(err error) {
	if err != nil {
		fmt.Fprintf(e.messages, "warning: the history will not be kept: %v\n", err)
		e.history = ""
	}
}

// close gives the terminal back as it was.
func (e *editor) close() {
	if e.liner != nil {
		e.liner.Close()
	}
}
