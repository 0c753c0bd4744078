package mirror_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A frame is one message, as it travels.
type frame struct {
	Text bool
	Data []byte
}

// declareEveryType has a field of each type, a list of each that can be listed, and names that are awkward in JavaScript.
func declareEveryType(t testing.TB) *schema.Schema {
	var fields []schema.Field
	for _, name := range cell.Names() {
		if name == "list" {
			continue
		}
		f := schema.Field{Name: "a_" + name, Type: schema.Type(name)}
		if name == "enum" {
			f.Values = []string{"calm", "angry"}
		}
		fields = append(fields, f)
		if cell.For(name, nil).Listable() {
			fields = append(fields, schema.Field{Name: name + "s", Type: schema.TypeList, Of: f.Type, Values: f.Values})
		}
	}
	s, err := schema.New(
		schema.Component{Name: "unit", Fields: fields},
		schema.Component{Name: "scar", Multiple: true, Fields: []schema.Field{{Name: "length", Type: "int"}}},
		schema.Component{Name: "__proto__", Fields: []schema.Field{{Name: "proto", Type: "vec2"}, {Name: "constructor", Type: "int"}}},
		schema.Component{Name: "constructor", Fields: []schema.Field{{Name: "__proto__", Type: "vec2"}}},
		// UTF-8 and UTF-16 sort these two differently.
		schema.Component{Name: "\uff41"}, schema.Component{Name: "\U00020000"},
	)
	must(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "goblin", Parts: []schema.Part{{Component: "unit"}}}, schema.Template{Name: "ghost"})
	must(t, err)
	return s
}

// recordSession returns what a server sends of a short game that has every type of field, every kind of change and
// every type of message. The client calls 1 and 2.
func recordSession(t testing.TB) (session []frame) {
	s := declareEveryType(t)
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	f := &fixture{Loop: subsystems.NewLoop(w, subsystems.Options{}), t: t}
	must(t, f.Add(countCommand.Subsystem()))
	o := mirror.Options{Public: []string{"entity.template"}, Admit: func(*http.Request) (mirror.Viewer, error) {
		return mirror.Viewer{Entity: 1, Commands: []string{"count"}, Sees: func(*store.Tx) store.Condition { return store.Condition{} }}, nil
	}}
	for _, c := range s.Components() {
		o.Public = append(o.Public, c.Name)
	}
	f.server, err = mirror.NewServer(f.Loop, o)
	must(t, err)
	t.Cleanup(func() { must(t, f.server.Close()) })

	f.exec(`INSERT INTO entity(template, x, y) VALUES ('goblin', 0, 0), ('goblin', 3, 4); UPDATE unit SET a_string = 'ann' WHERE handle = 1`)
	r := dialRaw(t, f.newLine().url)
	record := func() {
		kind, data, err := r.Read(t.Context())
		must(t, err)
		session = append(session, frame{kind == websocket.MessageText, data})
	}
	record()
	record()
	for _, change := range []string{
		`UPDATE unit SET a_bool = 1, a_int = -1 << 63, a_int32 = 2147483647, a_float = 1e300, a_float32 = 0.1, a_string = 'é𠀀', a_bytes = x'00ff',
			a_enum = 'angry', a_vec2_x = 3, a_vec3_z = -4, a_ref = 2, a_template = 'ghost' WHERE handle = 1`,
		`UPDATE unit SET bools = '[true, false]', ints = '[9007199254740993, -1]', int32s = '[7]', floats = '[0.5, 1e300]', float32s = '[0.1]',
			strings = '["a\n", ""]', enums = '["angry"]', vec2s = '[[1, 2]]', vec3s = '[[1, 2, 3]]', templates = '["ghost", ""]' WHERE handle = 2`,
		`INSERT INTO entity(template) VALUES ('ghost'), (''); INSERT INTO scar(handle, length) VALUES (1, -3), (1, 400), (1, 0), (3, 1);
			INSERT INTO __proto__ VALUES (3, 1, 2, 3); INSERT INTO constructor VALUES (3, 4, 5); INSERT INTO ａ VALUES (4); INSERT INTO 𠀀 VALUES (4)`,
		`UPDATE unit SET a_ref = NULL; DELETE FROM entity WHERE handle = 2; DELETE FROM scar WHERE instance = 0; DELETE FROM ａ;
			UPDATE constructor SET __proto___y = 6; UPDATE position SET x = 1`,
	} {
		f.exec(change)
		record()
	}
	must(t, w.Update(func(tx *store.Tx) error {
		tx.SpawnAt(schema.MaxHandle, "ghost")
		_, err := tx.Exec(`UPDATE unit SET a_ref = ?`, schema.MaxHandle)
		return err
	}))
	record()

	r.say(`{"type": "call", "id": 1, "name": "count", "argument": {"Items": [1, 2]}}`)
	eventually(t, "it waits", func() bool { return f.Stats().Queued == 1 })
	must(t, f.Step())
	record()
	r.say(`{"type": "call", "id": 2, "name": "cheat"}`)
	record()
	session = append(session, frame{true, []byte(`{"type":"ping"}`)}) // The server's takes a quarter of its timeout to come.
	r.say(`goodbye`)
	record()
	must(t, r.CloseNow())
	return session
}

// sealed adds the checksum to the body of a patch.
func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

