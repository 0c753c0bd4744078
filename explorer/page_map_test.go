package explorer

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ecsql/ecsql/subsystems"
)

func TestPageGivesNoColourTheTopOfACrowd(t *testing.T) {
	w := openFleet(t, upTo("14000")+`INSERT INTO entity(template, x, y) SELECT 'sloop', noise(i, 1), noise(i, 2) FROM n;
		INSERT INTO entity(template, x, y) VALUES ('rock', 5, 5);
		UPDATE ship SET side = iif(handle <= 7000, 'red', 'blue')`).World()
	p := openTab(t, listen(t, w, Options{Colour: "ship.side"}))
	p.see("#legend", "blue\n7,000\nred\n7,000")
	red := p.awaitPixels("#map", [3]int{255, 107, 118}, some)
	blue := p.awaitPixels("#map", [3]int{77, 163, 255}, some)
	if share := float64(red) / float64(red+blue); math.Abs(share-0.5) > 0.05 {
		t.Errorf("an even crowd looks %.0f%% red", 100*share)
	}
}

// awaitDistinctColours waits for so many swatches, and fails the test if two of them look alike.
func (p *tab) awaitDistinctColours(selector string, n int) {
	p.t.Helper()
	colours := await(p, script(`[...document.querySelectorAll(%s)].map((e) => e.style.background.match(/\d+/g).map(Number))`, selector),
		func(colours [][3]float64) bool { return len(colours) == n })
	for i, a := range colours {
		alike := func(b [3]float64) bool { return math.Abs(a[0]-b[0])+math.Abs(a[1]-b[1])+math.Abs(a[2]-b[2]) < 45 }
		if j := slices.IndexFunc(colours[:i], alike); j >= 0 {
			p.t.Errorf("%s: swatch %d is %v, and swatch %d is %v", selector, j, colours[j], i, a)
		}
	}
}

func TestPageGivesEachValueItsOwnColour(t *testing.T) {
	loop := openFleet(t, upTo("5")+`INSERT INTO entity(template, x) SELECT 'sloop', i FROM n;
		UPDATE ship SET side = json_array('neutral', 'red', 'blue', 'green', 'pink') ->> (handle - 1), name = printf('%.70c', 'a') || handle`)
	for i := range 20 {
		must(t, loop.Add(subsystems.Func(fmt.Sprint("part", i), func(*subsystems.Tick) error { return nil })))
	}
	must(t, loop.Step())
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop, Colour: "ship.side"}))
	p.awaitDistinctColours("#legend .swatch", 5)
	p.awaitDistinctColours("#parts .swatch", 22)
	p.colourBy("ship.name")
	p.see("#legend", "aaa")
	p.awaitDistinctColours("#legend .swatch", 5)
}

func TestPageOpensInTheGamesColours(t *testing.T) {
	w := openFleet(t, threeSloops+`UPDATE ship SET side = 'red' WHERE handle = 2;
		INSERT INTO entity(template, x) VALUES ('rock', 4), ('rock', 5), (NULL, 6)`).World()
	p := openTab(t, listen(t, w, Options{Colour: "Ship.Side"}))
	p.see("#legend", "neutral\n2\nred\n1\nrock\n2\nnone\n1")
	p.colourBy("ship.launched")
	p.see("#legend", "0\n0\nrock\n2\nnone\n1")
}

func TestPageTellsCloseNumbersApart(t *testing.T) {
	w := openFleet(t, threeSloops+"UPDATE ship SET launched = json_array(1700000100, 1700000777, 1700013000) ->> (handle - 1)").World()
	p := openTab(t, listen(t, w, Options{Colour: "ship.launched"}))
	p.see("#legend .ends", "1700000100\n1700013000")
	p.see("#in-view", "3 in view")
	p.do(chromedp.MouseEvent("mouseMoved", 0, 0))
	x, y := p.middle("#map")
	p.do(chromedp.MouseEvent("mouseMoved", x, y))
	p.see("#tip", "#2 launched 1700000777")
}

func TestPageFitsNarrowWindows(t *testing.T) {
	loop := openFleet(t, threeSloops)
	for _, name := range []string{"steer", "sail", "sink"} {
		must(t, loop.Add(subsystems.Func(name, func(*subsystems.Tick) error { return nil })))
	}
	must(t, loop.Step())
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop, Writable: true, Colour: "ship.launched"})+"#1")
	p.query("SELECT handle FROM ship")
	p.see("#lit", "3 lit")
	p.see("#parts", "commit")
	p.click("#add")
	p.choose("#edit select", "gun")
	p.click(fieldOf("side") + ".value")
	for _, width := range []int64{1440, 960, 860, 400} {
		p.do(chromedp.EmulateViewport(width, 900))
		await(p, fmt.Sprint("innerWidth === ", width, " && document.documentElement.scrollWidth <= innerWidth"), isTrue)
		p.illustrate(fmt.Sprint("-", width))
		if line, last := p.rectangleOf("#timeline"), p.rectangleOf("#rewind"); !line.holds(last) {
			t.Errorf("at %d px the timeline is at %v, and its last button at %v", width, line, last)
		}
		for _, tool := range []string{"#colour", "#fit", "#unlight"} {
			if legend, at := p.rectangleOf("#legend"), p.rectangleOf(tool); legend.Top < at.Bottom || !p.rectangleOf("#stage").holds(at) {
				t.Errorf("at %d px the legend is at %v, and %s at %v", width, legend, tool, at)
			}
		}
		if list, last := p.rectangleOf("#parts"), p.rectangleOf("#parts .part:last-child"); !list.holds(last) {
			t.Errorf("at %d px the chart's list is at %v, and its last line at %v", width, list, last)
		}
	}
}
