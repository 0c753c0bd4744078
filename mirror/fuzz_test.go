package mirror_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// The fuzzers use no socket and no goroutine, so an input is quick and covers the same code each time. Limit the
// shrinking, which may otherwise spend a minute on each input that covers more:
//
//	go test -run '^$' -fuzz FuzzClient -fuzzminimizetime 20x

func kindOf(text bool) websocket.MessageType {
	if text {
		return websocket.MessageText
	}
	return websocket.MessageBinary
}

// FuzzClient puts any message in the place of one of a recorded session: the hello, or a patch without its checksum. The
// client must follow the server or refuse it, and stay readable.
func FuzzClient(f *testing.F) {
	session := recordSession(f)
	hello := session[0].Data
	var patches [][]byte
	for _, m := range session {
		if !m.Text {
			patches = append(patches, m.Data)
		}
	}
	for i, patch := range patches {
		for place := range patches {
			f.Add(uint8(1+(i+place)%len(patches)), patch[:len(patch)-4], false)
		}
	}
	f.Add(uint8(0), hello, true)
	f.Add(uint8(1), hello, true)
	f.Add(uint8(0), patches[0][:len(patches[0])-4], false)
	f.Add(uint8(0), []byte(`{"type": "hello", "timeout_ms": 1000, "schema": null}`), true)
	f.Add(uint8(2), []byte(`{"type": "answer", "id": 1, "error": {"code": "failed"}}`), true)
	f.Add(uint8(3), []byte(`{"type": "bye"}`), true)

	// Only another hello needs a world of its own, and to open one takes longer than all the rest.
	var returning mirror.Reader
	must(f, returning.Read(websocket.MessageText, hello))
	defer returning.Close()

	f.Fuzz(func(t *testing.T, place uint8, message []byte, text bool) {
		if !text {
			message = sealed(message)
		}
		at, r := int(place)%(1+len(patches)), &returning
		if at == 0 {
			r = new(mirror.Reader)
			defer r.Close()
		} else {
			r.Restart()
			must(t, r.Greet())
			for _, patch := range patches[:at-1] {
				must(t, r.Read(websocket.MessageBinary, patch))
			}
		}
		err := r.Read(kindOf(text), message)
		for i := at; i < len(patches) && err == nil; i++ {
			err = r.Read(websocket.MessageBinary, patches[i])
		}
		if _, told := errors.AsType[*mirror.Error](err); err != nil && !told {
			t.Errorf("it ended with %v", err)
		}
		if w := r.World(); w != nil {
			must(t, w.View(func(tx *store.Tx) error { tx.Digest(); return nil }))
		}
	})
}

// FuzzServer plays a client that sends anything. The server must take it or send it away, and change nothing.
func FuzzServer(f *testing.F) {
	for _, message := range []string{
		`{"type": "ack", "count": 2}`, `{"type": "call", "id": -1, "name": "count", "argument": {"a": [1e999]}}`,
		`{"type": "call", "id": 2, "name": "count", "argument": {"Items": [1, 2]}}`,
		`{"type": "call", "name": "unlisted_sql", "argument": "DELETE FROM entity"}`, `[]`, `null`, "\xff",
	} {
		f.Add([]byte(message), true)
	}
	f.Add([]byte(`{"type": "ack", "count": 1}`), false)

	game := newFixture(f, mirror.Options{})
	must(f, game.Add(countCommand.Subsystem()))
	viewer := mirror.Viewer{Entity: 1, Commands: []string{"count"}}
	digest := func(t testing.TB) (digest string) {
		must(t, game.World().View(func(tx *store.Tx) error { digest = tx.Digest(); return nil }))
		return digest
	}
	untouched := digest(f)

	f.Fuzz(func(t *testing.T, data []byte, text bool) {
		answer, err := game.server.Receive(viewer, kindOf(text), data)
		if err != nil {
			wantCode(t, err, mirror.Invalid, "client")
		}
		if answer == nil {
			return
		}
		var m message
		must(t, json.Unmarshal(answer, &m))
		if m.Error != nil {
			wantCode(t, m.Error, mirror.Invalid, "command")
		}
		if digest(t) != untouched {
			t.Error("the world has changed")
		}
	})
}

var countCommand = subsystems.NewCommand("count", func(_ *subsystems.Tick, _ store.Handle, list struct{ Items []int }) (int, error) {
	return len(list.Items), nil
})
