package explorer

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func (p *tab) awaitSQL(want string) {
	p.t.Helper()
	await(p, `document.getElementById("sql").value`, func(got string) bool { return got == want })
}

func TestPageReportsWhatBecameOfACancelledWrite(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true}))

	p.query("DELETE FROM entity; " + endless + "SELECT max(i) FROM n")
	p.click("#cancel")
	p.see("#outcome", "Cancelled; nothing was changed")
	expect(t, w, "SELECT count(*) FROM entity", 3)

	// An observer runs after the commit, and so holds back the answer of a write that is done.
	committed, release := make(chan struct{}), make(chan struct{})
	stop := w.Observe(func(store.Change[store.Entity]) {
		close(committed)
		select {
		case <-release:
		case <-t.Context().Done():
		}
	})
	defer stop()
	p.query("DELETE FROM entity WHERE handle = 1")
	<-committed
	p.click("#cancel")
	p.see("#outcome", "Cancelling")
	p.settle()
	close(release)
	p.see("#outcome", "Too late to cancel · 1 row changed")
}

func TestPageRunsAWriteOnce(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true}))
	ran := func(times string) {
		t.Helper()
		p.settle()
		p.see("#run", "Run")
		p.see("#results tbody", times)
		expect(t, w, "SELECT CAST(max(launched) AS TEXT) FROM ship", times)
	}
	p.click("#sql")
	p.paste("UPDATE ship SET launched = launched + 1; SELECT max(launched) FROM ship")
	p.hold('\r', 5)
	ran("1")

	x, y := p.middle("#run")
	p.do(chromedp.MouseClickXY(x, y))
	ran("2")
	p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	ran("2")

	evaluate[bool](p, `document.getElementById("run").focus(), true`)
	p.hold('\r', 5)
	ran("3")
}

func TestPageCompletesAsTheShellDoes(t *testing.T) {
	loop := openFleet(t, threeSloops)
	loop.Pause()
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop}))
	p.see("#resume", "Resume")

	p.click("#sql")
	p.press("SELECT zzz\t")
	p.see("#completions", "Nothing to complete")
	p.press(". f")
	p.awaitSQL("SELECT zzz. f")
	if !loop.Paused() || loop.Stats().Ticks != 0 {
		t.Error("typing after a Tab worked the shortcuts")
	}

	p.paste("SELECT ")
	p.press("cou\t*)")
	p.awaitSQL("SELECT count(*)")
	p.paste("SELECT * FROM ship WHERE side = ")
	p.press("'pi\t")
	p.awaitSQL("SELECT * FROM ship WHERE side = 'pink'")
	p.paste("SELECT * FROM ")
	p.press("c\t")
	p.see("#completions", "cargo\ncrew")
	p.press(kb.ArrowUp + "\r")
	p.awaitSQL("SELECT * FROM crew")

	p.press(kb.Escape + "\t")
	await(p, `document.activeElement.id === "live"`, isTrue)
}

func TestPageKeepsItsShortcutsAfterAClick(t *testing.T) {
	loop := openFleet(t, threeSloops)
	must(t, loop.Add(subsystems.SQL("sail", "UPDATE position SET y = y + 0.001")))
	loop.Pause()
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop}))
	p.see("#resume", "Resume")

	p.colourBy("ship.side")
	p.press("q.")
	p.see(`#cells[aria-pressed="true"]`, "Quad tree")
	p.see("#tick", "1")
	p.click("#step")
	p.see("#tick", "2")
	p.press(" ")
	p.see("#pause", "Pause")
	p.colourBy("ship.engine")
	p.press(" ")
	p.see("#resume", "Resume")
	if ticks := loop.Stats().Ticks; ticks != 2 {
		t.Errorf("two steps made %d ticks", ticks)
	}
}

func TestPageKeepsErrorsAndDraftsInSight(t *testing.T) {
	p := openTab(t, listen(t, openFleet(t, threeSloops).World(), Options{}))
	p.query(upTo("100") + "SELECT printf('%.500c', 'w') FROM n")
	p.see("#outcome", "100 rows")
	evaluate[bool](p, `document.getElementById("results").scrollTo(2000, 500), true`)
	p.query("SELECT " + strings.Repeat("handle, ", 40) + "nome, " + strings.Repeat("handle, ", 40) + "1 FROM ship")
	p.see("#results mark", "nome")
	for _, part := range []string{"#results p.error", "#results mark"} {
		if panel, at := p.rectangleOf("#results"), p.rectangleOf(part); !panel.holds(at) {
			t.Errorf("%s is at %v, outside %v", part, at, panel)
		}
	}

	evaluate[bool](p, `document.activeElement.select(), true`)
	p.press("SELECT half")
	p.click("#templates button:last-child")
	p.see("#outcome", "template = 'sloop'")
	p.see("#results tbody", "3\t3.0")
	p.awaitSQL("SELECT half")

	const paste = `(() => {
		const box = document.getElementById("sql");
		box.value = "(1),".repeat(40000);
		box.dispatchEvent(new Event("input"));
		const shown = document.getElementById("painted").textContent === box.value + "\n";
		box.value = "";
		box.dispatchEvent(new Event("input"));
		return shown;
	})()`
	if !evaluate[bool](p, paste) {
		t.Error("a long script cannot be seen")
	}
}

func TestPageRemembersAcrossARestart(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	options := Options{Title: t.TempDir(), Colour: "ship.side"} // a title, and so a port, that no other run has
	first, err := Listen("", w, options)
	must(t, err)
	defer first.Close()
	p := openTab(t, first.URL())
	p.colourBy("ship.engine")
	p.query("SELECT 'remembered'")
	p.see("#results", "remembered")
	x, y := p.middle(`.splitter[data-panel="side"]`)
	p.drag(x, y, x-100, y)
	side := p.rectangleOf("#side")
	if side.Left > x-90 {
		t.Fatalf("the side was dragged from %v to %v", x, side.Left)
	}

	must(t, first.Close())
	p.do(chromedp.Navigate(listen(t, w, options)))
	p.see("#legend", "stop")
	p.click("#sql")
	p.press(kb.ArrowUp)
	p.awaitSQL("SELECT 'remembered'")
	if got := p.rectangleOf("#side"); got != side {
		t.Errorf("the side was at %v, and is now at %v", side, got)
	}
}
