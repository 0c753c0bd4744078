package migrate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// annotationAt returns the offset of the first line that is this annotation of goose's, or -1.
func annotationAt(text, annotation string) int {
	offset := 0
	for line := range strings.Lines(text) {
		if _, rest, ok := strings.Cut(line, "+goose"); ok && strings.HasPrefix(line, "--") &&
			strings.EqualFold(strings.TrimSpace(rest), annotation) {
			return offset
		}
		offset += len(line)
	}
	return -1
}

// goose takes a misspelt Down for a comment, and would run the statements that undo a migration as part of it.
var misspeltDown = regexp.MustCompile(`(?i)^\s*(--|/\*)[^\pL\pN]*(go+se?|migrate)[^\pL\pN]*down[^\pL\pN]*$`)

// lineFault says why a line that goose would accept must be refused, or returns "".
func lineFault(line string) string {
	switch {
	case strings.ContainsRune(line, 0):
		return "it holds a NUL; save the file as UTF-8, and write a NUL in a value as char(0)"
	case !utf8.ValidString(line):
		return "it is not UTF-8; save the file in that encoding"
	case annotationAt(line, "ENVSUB ON") >= 0:
		return "ENVSUB would make a save depend on the environment of whoever upgrades it"
	case misspeltDown.MatchString(line) && annotationAt(line, "Down") < 0:
		return fmt.Sprintf("write %q as -- +goose Down, or what follows would run too", line)
	}
	return ""
}

// gooseWrapping is what goose puts before the cause when it cannot parse a file.
var gooseWrapping = regexp.MustCompile(`^failed to prepare migration \(.*?\): failed to parse .*?\.sql: ` +
	`(failed to parse migration: )?(state \d+, direction: \w+: )?(failed to parse annotation line ".*?": )?`)

// unparsed returns the error for a file that goose could not parse, at the line that it quotes, or nil for any other err.
func (s Step) unparsed(err error) error {
	cause := gooseWrapping.ReplaceAllString(err.Error(), "")
	if cause == err.Error() {
		return nil
	}
	place := s.Name
	quoted, _ := strconv.QuotedPrefix(cause[max(0, strings.IndexByte(cause, '"')):])
	if text, _ := strconv.Unquote(quoted); text != "" && strings.Contains(s.text, text) {
		line, _ := sqltext.Place(s.text, strings.LastIndex(s.text, text))
		place = fmt.Sprintf("%s:%d", s.Name, line)
	}
	return bad(place, "%s", cause)
}
