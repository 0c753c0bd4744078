package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/internal/complete"
)

// complete answers the Tab key. The cursor counts runes.
func (c *conversation) complete(line string, cursor int) (head string, choices []string, tail string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, after := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	pending, word := c.splitter.pending(), ""
	switch trimmed := strings.TrimLeft(before, " "); {
	case c.over:
	case trimmed == "": // Pasted SQL is often indented with tabs.
		choices = []string{"  "}
	case pending == "" && strings.HasPrefix(trimmed, "."):
		word, choices = c.completeCommand(trimmed)
	default:
		word, choices = c.names(context.Background()).SQL(pending+before, after)
		if len(choices) == 1 && choices[0] == word {
			choices[0] += " "
		}
	}
	head, onThisLine := strings.CutSuffix(before, word)
	if !onThisLine {
		return before, nil, after
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool { return output.Escape(choice) != choice })
	// The editor puts what all choices start with in the word's place, which is too little if they differ in case.
	if len(choices) > 1 && slices.ContainsFunc(choices, func(s string) bool { return len(word) > len(s) || !strings.HasPrefix(choices[0], s[:len(word)]) }) {
		choices = inCaseOf(word, choices)
	}
	return head, choices, after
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
		if choices = complete.Words(name, dotCommandNames()); len(choices) == 1 {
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
		choices = s.names(context.Background()).TableNames()
	case ".templates":
		choices = s.names(context.Background()).Templates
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
		} else if entry.IsDir() {
			paths = append(paths, dir+entry.Name()+string(filepath.Separator))
		} else {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths
}
