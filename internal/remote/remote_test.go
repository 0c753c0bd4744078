package remote

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/inflight"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

type Purse struct {
	Coins int64 `ecs:"min=0"`
}

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bank returns a server for a world in which entities 1 and 2 have 10 coins each.
func bank(t *testing.T) Server {
	t.Helper()
	t.Parallel()
	s, err := schema.New(schema.Of[Purse]())
	check(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		for range 2 {
			tx.Entity(tx.Spawn()).Set("purse", schema.Values{"coins": 10})
		}
		return nil
	}})
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return Server{World: w, Title: "bank", MayWrite: func() error { return nil }, Timeout: time.Minute, Writes: &inflight.Requests{}}
}

func connect(t *testing.T, handler http.Handler) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := NewClient(server.URL + "/secret/#7")
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func steps(statements ...string) (list []console.Step) {
	for _, text := range statements {
		list = append(list, console.Step{Action: console.SQL, Text: text})
	}
	return list
}

// A transcript keeps all that it hears.
type transcript struct {
	rows     [][]any
	outcomes []console.Outcome
	started  func() error
}

func (r *transcript) Start([]string) error {
	if r.started != nil {
		return r.started()
	}
	return nil
}

func (r *transcript) Row(values []any) error {
	r.rows = append(r.rows, values)
	return nil
}

func (r *transcript) Done(o console.Outcome) error {
	r.outcomes = append(r.outcomes, o)
	return nil
}

func expectCoins(t *testing.T, s Server, want ...int64) {
	t.Helper()
	var got []int64
	check(t, s.World.View(func(tx *store.Tx) error { return tx.Select(&got, "SELECT coins FROM purse ORDER BY handle") }))
	if !cmp.Equal(got, want) {
		t.Fatalf("the purses hold %v, want %v", got, want)
	}
}

