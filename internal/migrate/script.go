package migrate

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// A script is the Up part of a migration's file. The file is read as SQL, so goose's annotations count only where they
// are comments on lines of their own, and not inside a string or a block comment.
type script struct {
	statements    []sqltext.Statement
	noTransaction bool
	declarations  []comment // the lines that start with commentPrefix
}

// A comment is one that has its line to itself.
type comment struct {
	text   string
	offset int
}

var (
	annotation = regexp.MustCompile(`^--[-\s]*\+goose(.*)$`)
	// If this were taken for a remark, the statements that undo a migration would run as part of it.
	misspeltDown = regexp.MustCompile(`(?i)^(--|/\*)[^\pL\pN]*(go+se?|migrate)[^\pL\pN]*down[^\pL\pN]*$`)
)

// A scriptReader goes through the comments of a file. It is before the Up part, in it, or past it.
type scriptReader struct {
	script
	name, text string
	inUp, past bool
	read       int // how much of the text has been cut into statements
}

func readScript(name, text string) (script, error) {
	r := &scriptReader{name: name, text: text}
	if err := r.checkEncoding(); err != nil {
		return script{}, err
	}
	for c := range comments(text) {
		if err := r.follow(c); err != nil {
			return script{}, err
		}
		if r.past {
			return r.script, nil
		}
	}
	if !r.inUp {
		return script{}, bad(name, "it must start with the line -- +goose Up")
	}
	for t := range sqltext.Tokens(text) {
		if t.Kind == sqltext.Unclosed && strings.Contains(t.Text, "\n"+commentPrefix) {
			return script{}, r.fault(t.Offset, "this quote or comment is never closed")
		}
	}
	r.cut(len(text))
	return r.script, nil
}

func (r *scriptReader) fault(offset int, format string, args ...any) error {
	line, _ := sqltext.Place(r.text, offset)
	return bad(fmt.Sprintf("%s:%d", r.name, line), format, args...)
}

func (r *scriptReader) checkEncoding() error {
	offset := 0
	for line := range strings.Lines(r.text) {
		if strings.ContainsRune(line, 0) {
			return r.fault(offset, "it holds a NUL; save the file as UTF-8, and write a NUL in a value as char(0)")
		}
		if !utf8.ValidString(line) {
			return r.fault(offset, "it is not UTF-8; save the file in that encoding")
		}
		offset += len(line)
	}
	return nil
}

func (r *scriptReader) follow(c comment) error {
	switch match := annotation.FindStringSubmatch(c.text); {
	case match != nil:
		return r.obey(strings.Trim(match[1], " \t-"), c.offset)
	case misspeltDown.MatchString(c.text):
		return r.fault(c.offset, "write %q as -- +goose Down, or what follows would run too", c.text)
	case strings.HasPrefix(c.text, commentPrefix):
		r.declarations = append(r.declarations, c)
	}
	return nil
}

func (r *scriptReader) obey(word string, offset int) error {
	switch strings.ToUpper(word) {
	case "UP":
		r.cut(offset)
		if r.inUp || len(r.statements) > 0 {
			return r.fault(offset, "the line -- +goose Up must come once, before all statements")
		}
		r.inUp = true
	case "DOWN":
		if !r.inUp {
			return r.fault(offset, "it must start with the line -- +goose Up")
		}
		r.cut(offset)
		r.skipDown(offset)
	case "STATEMENTEND": // It ends a statement that has no semicolon.
		r.cut(offset)
	case "NO TRANSACTION":
		r.noTransaction = true
	case "ENVSUB ON":
		return r.fault(offset, "ENVSUB would make a save depend on the environment of whoever upgrades it")
	case "STATEMENTBEGIN", "ENVSUB OFF":
	default:
		return r.fault(offset, "annotation %.60q not supported: there are Up, Down, StatementBegin, StatementEnd and NO TRANSACTION", word)
	}
	return nil
}

// cut takes the statements up to an offset.
func (r *scriptReader) cut(end int) {
	for _, s := range sqltext.Split(r.text[r.read:end]) {
		s.Offset += r.read
		r.statements = append(r.statements, s)
	}
	r.read = end
}

// skipDown goes by lines, since a Down part never runs and so need not be SQL.
func (r *scriptReader) skipDown(offset int) {
	r.past = true
	for line := range strings.Lines(r.text[offset:]) {
		text := strings.TrimSpace(line)
		if strings.HasPrefix(text, commentPrefix) {
			r.declarations = append(r.declarations, comment{text, offset})
		} else if match := annotation.FindStringSubmatch(text); match != nil && strings.EqualFold(strings.TrimSpace(match[1]), "NO TRANSACTION") {
			r.noTransaction = true
		}
		offset += len(line)
	}
}

// comments returns those that start a line.
func comments(text string) iter.Seq[comment] {
	return func(yield func(comment) bool) {
		at := 0
		// between reads on to the next token. Only space and closed comments lie before it.
		between := func(end int) bool {
			startsLine := at == 0
			for at < end {
				n := commentLength(text[at:end])
				if n > 0 && startsLine && !yield(comment{strings.TrimSpace(text[at : at+n]), at}) {
					return false
				}
				startsLine = text[at] == '\n' || startsLine && n == 0
				at += max(n, 1)
			}
			return true
		}
		for t := range sqltext.Tokens(text) {
			if !between(t.Offset) {
				return
			}
			at = t.End()
		}
		between(len(text))
	}
}

// commentLength returns the length of the closed comment that s starts with, or 0.
func commentLength(s string) int {
	if strings.HasPrefix(s, "--") {
		line, _, _ := strings.Cut(s, "\n")
		return len(line)
	}
	if strings.HasPrefix(s, "/*") {
		return strings.Index(s[2:], "*/") + 4
	}
	return 0
}

// addsColumn reports whether a statement is ALTER TABLE name ADD.
func addsColumn(statement string) bool {
	var head []sqltext.Token
	for t := range sqltext.Tokens(statement) {
		head = append(head, t)
		if len(head) == 4 {
			return head[0].Is("ALTER") && head[3].Is("ADD")
		}
	}
	return false
}

// movesRows reports whether the script may read or write rows, and so depend on the order of a table's columns.
func (s script) movesRows() bool {
	for _, statement := range s.statements {
		for t := range sqltext.Tokens(statement.Text) {
			if t.IsAny("SELECT", "VALUES") {
				return true
			}
		}
	}
	return false
}
