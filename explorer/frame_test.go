package explorer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

func take[T uint8 | uint16 | uint32 | float64](t *testing.T, r *bytes.Buffer, n int) []T {
	t.Helper()
	values := make([]T, n)
	must(t, binary.Read(r, binary.LittleEndian, values))
	return values
}

// askFrame reads a frame as the page does.
func askFrame(t *testing.T, h http.Handler, request frameRequest) (f frame) {
	t.Helper()
	w := post(t, h, "frame", request)
	if w.Code != http.StatusOK {
		t.Fatalf("%+v: %s", request, w.Body)
	}
	must(t, json.Unmarshal(take[byte](t, w.Body, int(take[uint32](t, w.Body, 1)[0])), &f))
	f.marks = take[float64](t, w.Body, 2*f.MarkCount)
	for range f.Dots {
		if f.WideHandles {
			f.handles = append(f.handles, store.Handle(take[float64](t, w.Body, 1)[0]))
		} else {
			f.handles = append(f.handles, store.Handle(take[uint32](t, w.Body, 1)[0]))
		}
	}
	if f.Density {
		f.weights = take[uint32](t, w.Body, f.Dots)
	}
	f.places = take[uint16](t, w.Body, 2*f.Dots)
	f.lines = take[uint16](t, w.Body, 4*f.LineCount)
	f.codes = take[byte](t, w.Body, f.Dots)
	if f.Templates != nil {
		f.lacking = take[byte](t, w.Body, bytes.Count(f.codes, []byte{noValue}))
	}
	if w.Body.Len() > 0 {
		t.Fatalf("%d bytes follow the frame", w.Body.Len())
	}
	return f
}

// holds reports whether a place lies in the step of the grid that a dot names.
func (f *frame) holds(dot int, p store.Position) bool {
	within := func(x, low, high float64, steps int, step uint16) bool {
		return math.Abs((x-low)/(high-low)*float64(steps)-float64(step)-0.5) < 0.501
	}
	return within(p.X, f.Box[0], f.Box[2], f.Columns, f.places[2*dot]) && within(p.Y, f.Box[1], f.Box[3], f.Rows, f.places[2*dot+1])
}

// scatter returns a world whose entity h is at the hth place.
func scatter(t *testing.T, capacity int, places []store.Position) http.Handler {
	t.Helper()
	s, err := schema.New()
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s, TreeCapacity: capacity, Init: func(tx *store.Tx) error {
		position := store.MustBind[store.Position](tx.World())
		for _, p := range places {
			position.Set(tx, tx.Spawn(), p)
		}
		return nil
	}})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return New(w, Options{})
}

func TestAFrameHasWhatIsInViewOrItsDensity(t *testing.T) {
	random, places := rand.New(rand.NewPCG(1, 2)), make([]store.Position, 100_000)
	for i := range places {
		places[i] = store.Position{X: 100 * random.NormFloat64(), Y: 50 * random.NormFloat64()}
	}
	h := scatter(t, 0, places)
	for box, density := range map[edges]bool{{-20, -10, 15, 30}: false, {-300, -90, 210, 300}: true, {-1e300, -1e300, 1e300, 1e300}: true} {
		f := askFrame(t, h, frameRequest{Box: box, Width: 1000})
		want, got := 0, f.Dots
		for _, p := range places {
			if f.Box.box().Contains(p.X, p.Y) {
				want++
			}
		}
		for dot, handle := range f.handles {
			if !f.holds(dot, places[handle-1]) {
				t.Fatalf("%v: entity %d at %v is drawn at %v of %+v", box, handle, places[handle-1], f.places[2*dot:][:2], f.grid)
			}
		}
		for _, weight := range f.weights {
			got += int(weight) - 1
		}
		newer := len(slices.DeleteFunc(f.handles, func(h store.Handle) bool { return h <= 50_000 }))
		if f.Dots > 100 && math.Abs(float64(newer)/float64(f.Dots)-0.5) > 0.05 {
			t.Errorf("%v: the newer half of the entities have %d of %d dots", box, newer, f.Dots)
		}
		covers := f.Box.box().Contains(box[0], box[1]) && f.Box.box().Contains(box[2], box[3])
		if f.Density != density || got != want || want == 0 || !covers {
			t.Errorf("%v: density %v of %d entities in %v; want %v of %d", box, f.Density, got, f.Box, density, want)
		}
	}
}

