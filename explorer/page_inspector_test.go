package explorer

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ecsql/ecsql/store"
)

func fieldOf(name string) string { return `#entity [data-field="` + name + `"] ` }

func cardOf(component string) string { return `#entity [data-component="` + component + `"] ` }

func TestPageSavesNothingBeforeEnter(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true})+"#1")
	before := version(w)

	p.click(fieldOf("engine") + ".value")
	p.press(kb.ArrowDown + kb.ArrowDown + kb.ArrowUp)
	p.click(fieldOf("engine") + ".choices button")
	p.press(kb.Escape)
	p.see(fieldOf("engine")+".value", "stop")
	p.press("\raft\r")
	p.see(fieldOf("engine")+".error", "aft")
	p.press(kb.Escape + "\r\r") // opens the editor, and leaves it with nothing typed
	p.press("\rastern")
	p.settle()
	if version(w) != before {
		t.Errorf("%d edits were saved before Enter", version(w)-before)
	}
	p.hold('\r', 3)
	p.see(fieldOf("engine")+".value", "astern")
	p.press("\r" + kb.ArrowUp + "\r")
	p.see(fieldOf("engine")+".value", "ahead")
	if version(w) != before+2 {
		t.Errorf("two edits made %d versions", version(w)-before)
	}
}

func TestPageSavesWhatWasTypedAndNoMore(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true})+"#1")

	p.click(fieldOf("position") + `[data-axis="1"]`)
	p.press("7.5")
	write(t, w, "UPDATE position SET x = 40 WHERE handle = 1")
	p.press("\r")
	p.see(fieldOf("position")+".value", "x 40\ny 7.5")

	p.click(fieldOf("name") + ".value")
	p.see(fieldOf("name")+".choices", "Saved as typed")
	p.enter(`"C:\new"`)
	p.see(fieldOf("name")+".value", `"\"C:\\new\""`)
	expect(t, w, "SELECT name FROM ship WHERE handle = 1", `"C:\new"`)
	p.press("\r")
	p.see(fieldOf("name")+".choices", `\n is a new line`)
	p.enter(`"two\nlines"`)
	p.see(fieldOf("name")+".value", "lines")
	expect(t, w, "SELECT name FROM ship WHERE handle = 1", "two\nlines")

	p.click(fieldOf("escorts") + ".value")
	p.enter("#3")
	p.see(fieldOf("escorts")+"a", "#3")
	expect(t, w, "SELECT escorts FROM ship WHERE handle = 1", 3)
}

func TestPageAddsAndRemovesComponents(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true})+"#2")

	p.click("#add")
	p.choose("#edit select", "gun")
	p.see("#edit", "It requires crew")
	p.click("#edit input")
	p.enter("-1")
	p.see("#edit .error", "below its min")
	p.enter("30")
	p.see(cardOf("gun"), "30")
	p.see(cardOf("crew"), "12")

	p.click(cardOf("crew") + ".remove")
	p.press("\r")
	p.see("#edit .error", "requires")
	p.click(cardOf("gun") + ".remove")
	p.see("#edit", "Remove gun from #2?")
	p.click("#edit .primary")
	p.miss(cardOf("gun"))
	expect(t, w, "SELECT count(*) FROM gun", 0)

	for _, crates := range []string{"41", "42"} {
		p.click("#add")
		p.choose("#edit select", "cargo")
		p.click("#edit input")
		p.enter(crates)
		p.see(cardOf("cargo"), crates)
		p.miss("#edit form")
	}
	p.click(cardOf("cargo") + ".instance .remove")
	p.press("\r")
	p.miss(cardOf("cargo") + ".instance + .instance")
	expect(t, w, "SELECT group_concat(crates) FROM cargo", "42")
}

func TestPageSpawnsAndDespawns(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	p := openTab(t, listen(t, w, Options{Writable: true}))
	p.see("#in-view", "3 in view")

	p.click("#spawn")
	p.choose("#edit select", "sloop")
	p.click(`#edit [aria-label="y"]`)
	p.enter("0.25")
	p.see("#entity .identity", "sloop\n#4")
	expect(t, w, "SELECT template || ' at ' || x || ', ' || y FROM entity JOIN position USING (handle) WHERE handle = 4", "sloop at 2.0, 0.25")

	p.click("#despawn")
	p.press(" " + kb.Escape)
	p.miss("#edit form")
	p.settle()
	expect(t, w, "SELECT count(*) FROM entity", 4)
	p.click("#despawn")
	p.click("#edit .primary")
	p.see("#entity", "#4 has despawned")
	expect(t, w, "SELECT count(*) FROM entity", 3)
}

func TestPageOffersNoEditsUnlessWritable(t *testing.T) {
	p := openTab(t, listen(t, openFleet(t, threeSloops).World(), Options{})+"#1")
	p.click(fieldOf("engine") + ".value")
	p.miss("#spawn, #add, #despawn, .remove, .writing")
}

func TestPageShowsAndEditsListsAndTemplateNames(t *testing.T) {
	w := openFleet(t, threeSloops+`INSERT INTO voyage(handle, marks) VALUES (1, '[[1, 2], [3.5, 4]]'), (2, '[]');`+
		upTo("150")+`INSERT INTO voyage(handle, marks) SELECT 3, json_group_array(json_array(i, 0)) FROM n`).World()
	p := openTab(t, listen(t, w, Options{Writable: true, Colour: "voyage.marks"})+"#3")
	p.see("#legend .ends", "0\n150")
	p.see(fieldOf("marks"), "99 (100, 0)\nand 50 more")

	p.click("#handle")
	p.enter("1")
	p.see(fieldOf("marks"), "0 (1, 2)\n1 (3.5, 4)")
	p.click(fieldOf("marks") + ".value")
	p.enter("[(5, 6), (7, x)]")
	p.see(fieldOf("marks")+".error", "x")
	p.enter("[(5, 6)]")
	p.see(fieldOf("marks")+".value", "0 (5, 6)")

	p.see(fieldOf("drops"), "none")
	p.click(fieldOf("drops") + ".value")
	p.see(fieldOf("drops")+".choices", "sloop")
	p.enter("rok")
	p.see(fieldOf("drops")+".error", "rok")
	p.enter("rock")
	p.see(fieldOf("drops")+".value", "rock")
	expect(t, w, "SELECT marks || drops FROM voyage WHERE handle = 1", "[[5.0,6.0]]rock")
}

func TestPageShowsAnUnloadedEntityByItsHandle(t *testing.T) {
	w := openFleet(t, threeSloops+"UPDATE ship SET name = 'Petrel' WHERE handle = 2; UPDATE ship SET escorts = 2 WHERE handle = 1").World()
	must(t, w.Update(func(tx *store.Tx) error {
		tx.Unload(2)
		return nil
	}))
	p := openTab(t, listen(t, w, Options{Writable: true})+"#1")
	p.see("#in-view", "2 in view")
	p.see(fieldOf("escorts"), "sloop (unloaded)")
	p.click(fieldOf("escorts") + "a")
	p.see("#entity .identity", "sloop\n#2\nunloaded")
	p.see(fieldOf("name"), "Petrel")
	p.see("#entity .referrers", "#1")
	p.miss("#add, .editable, .remove")

	p.click("#load")
	p.press("\r")
	p.see("#in-view", "3 in view")
	p.see(fieldOf("name")+".editable", "Petrel")
}
