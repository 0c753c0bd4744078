package explorer

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// Colours of the page.
var (
	litColour   = [3]int{255, 209, 102}
	firstColour = [3]int{92, 179, 255}
)

func some(n int) bool { return n > 20 }
func none(n int) bool { return n == 0 }

func openSkirmish(t *testing.T) *subsystems.Loop {
	t.Helper()
	game, err := loader.Load(os.DirFS("../examples/skirmish"))
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: game.Schema, Init: game.Populate, KeepTicks: 600})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	loop := subsystems.NewLoop(w, subsystems.Options{})
	for _, s := range game.Subsystems {
		must(t, loop.Add(subsystems.SQLFile(s.Name, s.Path, s.Text)))
	}
	return loop
}

func listen(t *testing.T, w *store.World, o Options) string {
	t.Helper()
	o.QueryTimeout = patience
	s, err := Listen("", w, o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s.URL()
}

// grouped prints a count as the page does.
func grouped[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

func get[T any](t *testing.T, w *store.World, sql string) (got T) {
	t.Helper()
	must(t, w.View(func(tx *store.Tx) error { return tx.Get(&got, sql) }))
	return got
}

// runLoop runs a loop in the background until stop, or the end of the test.
func runLoop(t *testing.T, loop *subsystems.Loop) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-ended)
	})
	t.Cleanup(stop)
	return stop
}

func TestPageOfTheSkirmish(t *testing.T) {
	loop := openSkirmish(t)
	w := loop.World()
	p := openTab(t, listen(t, w, Options{Loop: loop}))
	p.see("#access", "read-only")
	stop := runLoop(t, loop)

	await(p, `Number(document.getElementById("tick").textContent.replaceAll(",", ""))||0`, func(tick int) bool { return tick > 5 })
	p.see("#legend", "archer")
	p.see("#parts", "move")
	p.awaitPixels("#chart", firstColour, some)
	p.see(`#components [data-component="velocity"]`, "Units a second")
	p.see(`#components [data-component="tree"] .count`, "600")

	p.click("#pause")
	p.see("#resume", "Resume")
	stop() // waits for a tick that was already due
	tick := w.Stats().Tick
	p.click("#step")
	p.see("#tick", grouped(tick+1))
	if got := w.Stats().Tick; got != tick+1 {
		t.Errorf("a step from tick %d went to %d", tick, got)
	}

	// The map is fitted about the middle of all positions, where the pointer's readout gives its scale.
	p.click("#fit")
	p.see("#in-view", grouped(w.Stats().Entities)+" in view")
	tree := get[struct {
		Handle       store.Handle
		X, Y, Height float64
	}](t, w, "SELECT handle, x, y, height FROM tree JOIN position USING (handle) WHERE (SELECT count(*) FROM near(x, y, 5)) = 1 AND abs(y) < 150 AND x > 50")
	p.do(chromedp.MouseClickXY(p.pixelOf(tree.X, tree.Y)))
	p.see("#entity .identity", fmt.Sprintf("#%d", tree.Handle))
	p.see(`#entity [data-field="height"]`, fmt.Sprint(tree.Height))

	p.awaitPixels("#map", litColour, none)
	p.query("SELECT handle, height FROM tree ORDER BY height DESC LIMIT 25")
	p.see("#results tbody tr", fmt.Sprint(get[float64](t, w, "SELECT max(height) FROM tree")))
	p.see("#outcome", "25 rows")
	p.see("#lit", "25 lit")
	p.awaitPixels("#map", litColour, some)

	p.colourBy("soldier.army")
	p.see("#legend", "blue\n"+grouped(get[int](t, w, "SELECT count(*) FROM soldier WHERE army = 'blue'")))

	runLoop(t, loop)
	p.click("#resume")
	await(p, `document.getElementById("tick").textContent`, func(got string) bool { return got != grouped(tick+1) })
}

// pixelOf finds a place on the map from what the page says is under the pointer at two pixels.
func (p *tab) pixelOf(x, y float64) (px, py float64) {
	p.t.Helper()
	const apart = 150
	var readout string
	under := func(px, py float64) (x, y float64) {
		p.do(chromedp.MouseEvent("mouseMoved", px, py))
		readout = await(p, `document.getElementById("pointer").textContent`, func(got string) bool { return got != "" && got != readout })
		_, err := fmt.Sscanf(readout, "%g, %g", &x, &y)
		must(p.t, err)
		return x, y
	}
	px, py = p.middle("#map")
	x0, y0 := under(px-apart, py-apart)
	x1, y1 := under(px+apart, py+apart)
	return px + apart*(2*(x-x0)/(x1-x0)-1), py + apart*(2*(y-y0)/(y1-y0)-1)
}

