package explorer

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/console"
	"github.com/ecsql/ecsql/internal/remote"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func TestOtherSitesCannotUseABareHandler(t *testing.T) {
	w := openHarbour(t, store.Memory)
	loop := subsystems.NewLoop(w, subsystems.Options{})
	h := New(w, Options{Loop: loop, Writable: true})
	requests := map[string]any{
		"pause": nothing{}, "step": nothing{}, "entity": entityRequest{Handle: barge},
		"query": queryRequest{SQL: "DELETE FROM entity"},
		"set":   typing{barge, "hull", 0, "plates", "1"},
	}
	changes := map[string]func(*http.Request){
		"cross-site":     func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
		"same-site":      func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-site") },
		"another origin": func(r *http.Request) { r.Header.Set("Origin", "http://other.test") },
		"another port":   func(r *http.Request) { r.Header.Set("Origin", "http://localhost:81") },
		"a null origin":  func(r *http.Request) { r.Header.Set("Origin", "null") },
		"a form":         func(r *http.Request) { r.Header.Set("Content-Type", "text/plain") },
		"a link":         func(r *http.Request) { r.Method = http.MethodGet },
		"a preflight":    func(r *http.Request) { r.Method = http.MethodOptions },
		"a rebound name": func(r *http.Request) {
			r.Host = "localhost.other.test"
			r.Header.Set("Origin", "http://"+r.Host)
			r.Header.Set("Sec-Fetch-Site", "same-origin")
		},
	}
	before := version(w)
	for name, change := range changes {
		for route, request := range requests {
			r := newPost(t, "http://localhost/"+route, request)
			change(r)
			if got := record(h, r); got.Code < 400 || loop.Paused() || version(w) != before {
				t.Fatalf("%s, %s: status %d, paused %v, version %d after %d", name, route, got.Code, loop.Paused(), version(w), before)
			}
		}
	}
	for _, route := range []string{"pause", "step", "entity", "set", "query"} {
		ask[nothing](t, h, route, requests[route])
	}
	if !loop.Paused() || version(w) != before+3 {
		t.Errorf("the page's own requests left paused %v and version %d after %d", loop.Paused(), version(w), before)
	}
}

func TestHosts(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{Hosts: []string{"game.test"}})
	for host, want := range map[string]int{
		"localhost": 200, "LOCALHOST:80": 200, "127.0.0.1:7070": 200, "[::1]:7070": 200, "192.0.2.1": 200, "Game.test:443": 200,
		"": 403, "other.test": 403, "a.game.test": 403, "127.0.0.1.other.test": 403,
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Host = host
		if record(h, r).Code != want {
			t.Errorf("Host %q: want status %d", host, want)
		}
	}
}

func TestAnyPrefix(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{})
	mux := http.NewServeMux()
	mux.Handle("/plain/status/", h)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", h))
	mux.Handle("/stripped", http.StripPrefix("/stripped", h))
	mux.Handle("/whole/", http.StripPrefix("/whole/", h))
	for _, prefix := range []string{"http://localhost/plain/status/", "http://localhost/stripped/", "http://localhost/whole/"} {
		for name, want := range map[string]string{"": "text/html", "main.js": "text/javascript", "layout.css": "text/css", "go.mod": "text/plain"} {
			got := record(mux, httptest.NewRequest(http.MethodGet, prefix+name, nil)).Header()
			if !strings.HasPrefix(got.Get("Content-Type"), want) || !strings.HasPrefix(got.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s%s: headers %v; want %s under the policy", prefix, name, got, want)
			}
		}
		if got := record(mux, newPost(t, prefix+"status", nothing{})); !strings.Contains(got.Body.String(), `"entities":3`) {
			t.Errorf("%sstatus: %s", prefix, got.Body)
		}
	}
	if got := record(mux, httptest.NewRequest(http.MethodGet, "http://localhost/stripped", nil)); got.Header().Get("Location") != "./stripped/" {
		t.Errorf("without the slash: status %d, headers %v", got.Code, got.Header())
	}
}

