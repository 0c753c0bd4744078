package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/complete"
)

// complete answers the Tab key. The cursor counts runes.
func (c *conversation) complete(line string, cursor int) (head string, choices []string, tail string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	runes := []rune(line)
	before, doubtful := strings.CutSuffix(string(runes[:cursor]), doubtfulTab)
	after := string(runes[cursor:])
	if c.over {
		return before, nil, after
	}
	indenting := strings.TrimSpace(before) == ""
	afterSpace := strings.TrimRightFunc(before, unicode.IsSpace) != before
	if indenting || doubtful && afterSpace {
		return before, []string{shownTab}, after
	}
	head, choices = c.choices(restoreTabs(before), restoreTabs(after))
	head = showTabs(head)
	completes := len(choices) == 1 && !strings.EqualFold(strings.TrimSpace(head+choices[0]), strings.TrimSpace(before))
	if doubtful && !completes || !relayed && len(choices) == 0 {
		return before, []string{shownTab}, after
	}
	return head, choices, after
}

// choices returns what can replace the word before the cursor, and the line up to that word.
func (c *conversation) choices(before, after string) (head string, choices []string) {
	var word string
	if trimmed := strings.TrimLeft(before, " \t"); !c.splitter.unfinished() && strings.HasPrefix(trimmed, ".") {
		word, choices = c.completeCommand(trimmed)
	} else {
		word, choices = c.target.names(context.Background()).SQL(c.splitter.pending()+before, after)
		if len(choices) == 1 && choices[0] == word {
			choices[0] += " "
		}
	}
	head, onThisLine := strings.CutSuffix(before, word)
	if !onThisLine {
		return before, nil
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return output.Escape(choice) != choice })
	// The editor puts what all choices start with in the word's place, which is too little if they differ in case.
	if len(choices) > 1 && slices.ContainsFunc(choices, func(s string) bool { return len(word) > len(s) || !strings.HasPrefix(choices[0], s[:len(word)]) }) {
		choices = inCaseOf(word, choices)
	}
	return head, choices
}

func inCaseOf(word string, choices []string) []string {
	var recased []string
	for _, choice := range choices {
		if len(choice) >= len(word) && strings.EqualFold(choice[:len(word)], word) {
			recased = append(recased, word+choice[len(word):])
		}
	}
	return recased
}

func (s *Shell) completeCommand(before string) (word string, choices []string) {
	name, argument, hasArgument := strings.Cut(before, " ")
	if !hasArgument {
		choices = complete.Words(name, dotCommandNames())
		if len(choices) == 1 {
			choices[0] += " "
		}
		return name, choices
	}
	word = strings.TrimLeft(argument, " ")
	command, _ := findCommand(name)
	switch command.name {
	case ".mode":
		choices = output.Formats()
	case ".timer":
		choices = []string{"on", "off"}
	case ".schema":
		choices = s.target.names(context.Background()).TableNames()
	case ".templates":
		choices = s.target.names(context.Background()).Templates
	case ".call":
		if g, ok := s.target.(*game); ok {
			choices = g.commands(context.Background())
		}
	case ".read":
		choices = filesLike(word)
	}
	return word, complete.Words(word, choices)
}

func filesLike(prefix string) []string {
	dir, name := filepath.Split(prefix)
	entries, _ := os.ReadDir(dir + ".") // A folder that cannot be read offers nothing.
	var paths []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), name) {
			continue
		}
		if entry.IsDir() {
			paths = append(paths, dir+entry.Name()+string(filepath.Separator))
		} else {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths
}
