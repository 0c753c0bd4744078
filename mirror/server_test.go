package mirror_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A raw is a client that does only what its test says.
type raw struct {
	*websocket.Conn
	t        testing.TB
	received int
}

type message struct {
	Type  string
	ID    int
	Error *mirror.Error
	patch []byte
}

func dialRaw(t testing.TB, url string) *raw {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{Subprotocols: []string{"ecsql.mirror.1"}})
	must(t, err)
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &raw{Conn: conn, t: t}
}

// greeted returns a raw client that has read its hello and its first patch.
func (f *fixture) greeted() *raw {
	r := dialRaw(f.t, f.newLine().url+"?as=1")
	r.next()
	r.next()
	return r
}

func (r *raw) next() (m message) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	kind, data, err := r.Read(ctx)
	must(r.t, err)
	r.received++
	if kind == websocket.MessageBinary {
		return message{Type: "patch", patch: data}
	}
	must(r.t, json.Unmarshal(data, &m))
	return m
}

func (r *raw) until(kind string) message {
	r.t.Helper()
	for {
		if m := r.next(); m.Type == kind {
			return m
		}
	}
}

func (r *raw) say(format string, args ...any) {
	r.t.Helper()
	must(r.t, r.Write(r.t.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...)))
}

func TestACommandRunsAsItsClientAndIsAnsweredAfterItsEffect(t *testing.T) {
	f := newFixture(t, mirror.Options{MaxCommandRate: 1000})
	f.run()
	c := f.dial(2)
	for i := range 30 {
		if i == 15 {
			f.Pause()
		}
		var by store.Handle
		must(t, c.Call(t.Context(), "sql", fmt.Sprint("UPDATE unit SET level = ", i), &by))
		if level := get[int](t, c.World(), "SELECT min(level) FROM unit"); level != i || by != 2 || c.Entity() != 2 {
			t.Fatalf("command %d ran as %d, and was answered when the mirror had %d", i, by, level)
		}
	}
	wantCode(t, c.Call(t.Context(), "unlisted_sql", "DELETE FROM unit", nil), mirror.Invalid, `no command "unlisted_sql"`)
	wantCode(t, c.Call(t.Context(), "sql", 5, nil), mirror.Invalid, "argument")
	wantCode(t, c.Call(t.Context(), "sql", strings.Repeat("x", 20_000), nil), mirror.Invalid, "the server takes 16384")
	if err := c.World().Update(func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrReadOnly) {
		t.Errorf("writing to a mirror gives %v", err)
	}

	r := f.greeted()
	r.say(`{"type": "call", "id": 7, "name": "sql", "argument": "SELECT 1", "entity": 2, "by": 2}`)
	_, answer, err := r.Read(t.Context())
	if want := `{"type":"answer","id":7,"result":1}`; string(answer) != want || err != nil {
		t.Errorf("got %s and %v, want %s", answer, err, want)
	}
}

func TestNeitherErrorsNorPatchesShowWhatIsHidden(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	f.run()
	const far, farHandle = 12345.678, 0x123456789a
	must(t, f.World().Update(func(tx *store.Tx) error { tx.SpawnAt(farHandle, "goblin"); return nil }))
	f.exec(`UPDATE position SET x = ?2 WHERE handle = ?1; UPDATE unit SET secret = 'unlisted secret' WHERE handle <> 1`, farHandle, far)
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	wantCode(t, c.Call(t.Context(), "sql", "refuse not enough gold", nil), mirror.Refused, "not enough gold")
	wantCode(t, c.Call(t.Context(), "sql", "panic", nil), mirror.Failed, "log")
	wantCode(t, c.Call(t.Context(), "sql", "UPDATE unit SET mood = secret WHERE handle = 2", nil), mirror.Failed, "log")
	must(t, c.Call(t.Context(), "sql", "UPDATE position SET y = 1", nil))

	// Each is found once it has come into sight, so the search can find it.
	shows := func() (n int) {
		for _, trace := range [][]byte{
			[]byte("unlisted"), binary.LittleEndian.AppendUint64(nil, math.Float64bits(far)), binary.AppendUvarint(nil, farHandle)[1:],
		} {
			if bytes.Contains(l.bytes(), trace) {
				n++
			}
		}
		return n
	}
	before := shows()
	must(t, c.Call(t.Context(), "sql", fmt.Sprint("INSERT INTO held VALUES (", farHandle, ", 1)"), nil))
	if after := shows(); before != 0 || after != 3 {
		t.Errorf("%d traces were sent while it was hidden, and %d once it was owned", before, after)
	}
}

