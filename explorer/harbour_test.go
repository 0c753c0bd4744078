package explorer

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

const (
	markup = `<img src=x onerror="document.title='broken'"><b>bold</b></script>`
	big    = "9007199254740993" // 2^53 + 1

	barge, tug store.Handle = 1, 2
	buoy                    = schema.MaxHandle - 1
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func harbourSchema(t *testing.T) *schema.Schema {
	t.Helper()
	s, err := schema.New(
		schema.Component{Name: "hull", Description: markup, Fields: []schema.Field{
			{Name: "plates", Type: schema.TypeInt, Default: 20, Min: "0", Description: markup},
			{Name: "name", Type: schema.TypeString},
			{Name: "seal", Type: schema.TypeBytes},
			{Name: "flag", Type: schema.TypeEnum, Values: []string{"plain", "striped"}},
			{Name: "tows", Type: schema.TypeRef},
		}},
		schema.Component{Name: "order", Multiple: true, Fields: []schema.Field{{Name: "crates", Type: schema.TypeInt32}}},
		schema.Component{Name: "moored"},
	)
	must(t, err)
	s, err = s.WithTemplates(
		schema.Template{Name: "barge", Description: markup, Parts: []schema.Part{{Component: "hull"}}},
		schema.Template{Name: "tug", Parent: "barge"},
	)
	must(t, err)
	return s
}

// openHarbour returns a small world of awkward values: a barge at (10, 20) that a tug at (-30, 5) tows, and a buoy at
// the origin with no template.
func openHarbour(t *testing.T, path string) *store.World {
	t.Helper()
	w, err := store.Open(path, store.Options{Schema: harbourSchema(t), Init: func(tx *store.Tx) error {
		place := func(h store.Handle, template string, x, y float64) store.Entity {
			tx.SpawnAt(h, template)
			tx.Entity(h).Set("position", schema.Values{"position": schema.Vec3{X: x, Y: y}})
			return tx.Entity(h)
		}
		e := place(barge, "barge", 10, 20)
		e.Set("hull", schema.Values{"plates": int64(1<<53 + 1), "name": markup, "seal": schema.Bytes("\x00\xff")})
		e.SetList("order", []schema.Values{{"crates": 3}, {"crates": 4}})
		place(tug, "tug", -30, 5).Set("hull", schema.Values{"name": "a\x00b\n\u202e", "flag": "striped", "tows": barge})
		place(buoy, "", 0, 0).Set("moored", nil)
		return nil
	}})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

// newPost returns a request as the page sends it.
func newPost(t *testing.T, url string, request any) *http.Request {
	t.Helper()
	body, err := json.Marshal(request)
	must(t, err)
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	must(t, err)
	r.Header.Set("Content-Type", "application/json")
	return r
}

func record(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func post(t *testing.T, h http.Handler, route string, request any) *httptest.ResponseRecorder {
	t.Helper()
	return record(h, newPost(t, "http://localhost/"+route, request))
}

// ask fails the test unless the request succeeds.
func ask[Answer any](t *testing.T, h http.Handler, route string, request any) (answer Answer) {
	t.Helper()
	w := post(t, h, route, request)
	if w.Code != http.StatusOK {
		t.Fatalf("%s %+v: status %d: %s", route, request, w.Code, w.Body)
	}
	must(t, json.Unmarshal(w.Body.Bytes(), &answer))
	return answer
}

// refused fails the test unless the request fails with a message that holds want.
func refused(t *testing.T, h http.Handler, route string, request any, want string) (f failure) {
	t.Helper()
	w := post(t, h, route, request)
	if err := json.Unmarshal(w.Body.Bytes(), &f); err != nil || w.Code == http.StatusOK || !strings.Contains(f.Error, want) {
		t.Errorf("%s %+v: status %d, %.200q; want a failure with %q", route, request, w.Code, w.Body, want)
	}
	return f
}

func version(w *store.World) int64 { return w.Stats().Version }
