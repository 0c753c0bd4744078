package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// An entry is a statement or a dot command, and where it came from.
type entry struct {
	text   string
	source string // empty where a line number would not help
	lines  string // the whole lines that hold the text
	first  int    // how many lines of the source come before those
	offset int    // of text in lines
}

// isCommand reports whether text starts as a dot command does, or one of psql's.
func isCommand(text string) bool { return strings.HasPrefix(text, ".") || strings.HasPrefix(text, `\`) }

// A splitter is fed lines, and returns the entries that each completes.
type splitter struct {
	source  string
	lines   strings.Builder
	first   int
	start   int // where in lines the unfinished statement begins
	scanned int // up to where it is known to hold no semicolon, so that a long one is not read again for each line
}

// pending returns the unfinished statement, or "" if there is nothing but space and comments.
func (p *splitter) pending() string {
	rest := p.lines.String()[p.start:]
	for range sqltext.Tokens(rest) {
		return rest
	}
	return ""
}

func (p *splitter) feed(line string) []entry {
	if command := strings.TrimSpace(line); isCommand(command) && p.pending() == "" {
		p.discard()
		p.first++
		return []entry{{command, p.source, line, p.first - 1, strings.Index(line, command)}}
	}
	p.lines.WriteString(line)
	if !strings.Contains(line, ";") {
		return nil
	}
	text, from := p.lines.String(), p.scanned
	p.scanned = len(text)
	for token := range sqltext.Tokens(text[from:]) {
		if token.Is(";") {
			return p.take(false)
		} else if token.Kind == sqltext.Unclosed {
			p.scanned = from + token.Offset
		}
	}
	return nil
}

// take returns the statements that are complete. At the end of the input, the last needs no semicolon.
func (p *splitter) take(atEnd bool) []entry {
	var entries []entry
	text, start := p.lines.String(), p.start
	for _, s := range sqltext.Split(text[start:]) {
		if s.Closed || atEnd {
			entries = append(entries, entry{s.Text, p.source, text, p.first, start + s.Offset})
			p.start = start + s.Offset + len(s.Text)
		}
	}
	from := p.start
	for token := range sqltext.Tokens(text[from:]) {
		if !token.Is(";") {
			p.keepFrom(from + token.Offset)
			return entries
		}
	}
	p.discard()
	return entries
}

// keepFrom forgets the lines before the one that holds the offset, where the unfinished statement begins.
func (p *splitter) keepFrom(offset int) {
	text := p.lines.String()
	cut := strings.LastIndexByte(text[:offset], '\n') + 1
	p.first += strings.Count(text[:cut], "\n")
	p.lines.Reset()
	p.lines.WriteString(text[cut:])
	p.start, p.scanned = offset-cut, offset-cut
}

func (p *splitter) discard() {
	p.first += strings.Count(p.lines.String(), "\n")
	p.lines.Reset()
	p.start, p.scanned = 0, 0
}

// runScript runs each entry as soon as it has been read, so a program can hold a conversation through two pipes.
func (s *Shell) runScript(ctx context.Context, name string, script io.Reader) error {
	// The pipe lets a read be given up when the script's writer is silent.
	pipe, feeder := io.Pipe()
	defer pipe.Close()
	defer context.AfterFunc(ctx, func() { feeder.CloseWithError(errInterrupted) })()
	go func() {
		_, err := io.Copy(feeder, transform.NewReader(script, unicode.BOMOverride(transform.Nop)))
		feeder.CloseWithError(err)
	}()

	reader, splitter := bufio.NewReader(pipe), splitter{source: name}
	for {
		line, err := reader.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if err := s.runAll(ctx, splitter.feed(line)); err != nil {
			return err
		}
		if err != nil {
			return s.runAll(ctx, splitter.take(true))
		}
	}
}