func TestATicksFaultIsNotPassedOnEvenIfItIsARefusal(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	must(t, f.Add(subsystems.Func("spoil", func(*subsystems.Tick) error { return mirror.Refuse("unlisted words") })))
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	answer := make(chan error)
	go func() { answer <- c.Call(t.Context(), "sql", "SELECT 1", nil) }()
	eventually(t, "it waits", func() bool { return f.Stats().Queued == 1 })
	if f.Step() == nil {
		t.Fatal("the tick did not fail")
	}
	wantCode(t, <-answer, mirror.Unavailable, "undone")
	if bytes.Contains(l.bytes(), []byte("unlisted")) {
		t.Errorf("it was sent %q", l.bytes())
	}
}

func TestJoinsAndEntitySetsWorkOnAMirrorWhoseRefsLeadOutOfSight(t *testing.T) {
	type held struct{ Owner store.Handle }
	f := newFixture(t, mirror.Options{})
	f.exec(`UPDATE unit SET friend = 2; INSERT INTO held VALUES (1, 2)`)
	w := f.dial(1).World()
	position := store.MustBind[store.Position](w)
	holder := store.MustBind[held](w)
	set := store.NewEntitySet(w, store.With(position))
	defer set.Close()
	_, err := set.Apply()
	must(t, err)

	f.exec(`UPDATE position SET x = 100 WHERE handle = 2`)
	eventually(t, "it is out of sight", func() bool { return get[int](t, w, "SELECT count(*) FROM entity") == 1 })
	delta, err := set.Apply()
	must(t, err)
	var owners []store.Handle
	must(t, w.View(func(tx *store.Tx) error {
		store.Join2(position, holder).Each(tx, func(_ store.Handle, _ store.Position, h held) { owners = append(owners, h.Owner) })
		return nil
	}))
	if got := fmt.Sprint(delta.Removed, owners, get[int](t, w, "SELECT friend FROM unit")); got != "[{2 true}] [2] 2" {
		t.Errorf("the set's loss, the join's refs and SQL's ref are %s", got)
	}
}

func TestWhatStandsStillCostsNoBytes(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	before := len(l.bytes())
	for range 20 {
		f.exec(`UPDATE unit SET unlisted_cap = unlisted_cap + 1; UPDATE unit SET secret = secret || 'x' WHERE handle = 2`)
		must(t, f.Step())
	}
	f.exec(`UPDATE position SET x = 1 WHERE handle = 2`)
	eventually(t, "the move has come", func() bool { return get[int](t, c.World(), "SELECT max(x) FROM position") == 1 })
	if sent := l.bytes()[before:]; len(sent) > 40 || bytes.Count(sent, []byte("ecsp")) != 1 {
		t.Errorf("one move took %q", sent)
	}
}

func TestASlowClientGetsFewerPatches(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	slow, quick := f.greeted(), f.dial(2)
	for i := 1; i <= 50; i++ {
		f.exec(`UPDATE unit SET level = ?`, i)
		eventually(t, "the quick client has it", func() bool { return get[int](t, quick.World(), "SELECT min(level) FROM unit") == i })
	}
	f.exec(`UPDATE unit SET name = 'last'`)
	for !bytes.Contains(slow.next().patch, []byte("last")) {
		if slow.received == 16 {
			slow.say(`{"type": "ack", "count": 16}`)
		}
	}
	if slow.received > 17 {
		t.Errorf("it got %d messages", slow.received)
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	f := newFixture(t, mirror.Options{Timeout: 4 * time.Second})
	idle := f.dial(2)
	epoch := idle.World().Epoch()
	f.greeted()
	// These patches are more than the sockets hold, so the server is stuck in a write.
	f.exec(`INSERT INTO letter(handle, text) VALUES (1, printf('%.*c', 16000000, 'x'))`)
	eventually(t, "it is dropped", func() bool { return f.left.Load() > 0 && f.server.Clients() == 1 })
	if idle.World().Epoch() != epoch || !idle.Connected() {
		t.Error("a client that only had nothing to read was dropped too")
	}
}

func TestAClientThatIsNotAdmittedInTimeLosesItsSeat(t *testing.T) {
	f := newFixture(t, mirror.Options{Timeout: 20 * time.Millisecond, Admit: func(r *http.Request) (mirror.Viewer, error) {
		<-r.Context().Done()
		return mirror.Viewer{}, r.Context().Err()
	}})
	r := dialRaw(t, f.newLine().url)
	wantCode(t, r.until("bye").Error, mirror.Unavailable, "stopped answering")
	must(t, r.CloseNow())
	eventually(t, "it has gone", func() bool { return f.server.Clients() == 0 })
}

func TestAClientConnectsAgainWhenItsServerIsSilent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, mirror.Options{Timeout: 2 * time.Second})
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	l.stall.Lock()
	eventually(t, "it gives up", func() bool { return !c.Connected() })
	wantCode(t, c.Call(t.Context(), "sql", "SELECT 1", nil), mirror.Unavailable, "not sent")
	l.stall.Unlock()
	eventually(t, "it is back", c.Connected)
}

