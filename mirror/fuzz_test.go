package mirror_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// recordSession returns what a server sends of a short game that has every type of field and every kind of change.
func recordSession(t testing.TB) (hello []byte, patches [][]byte) {
	f := newFixture(t, mirror.Options{})
	r := dialRaw(t, f.newLine().url+"?as=1")
	_, hello, err := r.Read(t.Context())
	must(t, err)
	patches = append(patches, r.next().patch)
	for _, change := range []string{
		`INSERT INTO entity(template, x, y) VALUES ('goblin', 1, 2); INSERT INTO scar(handle, depth) VALUES (1, -3), (1, 400);
		UPDATE unit SET mood = 'angry', big = 1 << 60, pace = 0.5, awake = 1, home_x = 3, badge = x'00ff', friend = 2, path = '[[1, 2]]' WHERE handle <> 2`,
		`DELETE FROM entity WHERE handle = 2; DELETE FROM scar WHERE instance = 0; INSERT INTO constructor VALUES (3); DELETE FROM unit WHERE handle = 3`,
	} {
		f.exec(change)
		patches = append(patches, r.next().patch)
	}
	must(t, r.CloseNow())
	return hello, patches
}

// FuzzClient plays a server that sends anything. The client must follow it or refuse it, and stay readable.
func FuzzClient(f *testing.F) {
	hello, patches := recordSession(f)
	body := func(i int) []byte { return patches[i][:len(patches[i])-4] }
	f.Add(hello, body(0), body(1), body(2))
	f.Add(hello, body(0), body(2), body(1))
	f.Add([]byte(`{"type": "hello", "timeout_ms": 1000, "schema": null}`), body(0), body(0), []byte{})
	f.Add([]byte(`{"type": "bye"}`), body(1), []byte{}, []byte{})

	var script atomic.Pointer[[][]byte]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		messages := *script.Load()
		_ = conn.Write(r.Context(), websocket.MessageText, messages[0])
		for _, patch := range messages[1:] {
			sum := crc32.Checksum(patch, crc32.MakeTable(crc32.Castagnoli))
			_ = conn.Write(r.Context(), websocket.MessageBinary, binary.LittleEndian.AppendUint32(patch[:len(patch):len(patch)], sum))
		}
		_ = conn.Write(r.Context(), websocket.MessageText, []byte(`{"type": "bye", "error": {"code": "refused"}}`))
		for err == nil {
			_, _, err = conn.Read(context.Background())
		}
	}))
	defer server.Close()

	f.Fuzz(func(t *testing.T, hello, first, second, third []byte) {
		script.Store(&[][]byte{hello, first, second, third})
		c, err := mirror.Dial(t.Context(), server.URL, mirror.DialOptions{})
		if err == nil {
			<-c.Done()
			err = c.Err()
			must(t, c.World().View(func(tx *store.Tx) error { tx.Digest(); return nil }))
			must(t, c.Close())
		}
		if _, told := errors.AsType[*mirror.Error](err); !told {
			t.Errorf("it ended with %v", err)
		}
	})
}

// FuzzServer plays a client that sends anything. The server must answer it or send it away, and change nothing.
func FuzzServer(f *testing.F) {
	for _, message := range []string{
		`{"type": "ack", "count": 2}`, `{"type": "call", "id": -1, "name": "sql", "argument": {"a": [1e999]}}`,
		`{"type": "call", "name": "unlisted_sql", "argument": "DELETE FROM entity"}`, `[]`, `null`, "\xff",
	} {
		f.Add([]byte(message), true)
	}
	f.Add([]byte(`{"type": "ack", "count": 1}`), false)

	var game *fixture
	game = newFixture(f, mirror.Options{MaxMessage: 1 << 20, Admit: func(r *http.Request) (mirror.Viewer, error) {
		viewer, err := game.admit(r)
		viewer.Commands = []string{"count"}
		return viewer, err
	}})
	must(f, game.Add(countCommand.Subsystem()))
	f.Add([]byte(`{"type": "call", "id": 2, "name": "count", "argument": {"Items": [1, 2]}}`), true)
	game.run()
	url := game.newLine().url + "?as=1"

	f.Fuzz(func(t *testing.T, message []byte, text bool) {
		r := dialRaw(t, url)
		r.until("patch")
		kind := websocket.MessageBinary
		if text {
			kind = websocket.MessageText
		}
		must(t, r.Write(t.Context(), kind, message))
		r.say(`{"type": "call", "id": 987654321, "name": "count"}`)
		for m := r.next(); m.ID != 987654321; m = r.next() {
			if m.Type == "bye" {
				wantCode(t, m.Error, mirror.Invalid, "client")
				break
			}
		}
		if units := get[int](t, game.World(), "SELECT count(*) FROM unit"); units != 2 {
			t.Errorf("%d units are left", units)
		}
	})
}

var countCommand = subsystems.NewCommand("count", func(_ *subsystems.Tick, _ store.Handle, list struct{ Items []int }) (int, error) {
	return len(list.Items), nil
})