func TestListen(t *testing.T) {
	w := openHarbour(t, store.Memory)
	s, err := Listen("", w, Options{})
	must(t, err)
	defer s.Close()
	address, err := url.Parse(s.URL())
	must(t, err)
	if address.Hostname() != "127.0.0.1" || len(address.Path) < 26 {
		t.Fatalf("the URL is %s", address)
	}
	status := func(path string, change func(*http.Request)) int {
		r := newPost(t, "http://"+address.Host+path, nothing{})
		change(r)
		response, err := http.DefaultClient.Do(r)
		must(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != 200 && strings.Contains(string(body), s.token) {
			t.Errorf("%s gives the token away", path)
		}
		return response.StatusCode
	}
	asIs, get := func(*http.Request) {}, func(r *http.Request) { r.Method = http.MethodGet }
	for _, c := range []struct {
		path   string
		change func(*http.Request)
		want   int
	}{
		{address.Path, get, 200},
		{"/" + s.token, get, 200},
		{address.Path + "status", asIs, 200},
		{"/", get, 403},
		{"/status", asIs, 403},
		{"/" + s.token[1:] + "/status", asIs, 403},
		{"/" + s.token + "x/status", asIs, 403},
		{address.Path + "status", func(r *http.Request) { r.Host = "other.test" }, 403},
		{address.Path + "status", func(r *http.Request) { r.Header.Set("Origin", "http://other.test") }, 403},
	} {
		if got := status(c.path, c.change); got != c.want {
			t.Errorf("%s: status %d, want %d", c.path, got, c.want)
		}
	}
	if _, err := Listen(address.Host, w, Options{}); err == nil {
		t.Error("a second server took the same port")
	}
	must(t, s.Close())
	again, err := Listen(address.Host, w, Options{})
	must(t, err)
	must(t, again.Close())
	if again.URL() == s.URL() {
		t.Error("two servers have the same token")
	}
}

func TestOnlyLoopbackAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"": "127.0.0.1:0", "7070": "127.0.0.1:7070", ":7070": "127.0.0.1:7070", "localhost:7070": "127.0.0.1:7070",
		"[::1]:7070": "[::1]:7070", "127.0.0.2:": "127.0.0.2:0",
		"0.0.0.0:7070": "loopback", "[::]:7070": "loopback", "192.0.2.1:7070": "loopback", "other.test:7070": "loopback",
		"70000": "a port", "-1": "a port", "localhost": "a port", "::1": "a port",
	} {
		got, err := loopbackAddress(address)
		if err == nil && got.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want %s", address, got, err, want)
		}
	}
}

// A transcript is the rows that a shell got.
type transcript [][]any

func (*transcript) Start([]string) error       { return nil }
func (*transcript) Done(console.Outcome) error { return nil }

func (s *transcript) Row(values []any) error {
	*s = append(*s, slices.Clone(values))
	return nil
}

func TestAShellMeetsTheSameGuards(t *testing.T) {
	w := openHarbour(t, store.Memory)
	run := func(address string) (rows transcript, err error) {
		c, err := remote.NewClient(address)
		must(t, err)
		defer c.Close()
		err = c.Run(t.Context(), []console.Step{
			{Action: console.SQL, Text: "UPDATE hull SET plates = 5"},
			{Action: console.SQL, Text: "SELECT sum(plates) FROM hull"},
		}, false, &rows)
		return rows, err
	}
	changed := func(change func(*http.Request)) string {
		h := New(w, Options{Writable: true})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			change(r)
			h.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL + "/debug/"
	}
	writable := listen(t, w, Options{Writable: true})
	before := version(w)
	for want, address := range map[string]string{
		"writing was not turned on": listen(t, w, Options{}),
		"token":                     strings.TrimSuffix(writable, "/") + "x/",
		"its own page":              changed(func(r *http.Request) { r.Header.Set("Origin", "http://other.test") }),
		"Options.Hosts":             changed(func(r *http.Request) { r.Host = "other.test" }),
		"application/json":          changed(func(r *http.Request) { r.Header.Set("Content-Type", "text/plain") }),
	} {
		if _, err := run(address); err == nil || !strings.Contains(err.Error(), want) || version(w) != before {
			t.Errorf("want a refusal with %q, but got %v, and version %d after %d", want, err, version(w), before)
		}
	}
	for _, address := range []string{writable, changed(func(*http.Request) {})} {
		if rows, err := run(address); err != nil || len(rows) != 1 || rows[0][0] != int64(10) {
			t.Errorf("%s: %v, %v", address, rows, err)
		}
	}
}