func TestACommandWhoseAnswerIsLostIsUnknownAndRunsOnce(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	f.run()
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	l.stall.Lock()
	answer := make(chan error)
	go func() { answer <- c.Call(t.Context(), "sql", "UPDATE unit SET level = level + 1", nil) }()
	eventually(t, "it has run", func() bool { return f.Stats().DoneCommands == 1 })
	l.cut()
	l.stall.Unlock()
	wantCode(t, <-answer, mirror.Unknown, "may have taken effect")
	eventually(t, "it is back", c.Connected)
	must(t, c.Call(t.Context(), "sql", "SELECT 1", nil))
	if level := get[int](t, c.World(), "SELECT max(level) FROM unit"); level != 1 {
		t.Errorf("it ran %d times", level)
	}
}

func TestACommandThatWaitsThroughARewindDoesNotRun(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	l := f.newLine()
	c := l.dial(t, 1, mirror.DialOptions{})
	past := f.World().Snapshot()
	defer past.Close()
	answer := make(chan error)
	go func() { answer <- c.Call(t.Context(), "sql", "UPDATE unit SET level = 1", nil) }()
	eventually(t, "it waits", func() bool { return f.Stats().Queued == 1 })
	must(t, errors.Join(f.World().Rewind(past), f.Step()))
	if err := <-answer; err == nil || get[int](t, f.World(), "SELECT max(level) FROM unit") != 0 {
		t.Errorf("it ran, with the error %v", err)
	}
	eventually(t, "it is admitted again", func() bool { return f.left.Load() == 1 && c.Connected() })
}

func TestLimitsRefuseOneClientAlone(t *testing.T) {
	f := newFixture(t, mirror.Options{MaxClients: 2, MaxMessage: 200, MaxCommandRate: 2})
	f.run()
	bystander := f.dial(2)
	alone := func(r *raw) {
		t.Helper()
		must(t, r.CloseNow())
		eventually(t, "it has gone", func() bool { return f.server.Clients() == 1 })
	}

	r := f.greeted()
	_, err := mirror.Dial(t.Context(), f.newLine().url+"?as=1", mirror.DialOptions{})
	wantCode(t, err, mirror.Limited, "full")
	flooder := r
	go func() {
		for flooder.Write(t.Context(), websocket.MessageText, []byte(`{"type": "call", "id": 1, "name": "sql", "argument": "SELECT 1"}`)) == nil {
		}
	}()
	m := r.until("answer")
	for m.Error == nil {
		m = r.until("answer")
	}
	wantCode(t, m.Error, mirror.Limited, "2 commands a second")
	wantCode(t, r.until("bye").Error, mirror.Limited, "2 commands a second")
	alone(r)

	r = f.greeted()
	r.say("%201s", "")
	if _, _, err := r.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
		t.Errorf("a long message gives %v", err)
	}
	_ = r.CloseNow()
	eventually(t, "it has gone", func() bool { return f.server.Clients() == 1 })

	for _, bad := range []string{`hello`, `{"type": "join"}`, `{"type": "ack", "count": 99}`, `{"type": "ack"}`, `{"type": "call", "id": "x"}`} {
		r = f.greeted()
		r.say("%s", bad)
		wantCode(t, r.until("bye").Error, mirror.Invalid, "client")
		alone(r)
	}
	must(t, bystander.Call(t.Context(), "sql", "SELECT 1", nil))
}