func TestColoursMarksAndWideHandles(t *testing.T) {
	h := New(openHarbour(t, store.Memory), Options{})
	request := frameRequest{Box: edges{-50, -50, 50, 50}, Width: 500, Marks: []store.Handle{tug, 77}}
	for _, c := range []struct {
		colour colourRequest
		codes  []byte
		labels []string
		ends   *[2]float64
	}{
		{colourRequest{}, []byte{0, 1, noValue}, []string{"barge", "tug"}, nil},
		{colourRequest{"hull", "flag", nil}, []byte{0, 1, noValue}, []string{"plain", "striped"}, nil},
		{colourRequest{"hull", "tows", nil}, []byte{0, 1, noValue}, []string{"none", "1"}, nil},
		{colourRequest{"hull", "plates", nil}, []byte{254, 0, noValue}, nil, &[2]float64{20, 1 << 53}},
		{colourRequest{"order", "crates", &[2]float64{0, 6}}, []byte{127, noValue, noValue}, nil, &[2]float64{0, 6}},
		{colourRequest{"position", "position", nil}, []byte{187, 254, 0}, nil, &[2]float64{0, math.Hypot(30, 5)}},
	} {
		request.Colour = c.colour
		f := askFrame(t, h, request)
		if diff := cmp.Diff([]any{c.codes, c.labels, c.ends}, []any{f.codes, f.Labels, f.Range}); diff != "" {
			t.Errorf("%+v:\n%s", c.colour, diff)
		}
	}
	f := askFrame(t, h, request)
	if !slices.Equal(f.handles, []store.Handle{barge, tug, buoy}) || *f.Bounds != (edges{-30, 0, 10, 20}) {
		t.Errorf("handles %v within %v", f.handles, f.Bounds)
	}
	if !slices.Equal(f.marks[:2], []float64{-30, 5}) || !math.IsNaN(f.marks[2]) {
		t.Errorf("the marks are %v", f.marks)
	}
	request.Have = f.Stamp
	if post(t, h, "frame", request).Body.Len() != 0 {
		t.Error("a frame was sent again though nothing has changed")
	}
	refused(t, h, "frame", frameRequest{Box: request.Box, Width: 500, Colour: colourRequest{"hull", "seal", nil}}, "cannot be coloured")
}

func TestCells(t *testing.T) {
	// The root splits at the origin, and its upper right quarter at (2, 2).
	h := scatter(t, 1, []store.Position{{X: -1, Y: -1}, {X: 1, Y: 1}, {X: 3, Y: 3}})
	const edge, origin, two = steps - 1, steps / 2, steps * 3 / 4
	want := []uint16{origin, 0, origin, edge, 0, origin, edge, origin, two, origin, two, edge, origin, two, edge, two}
	if diff := cmp.Diff(want, askFrame(t, h, frameRequest{Box: edges{-4, -4, 4, 4}, Width: 800, Cells: true}).lines); diff != "" {
		t.Error(diff)
	}
}

func TestExtremeViews(t *testing.T) {
	h := scatter(t, 1, []store.Position{{X: -math.MaxFloat64, Y: math.MaxFloat64}, {X: 1e-300}, {X: 2e-300}, {X: 1e300, Y: -1e300}})
	for box, want := range map[edges]int{{-1e301, -1e301, 1e301, 1e301}: 3, {0, 0, 1.5e-300, 1e-300}: 1, {5, 5, 6, 6}: 0} {
		request := frameRequest{Box: box, Width: 800, Cells: true, Colour: colourRequest{"position", "position", nil}}
		if f := askFrame(t, h, request); f.Dots != want {
			t.Errorf("%v has %d dots, want %d", box, f.Dots, want)
		}
	}
	for _, request := range []frameRequest{
		{}, {Box: edges{0, 0, 1, 1}}, {Box: edges{1, 1, 0, 0}, Width: 1}, {Box: edges{0, 0, 1, 1}, Width: 1e9},
		{Box: edges{0, 0, 1, 1e9}, Width: 100}, {Box: edges{-1e308, -1e308, 1e308, 1e308}, Width: 100},
	} {
		refused(t, h, "frame", request, "box")
	}
}