func TestValuesKeepTheirTypesAndBytes(t *testing.T) {
	client := connect(t, bank(t))
	var heard transcript
	check(t, client.Run(t.Context(), steps("SELECT NULL, 0, 0.0, '', x'', 9223372036854775807, 2.0, 9e999, 'a\xffb', x'00ff', NULL"), false, &heard))
	want := [][]any{{nil, int64(0), 0.0, "", []byte{}, int64(math.MaxInt64), 2.0, math.Inf(1), "a\xffb", []byte{0, 0xff}, nil}}
	if diff := cmp.Diff(want, heard.rows, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestStepsAreOneTransaction(t *testing.T) {
	s := bank(t)
	client := connect(t, s)
	var heard transcript
	transfer := steps("UPDATE purse SET coins = coins - 15", "SELECT min(coins) FROM purse", "UPDATE purse SET coins = 7 + handle",
		`insert into "Entity"(x) VALUES (1)`, "INSERT INTO purse VALUES (3, 1)")
	check(t, client.Run(t.Context(), transfer, true, &heard))
	expectCoins(t, s, 10, 10)
	want := []console.Outcome{{Changed: 2}, {}, {Changed: 2}, {Changed: 1, Spawned: 3}, {Changed: 1}}
	if !cmp.Equal(heard.outcomes, want) || !cmp.Equal(heard.rows, [][]any{{int64(-5)}}) {
		t.Errorf("heard %v and %v", heard.outcomes, heard.rows)
	}

	err := client.Run(t.Context(), transfer[:2], false, &transcript{})
	if e, ok := errors.AsType[*Error](err); !ok || e.Step != -1 || !strings.Contains(e.Error(), "below its min") {
		t.Errorf("a broken rule gave %v", err)
	}
	err = client.Run(t.Context(), steps("DELETE FROM purse", "SELECT 1,\n  gold FROM purse"), false, &transcript{})
	e, _ := errors.AsType[*Error](err)
	if place, ok := errors.AsType[*store.SQLError](err); !ok || e.Step != 1 || place.Line != 2 || place.Column != 3 {
		t.Errorf("a typo gave %v", err)
	}
	expectCoins(t, s, 10, 10)

	check(t, client.Run(t.Context(), transfer, false, &transcript{}))
	expectCoins(t, s, 8, 9, 1)
}

func TestWritesNeedPermission(t *testing.T) {
	s := bank(t)
	s.MayWrite = func() error { return errors.New("writing is off") }
	client := connect(t, s)
	for _, statement := range []string{"DELETE FROM purse", "WITH a AS (SELECT 1) DELETE FROM purse", "SELECT 1; DELETE FROM purse"} {
		if err := client.Run(t.Context(), steps(statement), false, &transcript{}); err == nil {
			t.Errorf("%s was accepted", statement)
		}
	}
	expectCoins(t, s, 10, 10)
	info, err := client.Info(t.Context())
	check(t, err)
	if want := (Info{Title: "bank", Census: "tick 0, 2 entities", Refusal: "writing is off"}); !cmp.Equal(info, want) {
		t.Errorf("got %+v", info)
	}
}

func TestAWriteEndsAtTheTimeLimit(t *testing.T) {
	s := bank(t)
	s.Timeout = 20 * time.Millisecond
	err := connect(t, s).Run(t.Context(), steps("DELETE FROM purse", endless+"SELECT count(*) FROM n"), false, &transcript{})
	if err == nil || !strings.Contains(err.Error(), "time limit of 20ms") {
		t.Errorf("got %v", err)
	}
	expectCoins(t, s, 10, 10)
}

func TestASlowShellHoldsUpNoWriter(t *testing.T) {
	s := bank(t)
	client := connect(t, s)
	const many = endless + "SELECT zeroblob(100000) FROM n LIMIT 300" // more than a connection holds
	for _, script := range [][]console.Step{steps(many), steps("UPDATE purse SET coins = 1", many)} {
		heard := transcript{started: func() error {
			return s.World.Update(func(tx *store.Tx) error {
				tx.Spawn()
				return nil
			})
		}}
		check(t, client.Run(t.Context(), script, false, &heard))
		if len(heard.rows) != 300 {
			t.Errorf("got %d rows", len(heard.rows))
		}
	}
}

func TestAWriteCannotReadWithoutEnd(t *testing.T) {
	s := bank(t)
	err := connect(t, s).Run(t.Context(), steps("DELETE FROM purse", endless+"SELECT zeroblob(4000000) FROM n"), false, &transcript{})
	if err == nil || !strings.Contains(err.Error(), "at most 64 MiB") {
		t.Errorf("got %v", err)
	}
	expectCoins(t, s, 10, 10)
}

func TestACancelledWriteSaysWhatTheGameDid(t *testing.T) {
	s := bank(t)
	client := connect(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := client.Run(ctx, steps("DELETE FROM purse", endless+"SELECT count(*) FROM n"), false, &transcript{})
	if _, undone := errors.AsType[*Error](err); !undone || strings.Contains(err.Error(), "time limit") {
		t.Errorf("in time, it gave %v", err)
	}
	expectCoins(t, s, 10, 10)

	ctx, cancel = context.WithCancel(t.Context())
	defer s.World.Observe(func(store.Change[store.Entity]) { cancel() })()
	check(t, client.Run(ctx, steps("DELETE FROM entity WHERE handle = 1"), false, &transcript{}))
	expectCoins(t, s, 10)
}

func TestALostAnswerIsNotTakenForAFailure(t *testing.T) {
	s := bank(t)
	client := connect(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	err := client.Run(t.Context(), steps("UPDATE purse SET coins = coins + 1"), false, &transcript{})
	if !errors.Is(err, ErrUnknownOutcome) || strings.Contains(err.Error(), "secret") {
		t.Errorf("a write gave %v", err)
	}
	expectCoins(t, s, 11, 11)
	if err := client.Run(t.Context(), steps("SELECT 1"), false, &transcript{}); err == nil || errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("a read gave %v", err)
	}
}

func TestAnswersOfOtherServers(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not an explorer": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"another release": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) },
		`no\x1b[2J token`: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no\x1b[2J token", http.StatusForbidden) },
	} {
		_, err := connect(t, handler).Info(t.Context())
		if !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
