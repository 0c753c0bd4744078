package explorer

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ecsql/ecsql/store"
)

var (
	screenshot = flag.String("screenshot", "", "write the picture for the README to this `file`")
	pictures   = flag.String("pictures", "", "write how each test leaves the page into this `folder`")
)

// illustrate saves a picture under the test's name, if any are wanted.
func (p *tab) illustrate(suffix string) {
	p.t.Helper()
	if *pictures != "" {
		p.photograph(filepath.Join(*pictures, p.t.Name()+suffix+".png"))
	}
}

func (p *tab) photograph(path string) {
	p.t.Helper()
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	must(p.t, err)
	must(p.t, os.WriteFile(path, picture, 0o644))
}

func TestScreenshot(t *testing.T) {
	if *screenshot == "" {
		t.Skip("-screenshot names no file")
	}
	loop := openSkirmish(t)
	play(t, loop, 160)
	loop.Pause()
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop, Title: "skirmish", Writable: true, Colour: "soldier.army"}))
	p.do(chromedp.EmulateViewport(1440, 900, chromedp.EmulateScale(2)))
	p.goTo("130")
	p.see("#then", "130")
	p.click("#cells")
	p.click("#fit")
	p.click(`#components [data-component="weapon"] summary`)
	p.query("SELECT handle, template, army, points, target FROM entity JOIN soldier USING (handle)\n" +
		"JOIN health USING (handle) JOIN weapon USING (handle) WHERE points <= 50 ORDER BY points")
	p.see("#lit", "lit")
	p.click("#map")
	p.press("+++++")

	past, err := loop.World().At(store.AtTick(130))
	must(t, err)
	defer past.Close()
	var archer store.Handle
	must(t, past.View(func(tx *store.Tx) error {
		return tx.Get(&archer, `
			SELECT w.handle FROM weapon w JOIN position here ON here.handle = w.handle JOIN position there ON there.handle = w.target
			WHERE abs(here.y) < 40 AND w.reach > 5 ORDER BY abs(here.x - there.x) DESC`)
	}))
	p.click("#follow")
	p.click("#handle")
	p.enter(fmt.Sprint(archer))
	p.see("#entity .identity", fmt.Sprint(archer))
	p.do(chromedp.MouseClickXY(p.middle("#title")), chromedp.Sleep(2*time.Second))
	p.photograph(*screenshot)
}
