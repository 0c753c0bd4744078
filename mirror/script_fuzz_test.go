package mirror_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/browser"
	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var mutations = flag.Int("mutations", 500, "how many damaged messages the JavaScript client gets")

//go:embed testdata/replay.js
var replayScript string

// A trial is a session with one message replaced.
type trial struct {
	At      int
	Damaged frame
}

// An outcome is how a client fared in a trial.
type outcome struct {
	Taken   int    // the messages before the one that ended the connection
	Refusal string // why that did
	Sight   string // the mirror after those, if the damaged message and a patch are among them
	Fault   string // a promise that the JavaScript client broke
}

// The two clients differ on these patches alone, none of which a server sends.
var (
	// Go's decoder serves standbys too, it writes a row whether or not there is one, and it reads lists as SQL does.
	onlyGoTakes = regexp.MustCompile(`not for a mirror|the .* of entity \d+ is not as|an instance of .* is missing|which is not in sight|` +
		`is not a list of|is not as the hello declares|the hello has no component`)
	// JavaScript has no rules for the name of a template.
	onlyScriptTakes = regexp.MustCompile(`another schema: .*template`)
)

// fuzzScript gives both clients the same damaged sessions. testdata/replay.js checks what JavaScript promises by itself,
// and a client that hangs runs into the browser's patience.
func fuzzScript(t *testing.T, chromium context.Context) {
	session := recordSession(t)
	tab := browser.Open(t, chromium, strings.TrimSuffix(newFixture(t, mirror.Options{}).newLine().url, "mirror/"))
	browser.Evaluate[bool](tab, replayScript)
	tally := map[string]int{}
	try := func(trials ...trial) []outcome {
		arguments, err := json.Marshal([]any{session, trials})
		must(t, err)
		outcomes := browser.Evaluate[[]outcome](tab, fmt.Sprintf("replayAll(...%s)", arguments))
		var returning mirror.Reader
		defer returning.Close()
		for i, trial := range trials {
			verdict, err := compare(t, &returning, session, trial, outcomes[i])
			if err != nil {
				t.Fatalf("with %.2000q as message %d: %v", trial.Damaged.Data, trial.At, err)
			}
			tally[verdict]++
		}
		return outcomes
	}

	if whole := try(trial{1, session[1]}, trial{1, widePatch()})[0]; whole.Taken != len(session)-1 {
		t.Fatalf("of the session as it was sent, it took %d messages: %s", whole.Taken, whole.Refusal)
	}
	d := damager{rand.New(rand.NewPCG(*seed, 0)), session}
	const batch = 500
	for left := *mutations; left > 0; left -= batch {
		trials := make([]trial, min(left, batch))
		for i := range trials {
			at := d.IntN(len(session))
			if session[at].Text { // Patches get most.
				at = d.IntN(len(session))
			}
			trials[i] = trial{at, d.damage(session[at])}
		}
		try(trials...)
	}
	t.Log(tally)
	if min(tally[bothTook], tally[bothRefused]) < *mutations/20 {
		t.Errorf("the trials show little: %v", tally)
	}
}

const (
	bothTook    = "both took"
	bothRefused = "both refused"
)

// compare plays a trial to the Go client, and says what the two made of its damaged message.
func compare(t *testing.T, r *mirror.Reader, session []frame, trial trial, script outcome) (verdict string, err error) {
	if script.Fault != "" {
		return "", fmt.Errorf("in JavaScript: %s", script.Fault)
	}
	if trial.At == 0 { // Another hello needs a world of its own.
		r = new(mirror.Reader)
		defer r.Close()
	}
	messages := slices.Clone(session)
	messages[trial.At] = trial.Damaged
	own := replay(t, r, messages, script)
	switch {
	case own.Taken == script.Taken && own.Sight != "" && !reflect.DeepEqual(parse(t, own.Sight), parse(t, script.Sight)):
		return "", fmt.Errorf("in Go the mirror is\n%s\nand in JavaScript\n%s", own.Sight, canonical(t, script.Sight))
	case own.Taken == script.Taken && own.Taken > trial.At:
		return bothTook, nil
	case own.Taken == script.Taken:
		return bothRefused, nil
	case trial.Damaged.Text: // Go checks the type of every field and the whole schema, and ignores the case of keys.
		return "differed on a text message", nil
	case own.Taken > script.Taken && onlyGoTakes.MatchString(script.Refusal):
		return "only Go took a patch", nil
	case own.Taken < script.Taken && onlyScriptTakes.MatchString(own.Refusal):
		return "only JavaScript took a patch", nil
	}
	return "", fmt.Errorf("Go's client took %d messages (%s), and JavaScript's %d (%s)", own.Taken, own.Refusal, script.Taken, script.Refusal)
}

