package migrate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsql/ecsql/internal/schemadiff"
	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/schema"
)

// A generated migration ends with what it leads to, in lines of a key and a value that are comments:
//
//	-- ecsql:declarations 1
//	-- ecsql:follows 5d41402abc4b2a76
//	-- ecsql:rename {"path":["health","hp"],"to":"current"}
//	-- ecsql:rename-template {"path":["orc"],"to":"brute"}
//	-- ecsql:component {"name":"health",…}
const (
	commentPrefix  = "-- ecsql:"
	commentVersion = "1"
)

// Comment returns the lines for the migration after h: the components of s, and the renames that lead to them.
func (h History) Comment(s *schema.Schema, renames []schemadiff.Rename, templates map[string]string) (string, error) {
	var document struct{ Components []json.RawMessage }
	data, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	text := commentPrefix + "declarations " + commentVersion + "\n"
	if last := h.lastGenerated(); last != nil {
		text += commentPrefix + "follows " + last.fingerprint + "\n"
	}
	for _, r := range renames {
		data, _ := json.Marshal(r) // It holds only strings.
		text += commentPrefix + "rename " + string(data) + "\n"
	}
	for _, old := range slices.Sorted(maps.Keys(templates)) {
		data, _ := json.Marshal(schemadiff.Rename{Path: []string{old}, To: templates[old]})
		text += commentPrefix + "rename-template " + string(data) + "\n"
	}
	for _, c := range document.Components {
		text += commentPrefix + "component " + string(c) + "\n"
	}
	return strings.ReplaceAll(text, "+goose", `\u002bgoose`), err
}

func (s *Step) readComment() error {
	var components []string
	var version string
	s.templates = map[string]string{}
	for _, line := range s.declarations {
		key, value, _ := strings.Cut(strings.TrimPrefix(line.text, commentPrefix), " ")
		switch rename := readRename(key, value); {
		case key == "declarations" && version == "":
			version = value
			if version != commentVersion {
				return bad(s.Name, "its declarations are of version %.20q, and this ecsql reads version %s", version, commentVersion)
			}
		case key == "follows" && version != "" && s.follows == "" && value != "":
			s.follows = value
		case key == "component" && version != "" && json.Valid([]byte(value)):
			components = append(components, value)
		case key == "rename" && version != "" && len(rename.Path) > 0:
			s.renames = append(s.renames, rename)
		case key == "rename-template" && version != "" && len(rename.Path) == 1:
			s.templates[rename.Path[0]] = rename.To
		default:
			number, _ := sqltext.Place(s.text, line.offset)
			return bad(s.Name, "line %d is not a line of declarations as `ecsql migrate new` writes them", number)
		}
	}
	if version == "" {
		return nil
	}
	// The fingerprint is of the text, so that it stays the same however a later release would write these declarations.
	list := strings.Join(components, ",")
	s.declares = new(schema.Schema)
	s.fingerprint = fmt.Sprintf("%.8x", sha256.Sum256([]byte(list)))
	if err := json.Unmarshal([]byte(`{"components":[`+list+`]}`), s.declares); err != nil {
		return bad(s.Name, "its declarations cannot be read: %w", err)
	}
	return nil
}

// readRename returns the zero Rename for a line that holds none.
func readRename(key, value string) (r schemadiff.Rename) {
	if !strings.HasPrefix(key, "rename") || json.Unmarshal([]byte(value), &r) != nil {
		return schemadiff.Rename{}
	}
	return r
}

// checkChain refuses a generated migration that was written for other declarations than the ones before it. It would
// rebuild a table without the columns that it never knew of.
func (h History) checkChain() error {
	if len(h) > 0 && (h[0].declares == nil || h[0].follows != "") {
		return bad(h[0].Name, "the first migration must be the baseline that `ecsql migrate new` writes, with its declarations")
	}
	for i, s := range h {
		if before := h[:i].lastGenerated(); s.follows != "" && s.follows != before.fingerprint {
			return bad(s.Name, "it was written to follow other declarations than those of %s; "+
				"put back the migration that it followed, or remove it and run `ecsql migrate new` again", before.Name)
		}
	}
	return nil
}

// lastGenerated returns the last migration that carries declarations, or nil.
func (h History) lastGenerated() *Step {
	for i := len(h) - 1; i >= 0; i-- {
		if h[i].declares != nil {
			return &h[i]
		}
	}
	return nil
}

// Declarations returns the last that the migrations carry, or nil.
func (h History) Declarations() *schema.Schema {
	if last := h.lastGenerated(); last != nil {
		return last.declares
	}
	return nil
}
