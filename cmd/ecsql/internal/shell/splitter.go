package shell

import (
	"strings"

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

// A splitter is fed lines, and returns the entries that each completes. It looks at a line once when it comes, and once
// more when its statement ends, so a statement costs in proportion to its length whatever it holds.
type splitter struct {
	source string
	lines  strings.Builder
	first  int // how many lines of the source come before those
	start  int // where in lines the unfinished statement begins
	scan   scan
}

// A scan is what the lines of an unfinished statement mean for the next line.
type scan struct {
	started        bool   // whether there has been a token
	open           string // how the string, name or comment began that is not yet closed
	inTrigger      bool   // whose body holds semicolons, and ends at "; END"
	previous, last sqltext.Token
}

// advance reads more text, and reports whether the statement may have ended in it.
func (s *scan) advance(text string) (mayEnd bool) {
	text = s.open + text
	s.open = ""
	for token := range sqltext.Tokens(text) {
		if token.Kind == sqltext.Unclosed && strings.HasPrefix(token.Text, "/*") {
			s.open = "/*"
			break
		}
		if token.Kind == sqltext.Unclosed {
			s.open = token.Text[:1]
		}
		if token.Is(";") && (!s.inTrigger || s.previous.Is(";") && s.last.Is("END")) {
			mayEnd = true
		}
		s.started = true
		s.previous, s.last = s.last, token
	}
	return mayEnd
}

// unfinished reports whether there is more than space and closed comments since the last statement.
func (p *splitter) unfinished() bool { return p.scan.started || p.scan.open != "" }

// pending returns the unfinished statement, or "".
func (p *splitter) pending() string {
	if !p.unfinished() {
		return ""
	}
	return p.lines.String()[p.start:]
}

func (p *splitter) feed(line string) []entry {
	if command := strings.TrimSpace(line); isCommand(command) && !p.unfinished() {
		p.discard()
		p.first++
		return []entry{{command, p.source, line, p.first - 1, strings.Index(line, command)}}
	}
	p.lines.WriteString(line)
	mayEnd := p.scan.advance(line)
	if !mayEnd {
		return nil
	}
	return p.take(false)
}

// take returns the statements that are complete. At the end of the input, the last needs no semicolon.
func (p *splitter) take(atEnd bool) []entry {
	var entries []entry
	text := p.lines.String()
	start := p.start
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
	p.start = offset - cut
	p.scan = scan{}
	p.scan.inTrigger = p.scan.advance(text[offset:]) // No other statement goes on after a semicolon.
}

func (p *splitter) discard() {
	p.first += strings.Count(p.lines.String(), "\n")
	p.lines.Reset()
	p.start = 0
	p.scan = scan{}
}