// replay goes no further than the message that ended the JavaScript client's connection.
func replay(t *testing.T, r *mirror.Reader, messages []frame, script outcome) (own outcome) {
	r.Restart()
	for _, m := range messages[:min(script.Taken+1, len(messages))] {
		if err := r.Read(kindOf(m.Text), m.Data); err != nil {
			own.Refusal = err.Error()
			break
		}
		own.Taken++
	}
	if own.Taken == script.Taken && script.Sight != "" && r.World() != nil {
		must(t, r.World().View(func(tx *store.Tx) error { own.Sight = sightOf(t, tx); return nil }))
	}
	return own
}

type object = map[string]any

func parse(t *testing.T, text string) (value object) {
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// sightOf reads a mirror with SQL, and gives it the shape that docs/mirror.md promises a page.
func sightOf(t *testing.T, tx *store.Tx) string {
	entities, templates := map[any]object{}, object{}
	byHandle := object{}
	for _, row := range rowsOf(t, tx, "SELECT handle, template FROM entity") {
		key := fmt.Sprint(row["handle"])
		entities[row["handle"]] = object{}
		byHandle[key] = entities[row["handle"]]
		if name, _ := row["template"].(string); name != "" {
			templates[key] = name
		}
	}
	for _, c := range tx.Schema().Components() {
		for _, row := range rowsOf(t, tx, fmt.Sprintf(`SELECT * FROM "%s" ORDER BY 1%s`, c.Name, map[bool]string{true: ", 2"}[c.Multiple])) {
			entity := entities[row["handle"]]
			var value any = fieldsOf(t, c, row)
			if c.Multiple {
				earlier, _ := entity[c.Name].([]any)
				value = append(earlier, value)
			}
			entity[c.Name] = value
		}
	}
	text, err := json.Marshal(object{"tick": tx.Counters().Tick, "entities": byHandle, "templates": templates})
	must(t, err)
	return string(text)
}

func rowsOf(t *testing.T, tx *store.Tx, query string) (all []object) {
	rows, err := tx.Query(query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		row := object{}
		must(t, rows.MapScan(row))
		all = append(all, row)
	}
	must(t, rows.Err())
	return all
}

func fieldsOf(t *testing.T, c schema.Component, row object) object {
	fields := object{}
	for _, f := range c.Fields {
		columns := c.Columns(f)
		if len(columns) == 1 {
			fields[f.Name] = valueOf(t, f, row[f.Name])
			continue
		}
		vector := fields
		if columns[0] != "x" {
			vector = object{}
			fields[f.Name] = vector
		}
		for _, column := range columns {
			vector[column[len(column)-1:]] = valueOf(t, f, row[column])
		}
	}
	return fields
}

// valueOf converts a value of SQL, or an item of a list there, to what replay.js writes of it.
func valueOf(t *testing.T, f schema.Field, value any) any {
	switch v := value.(type) {
	case int64:
		if f.Type == schema.TypeBool {
			return v == 1
		}
		if f.Type == schema.TypeInt && (v >= 1<<53 || v <= -1<<53) {
			return fmt.Sprint(v, "n")
		}
	case float64:
		if f.Type == schema.TypeFloat32 {
			return float64(float32(v))
		}
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return valueOf(t, f, n)
		}
		x, err := v.Float64()
		must(t, err)
		return valueOf(t, f, x)
	case []any:
		vector := object{}
		for i, axis := range v {
			vector["xyz"[i:i+1]] = axis
		}
		return vector
	case []byte:
		return fmt.Sprintf("x%x", v)
	case string:
		if f.Type == schema.TypeList {
			return itemsOf(t, f, v)
		}
	}
	return value
}

func itemsOf(t *testing.T, f schema.Field, list string) (items []any) {
	decoder := json.NewDecoder(strings.NewReader(list))
	decoder.UseNumber()
	must(t, decoder.Decode(&items))
	for i, item := range items {
		items[i] = valueOf(t, f.Item(), item)
	}
	return items
}
