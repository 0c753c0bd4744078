package shell

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/peterh/liner"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// A history is the path of a file with one entry to a line, or empty for none. Entries are appended one by one, so a
// shell that is killed loses none, and two shells do not overwrite each other's.
type history string

// load returns the newest entries, and drops the older ones from a file that has grown long.
func (h history) load() ([]string, error) {
	if h == "" {
		return nil, nil
	}
	data, err := os.ReadFile(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	all := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	newest := all[max(len(all)-liner.HistoryLimit, 0):]
	if len(all) > 2*liner.HistoryLimit {
		err = os.WriteFile(string(h), []byte(strings.Join(newest, "\n")+"\n"), 0o600)
	}
	return newest, err
}

func (h history) add(entry string) error {
	if h == "" {
		return nil
	}
	file, err := os.OpenFile(string(h), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(entry + "\n")
	return errors.Join(err, file.Close())
}

// historyEntries joins the lines of a statement into one that means the same, so that it is recalled whole. Where a
// string runs over several lines no such line exists, and they stay apart.
func historyEntries(lines []string) []string {
	if len(lines) == 1 {
		return lines
	}
	text := strings.Join(lines, "\n")
	var joined strings.Builder
	end := 0
	for token := range sqltext.Tokens(text) {
		if strings.ContainsFunc(token.Text, unicode.IsControl) {
			return lines
		} else if token.Offset > end && end > 0 {
			joined.WriteByte(' ')
		}
		joined.WriteString(token.Text)
		end = token.End()
	}
	return []string{joined.String()}
}
