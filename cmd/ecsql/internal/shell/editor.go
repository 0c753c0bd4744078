package shell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

// An editor reads lines from the terminal. Liner draws on stdout, so where that is not the terminal, or the terminal
// cannot draw, lines are read plainly and the prompt goes with the messages.
type editor struct {
	liner    *liner.State // nil if lines are read plainly
	keys     *os.File     // what liner reads; nil if that is the terminal itself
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
	e.startLiner()
	e.liner.SetCtrlCAborts(true)
	e.liner.SetMultiLineMode(true)
	e.liner.SetTabCompletionStyle(liner.TabPrints)
	e.liner.SetWordCompleter(complete)
	entries, err := h.load()
	e.checkHistory(err)
	for _, entry := range entries {
		e.liner.AppendHistory(showTabs(entry))
	}
	return e
}

// relayed is false on Windows, where liner reads the console's events and not os.Stdin.
const relayed = runtime.GOOS != "windows"

// startLiner makes a liner that reads its keys through relayKeys.
func (e *editor) startLiner() {
	if !relayed {
		e.liner = liner.NewLiner()
		return
	}
	keys, relay, err := os.Pipe()
	if err != nil {
		e.liner = liner.NewLiner()
		return
	}
	terminal := os.Stdin
	go func() {
		defer relay.Close()
		relayKeys(relay, terminal)
	}()
	fmt.Print(markPastes)
	e.keys = keys
	os.Stdin = keys // Liner takes its input from here, once, and sets the mode of descriptor 0.
	e.liner = liner.NewLiner()
	os.Stdin = terminal
}

// dropTypeahead forgets the keys that have been relayed and not read, as a terminal does with its own at Ctrl-C.
func (e *editor) dropTypeahead() {
	if e.keys == nil {
		return
	}
	if err := e.keys.SetReadDeadline(time.Now().Add(50 * time.Millisecond)); err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, e.keys) // It ends at the deadline.
	_ = e.keys.SetReadDeadline(time.Time{})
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

func (e *editor) ask(prompt string) typed {
	if e.liner != nil {
		line, err := e.liner.Prompt(prompt)
		return typed{restoreTabs(line), err}
	}
	line, err := e.plain.ReadString('\n')
	return typed{strings.TrimRight(line, "\r\n"), err}
}

// remember adds the lines of one statement or dot command to the history.
func (e *editor) remember(lines []string) {
	for _, entry := range historyEntries(lines) {
		if strings.TrimSpace(entry) != "" && entry != e.last && e.liner != nil && e.waiting == nil {
			e.last = entry
			e.liner.AppendHistory(showTabs(entry))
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
	if e.liner == nil {
		return
	}
	e.liner.Close()
	if e.keys != nil {
		fmt.Print(unmarkPastes)
	}
}
