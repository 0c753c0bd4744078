package history

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ecsql/ecsql/internal/change"
	"github.com/ecsql/ecsql/schema"
)

// A generated migration ends with what it leads to, in lines of a key and a value that goose takes for comments:
//
//	-- ecsql:declarations 1
//	-- ecsql:rename {"path":["health","hp"],"to":"current"}
//	-- ecsql:component {"name":"health",…}
const (
	commentPrefix  = "-- ecsql:"
	commentVersion = "1"
)

// Comment returns the lines that record the components of s and the renames that lead to them.
func Comment(s *schema.Schema, renames []change.Rename) (string, error) {
	var document struct{ Components []json.RawMessage }
	data, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	text := commentPrefix + "declarations " + commentVersion + "\n"
	for _, r := range renames {
		data, _ := json.Marshal(r) // It holds only strings.
		text += commentPrefix + "rename " + string(data) + "\n"
	}
	for _, c := range document.Components {
		text += commentPrefix + "component " + string(c) + "\n"
	}
	return strings.ReplaceAll(text, "+goose", `\u002bgoose`), err
}

func (s *Step) readComment() error {
	var components []string
	var version string
	number := 0
	for line := range strings.Lines(s.text) {
		number++
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), commentPrefix)
		if !ok {
			continue
		}
		var rename change.Rename
		switch key, value, _ := strings.Cut(rest, " "); {
		case key == "declarations" && version == "":
			if version = value; version != commentVersion {
				return bad(s.Name, "its declarations are of version %.20q, and this ecsql reads version %s", version, commentVersion)
			}
		case key == "component" && version != "" && json.Valid([]byte(value)):
			components = append(components, value)
		case key == "rename" && version != "" && json.Unmarshal([]byte(value), &rename) == nil && len(rename.Path) > 0:
			s.renames = append(s.renames, rename)
		default:
			return bad(s.Name, "line %d is not a line of declarations as `ecsql migrate new` writes them", number)
		}
	}
	if version == "" {
		return nil
	}
	s.declares = new(schema.Schema)
	if err := json.Unmarshal(fmt.Appendf(nil, `{"components":[%s]}`, strings.Join(components, ",")), s.declares); err != nil {
		return bad(s.Name, "its declarations cannot be read: %w", err)
	}
	return nil
}
