package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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

// checkAnnotations refuses what goose would accept and get wrong.
func (s Step) checkAnnotations() error {
	if annotationAt(s.text, "ENVSUB ON") >= 0 {
		return bad(s.Name, "ENVSUB would make a save depend on the environment of whoever upgrades it")
	} else if annotationAt(s.text, "Up") < 0 {
		return bad(s.Name, "it must start with the line -- +goose Up")
	}
	for i, line := range strings.Split(s.text, "\n") {
		if misspeltDown.MatchString(line) && annotationAt(line, "Down") < 0 {
			return bad(fmt.Sprintf("%s:%d", s.Name, i+1), "write %q as -- +goose Down, or what follows would run too", line)
		}
	}
	return nil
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