func TestHandshakes(t *testing.T) {
	f := newFixture(t, mirror.Options{Origins: []string{"*.example.com"}})
	url := f.newLine().url
	for origin, admitted := range map[string]bool{
		strings.TrimSuffix(url, "/mirror/"): true, "https://play.example.com": true,
		"https://example.org": false, "null": false, "http://127.0.0.1:1": false,
	} {
		c, err := mirror.Dial(t.Context(), url+"?as=1", mirror.DialOptions{Header: http.Header{"Origin": {origin}}})
		if admitted {
			must(t, err)
			must(t, c.Close())
		} else if err == nil || !strings.Contains(err.Error(), "403") {
			t.Errorf("the origin %s gives %v", origin, err)
		}
	}
	eventually(t, "those two alone have left", func() bool { return f.left.Load() == 2 })

	_, err := mirror.Dial(t.Context(), url, mirror.DialOptions{})
	wantCode(t, err, mirror.Refused, "who are you?")
	conn, _, err := websocket.Dial(t.Context(), url+"?as=1", &websocket.DialOptions{Subprotocols: []string{"ecsql.mirror.2"}})
	must(t, err)
	defer func() { _ = conn.CloseNow() }()
	wantCode(t, (&raw{Conn: conn, t: t}).next().Error, mirror.Invalid, "ecsql.mirror.1")

	empty, err := schema.New()
	must(t, err)
	_, err = mirror.Dial(t.Context(), url+"?as=1", mirror.DialOptions{Schema: empty})
	wantCode(t, err, mirror.Invalid, "unit")
}

func TestSeesCanSendAClientAwayForGood(t *testing.T) {
	f := newFixture(t, mirror.Options{Admit: func(*http.Request) (mirror.Viewer, error) {
		return mirror.Viewer{Sees: func(tx *store.Tx) store.Condition {
			if tx.Counters().Tick > 0 {
				tx.Fail(mirror.Refuse("time is up"))
			}
			return store.Condition{}
		}}, nil
	}})
	c := f.dial(0)
	if n := get[int](t, c.World(), "SELECT count(*) FROM unit"); n != 2 {
		t.Errorf("a spectator of everything sees %d units", n)
	}
	must(t, f.Step())
	<-c.Done()
	wantCode(t, c.Err(), mirror.Refused, "time is up")
}

func TestAClientComesAgainIfAdmitMeetsAFailover(t *testing.T) {
	for _, trouble := range []error{subsystems.ErrUnconfirmed, store.ErrReadOnly, subsystems.ErrStopped} {
		f := newFixture(t, mirror.Options{Admit: func(*http.Request) (mirror.Viewer, error) { return mirror.Viewer{}, trouble }})
		_, err := mirror.Dial(t.Context(), f.newLine().url, mirror.DialOptions{})
		wantCode(t, err, mirror.Unavailable, "not running")
	}
}

func TestAFewFailuresAreWarningsInTheLog(t *testing.T) {
	f := newFixture(t, mirror.Options{MaxCommandRate: 1000})
	f.run()
	c := f.dial(1)
	const calls = 100
	for range calls {
		wantCode(t, c.Call(t.Context(), "sql", "SELECT nonsense", nil), mirror.Failed, "log")
	}
	if n := strings.Count(f.log.String(), "no such column: nonsense"); n < 20 || n == calls {
		t.Errorf("%d of %d are in the log:\n%s", n, calls, f.log)
	}
}

func TestCloseWaitsForEveryLeave(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	f.dial(1)
	r := f.greeted()
	r.say(`{"type": "call", "id": 1, "name": "sql", "argument": "SELECT 1"}`)
	eventually(t, "it waits", func() bool { return f.Stats().Queued == 1 })
	must(t, f.server.Close())
	if f.left.Load() != 2 || f.Stats().Queued != 0 {
		t.Errorf("%d have left, and %d commands wait", f.left.Load(), f.Stats().Queued)
	}
	wantCode(t, r.until("bye").Error, mirror.Unavailable, "closing")
}

func TestBadOptions(t *testing.T) {
	f := newFixture(t, mirror.Options{})
	for want, o := range map[string]mirror.Options{
		"Admit":                {},
		"MaxClients":           {Admit: f.admit, MaxClients: -1},
		"MaxMessage":           {Admit: f.admit, MaxMessage: 5},
		"Timeout":              {Admit: f.admit, Timeout: 30},
		`the origin "["`:       {Admit: f.admit, Origins: []string{"["}},
		`did you mean "name"?`: {Admit: f.admit, Public: []string{"unit.nmae"}},
	} {
		if _, err := mirror.NewServer(f.Loop, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