var (
	oddNumbers = []uint64{
		0, 1, 2, 3, 4, 5, 127, 128, 1 << 16, 1<<31 - 2, 1<<31 - 1, 1<<32 - 1, 1 << 32, 1 << 49, 1<<53 - 1, 1 << 53, 1<<53 + 1,
		1 << 54, 1<<54 + 2, 1 << 55, 1<<62 - 1, 1 << 62, 1 << 63, math.MaxUint64,
	}
	oddFloats = []float64{math.NaN(), math.Inf(1), math.Copysign(0, -1), math.MaxFloat64, math.SmallestNonzeroFloat64}
	oddNames  = []string{
		"", "__proto__", "constructor", "prototype", "toString", "length", "then", "unit", "scar", "position", "a_int", "int", "vec3",
		"enum", "list", "list of list", "list of ref", "list of int of int", "angry", "ghost", "hello", "bye", "answer", "limited", "\ufeff",
	}
	oddValues = []string{
		"null", "true", "-0", "0", "1", "1.5", "1e2", "1e39", "1e999", "2147483648", "9007199254740993", "9223372036854775808", `""`, `"calm"`,
		`"\ud800"`, "[]", "[1,2]", "[1,2,3]", "{}", `{"x":1,"y":2}`, `{"__proto__":{"polluted":1}}`, `{"toString":1}`, `{"length":4294967295}`,
	}
	jsonToken = regexp.MustCompile(`"[^"]*"|[\w.+-]+|\[[^\[\]]*\]|\{[^{}]*\}`)
)

// A damager makes random faults in the messages of a session.
type damager struct {
	*rand.Rand
	session []frame
}

func oneOf[T any](d damager, items []T) T { return items[d.IntN(len(items))] }

// damage returns a message with some faults, and nearly always with the right checksum.
func (d damager) damage(m frame) frame {
	switch d.IntN(100) {
	case 0:
		return frame{!m.Text, m.Data}
	case 1:
		return frame{m.Text, d.damageBytes(m.Data)}
	case 2, 3, 4:
		return oneOf(d, d.session)
	}
	body, knowingly := m.Data, d.replaceToken
	if !m.Text {
		body, knowingly = body[:len(body)-4], d.replaceText
	}
	for range oneOf(d, []int{1, 1, 1, 2, 3}) {
		body = oneOf(d, []func([]byte) []byte{d.damageBytes, d.damageBytes, knowingly})(body)
	}
	if m.Text {
		return frame{true, bytes.ToValidUTF8(body, []byte("?"))} // A browser hands on no other text.
	}
	return frame{false, sealed(body)}
}

func (d damager) damageBytes(data []byte) []byte {
	if len(data) == 0 {
		return data
	}
	at := d.IntN(len(data))
	replace := func(n int, with ...byte) []byte { return slices.Concat(data[:at], with, data[min(at+n, len(data)):]) }
	switch d.IntN(12) {
	case 0, 1, 2:
		return replace(1, data[at]^1<<d.IntN(8))
	case 3:
		return replace(1, data[at]+oneOf(d, []byte{1, 255}))
	case 4:
		return data[:at]
	case 5:
		return replace(1 + d.IntN(8))
	case 6:
		other := oneOf(d, d.session).Data
		other = other[d.IntN(len(other)):]
		return replace(d.IntN(40), other[:min(len(other), d.IntN(40))]...)
	case 7:
		return replace(1, append(bytes.Repeat([]byte{oneOf(d, []byte{128, 255})}, d.IntN(12)), byte(d.IntN(3)))...)
	case 8:
		return replace(8, binary.LittleEndian.AppendUint64(nil, math.Float64bits(oneOf(d, oddFloats)))...)
	}
	_, length := binary.Uvarint(data[at:])
	return replace(max(length, 1), binary.AppendUvarint(nil, oneOf(d, oddNumbers))...)
}

// replaceText changes one of what look like the texts of a patch, and its length with it.
func (d damager) replaceText(body []byte) []byte {
	var starts []int
	for at, n := range body {
		end := at + 1 + int(n)
		if n > 1 && n < 128 && end <= len(body) && !slices.ContainsFunc(body[at+1:end], func(b byte) bool { return b < ' ' }) {
			starts = append(starts, at)
		}
	}
	if len(starts) == 0 {
		return d.damageBytes(body)
	}
	at := oneOf(d, starts)
	end := at + 1 + int(body[at])
	text := oneOf(d, oddNames)
	if body[at+1] == '[' {
		text = oneOf(d, []string{"", "[", "[", "[", "[[1,"}) + d.value()
		text += strings.Repeat("]", strings.Count(text, "[")-strings.Count(text, "]"))
	}
	return slices.Concat(body[:at], appendText(nil, text), body[end:])
}

func (d damager) replaceToken(text []byte) []byte {
	from := d.IntN(len(text) + 1)
	span := jsonToken.FindIndex(text[from:])
	if span == nil {
		return []byte(d.value())
	}
	return slices.Concat(text[:from+span[0]], []byte(d.value()), text[from+span[1]:])
}

func (d damager) value() string {
	switch roll := d.IntN(100); {
	case roll < 2:
		depth := oneOf(d, []int{100, 20_000})
		return strings.Repeat("[", depth) + strings.Repeat("]", depth)
	case roll < 25:
		return `"` + oneOf(d, oddNames) + `"`
	}
	return oneOf(d, oddValues)
}

// widePatch is a first patch of some 30 KB whose rows would have four million values.
func widePatch() frame {
	const n = 2000
	body := binary.AppendUvarint([]byte("ecsp\x01\x05\x00\x00\x01\x01"), n)
	body = append(body, bytes.Repeat([]byte{1, 1, 0}, n)...) // the entities
	body = appendText(append(body, 1, 0), "unit")
	body = binary.AppendUvarint(append(body, 2), n)
	for i := range n {
		body = append(appendText(body, fmt.Sprint("c", i)), "\x00\x03int\x00"...)
	}
	body = binary.AppendUvarint(body, n)
	body = append(body, bytes.Repeat([]byte{4 + 1}, n)...) // a row is added for each
	return frame{false, sealed(append(body, make([]byte, n)...))}
}
