package yamltext

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
)

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func problem(err error) string { return errorPrefix.ReplaceAllString(err.Error(), "") }

// failSyntax finds the line at fault as the end of the shortest start of the text that has the same problem, since
// yaml.v3 often names the line where the enclosing block began.
func (f *File) failSyntax(text string, above int, err error) {
	lines := strings.SplitAfter(text, "\n")
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, other := parseDocuments(strings.Join(lines[:i+1], ""))
		return other != nil && problem(other) == problem(err)
	})
	line, message := diagnose(lines[:i+1], problem(err))
	f.Fail(f.placeAt(above+line+1, margin(lines[line])+1), "%s", message)
}

func margin(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// onDemand is for patterns with Unicode classes, which would add milliseconds to the start of every program.
func onDemand(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	commentInBraces = regexp.MustCompile(`[{\[](?:[^"'#}\]]|[{\[][^#}\]]*[}\]]|"[^"]*"|'[^']*')*(#[^\s#,}\]]+)`)
	tightColon      = onDemand(`^[ -]*[\pL\pN\pM_]+:[^\s:]+\s*(?:#.*)?$`)
	nameAlone       = onDemand(`^[ -]*([\pL\pN\pM_]+)\s*(?:#.*)?$`)
)

// diagnose returns the line to mend and what is wrong with it, given the lines up to the one where YAML gave up.
func diagnose(lines []string, problem string) (line int, message string) {
	line = len(lines) - 1
	before := line - 1
	for before >= 0 && (strings.TrimSpace(lines[before]) == "" || strings.TrimSpace(lines[before])[0] == '#') {
		before--
	}
	text := strings.TrimSpace(lines[line])
	if match := commentInBraces.FindStringSubmatch(text); match != nil {
		return line, fmt.Sprintf("YAML takes %s and the rest of the line for a comment; put it in quotes", match[1])
	}
	if strings.HasPrefix(text, "```") {
		return line, "this line is a Markdown fence, not YAML; remove it"
	}
	if strings.HasPrefix(text, "//") {
		return line, "a comment starts with #, not //"
	}
	if before >= 0 && strings.Count(text+" ", ": ") == 1 {
		// A key that lacks its colon is text, which runs on into the next line.
		above := strings.TrimRight(lines[before], "\n")
		if tightColon().MatchString(above) && parsesWith(lines, before, ":", ": ") {
			return before, "put a space after the colon"
		}
		match := nameAlone().FindStringSubmatch(above)
		if match != nil && margin(lines[line]) > margin(above) && parsesWith(lines, before, match[1], match[1]+":") {
			return before, fmt.Sprintf("%s needs a colon after it, since the next line is indented below it", match[1])
		}
	}
	return line, "this is not valid YAML: " + problem + advice(problem)
}

// parsesWith reports whether the lines are valid YAML once typed is replaced in one of them.
func parsesWith(lines []string, line int, typed, mended string) bool {
	lines = slices.Clone(lines)
	lines[line] = strings.Replace(lines[line], typed, mended, 1)
	_, err := parseDocuments(strings.Join(lines, ""))
	return err == nil
}

// advice adds plain words to the parser's own. It only words the message: yaml.v3 has no codes for its errors.
func advice(problem string) string {
	for _, known := range [][2]string{
		{"mapping values", `check the indentation, and put text that holds ": " in quotes`},
		{"expected key", "check the indentation and the quotes"},
		{"'-' indicator", "check the indentation"},
		{"block sequence", `check the indentation, and put text that starts with "- " in quotes`},
		{"expected ':'", "a key needs a colon and a space after it"},
		{"expected ','", "close the bracket, and put text that holds punctuation in quotes"},
		{"end of stream", "close the quote"},
		{"escape", `within double quotes, write a backslash as \\`},
		{"cannot start any token", "put the text in quotes"},
		{"unknown anchor", `put text that starts with "*" in quotes`},
		{"max depth", fmt.Sprintf("the limit on nesting is %d", maxDepth)},
	} {
		if strings.Contains(problem, known[0]) {
			return "; " + known[1]
		}
	}
	return ""
}