func TestPageOfAwkwardValues(t *testing.T) {
	w := openHarbour(t, store.Memory)
	mux := http.NewServeMux()
	mux.Handle("/debug/world/", New(w, Options{Title: markup, Writable: true, QueryTimeout: patience}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p := openTab(t, server.URL+"/debug/world#2")

	p.see(`#entity [data-field="name"]`, `"a\x00b\n\u202e"`)
	p.click(`#entity [data-field="tows"] a`)
	p.see("#entity .identity", "#1\n\n"+markup)
	p.see(`#entity [data-field="name"]`, markup)
	p.see(`#entity [data-field="plates"]`, big)
	p.see(`#entity [data-field="seal"]`, "x'00ff'")
	p.see("#entity .referrers", "hull.tows\n#2")
	p.see("#title", markup)
	p.see("#components", markup)
	for _, sql := range evaluate[[]string](p, `[...document.querySelectorAll(".examples button")].map((e) => e.textContent)`) {
		if got := ask[result](t, New(w, Options{}), "query", queryRequest{SQL: sql}); len(got.Rows) == 0 {
			t.Errorf("the example %s finds nothing", sql)
		}
	}
	p.click("#templates button")
	p.see("#results tbody", "1\t10.0\t20.0")
	p.click(`#components [data-component="order"] summary`)
	p.click(`#components [data-component="order"] .declared > button`)
	p.see("#results tbody", "1\t1\t4")
	p.colourBy("hull.name")
	p.see("#legend", markup[:40])
	p.query("SELECT name AS `" + markup + "`, plates FROM hull")
	p.see("#results thead", markup)
	p.see("#results tbody", markup+"\t"+big)
	p.query("SELECT `" + markup + "`")
	p.see("#results .error", markup)
	if n := evaluate[int](p, `document.querySelectorAll("b, img[onerror]").length`); n != 0 {
		t.Errorf("a string became %d elements", n)
	}

	p.click(`#entity [data-field="plates"] .value`)
	p.enter("-1")
	p.see(`#entity [data-field="plates"] .error`, "below its min")
	p.enter("9223372036854775807")
	p.see(`#entity [data-field="plates"] .value`, "9223372036854775807")
	if got := get[int64](t, w, "SELECT plates FROM hull WHERE handle = 1"); got != 1<<63-1 {
		t.Errorf("the edit stored %d", got)
	}

	p.query("SELECT handle FROM moored")
	p.click("#results a")
	p.see("#entity .identity", fmt.Sprint(buoy))
	p.see("#lit", "1 lit")
	p.click("#live")
	must(t, w.Update(func(tx *store.Tx) error { tx.Entity(tug).Set("moored", nil); return nil }))
	p.see("#lit", "2 lit")
	p.query("DELETE FROM entity WHERE template IS NULL")
	p.see("#outcome", "1 row changed")
	p.see("#entity", "has despawned")

	p.press(kb.ArrowUp + " JOIN ord\t")
	p.see("#painted", `SELECT handle FROM moored JOIN "order"`)

	if errors := p.takeErrors(); len(errors) > 0 {
		t.Errorf("the page reports %q", errors)
	}
	if got := evaluate[string](p, `try { document.createElement("p").innerHTML = "<b>"; "taken" } catch (e) { e.name }`); got != "TypeError" {
		t.Errorf("the policy should refuse a string as markup, but it was %s", got)
	}
	await(p, "0", func(int) bool { return strings.Contains(strings.Join(p.takeErrors(), ""), "TrustedHTML") })
}

func TestPageOfADensity(t *testing.T) {
	s, err := schema.New()
	must(t, err)
	s, err = s.WithTemplates(schema.Template{Name: "mote"})
	must(t, err)
	w, err := store.Open(store.Memory, store.Options{Schema: s, Init: func(tx *store.Tx) error {
		position := store.MustBind[store.Position](tx.World())
		for i := range 100_000 {
			position.Set(tx, tx.SpawnFrom("mote"), store.Position{X: float64(i % 400), Y: float64(i / 400)})
		}
		return nil
	}})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	p := openTab(t, listen(t, w, Options{}))
	p.see("#in-view", "100,000 in view, as density")
	p.click("#map")
	p.see("#entity .identity", "mote")
	p.press("++++++")
	await(p, `document.getElementById("in-view").textContent`, func(got string) bool { return strings.HasSuffix(got, " in view") })
	p.awaitPixels("#map", firstColour, some)
}
