package mirror_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ecsql/ecsql/internal/browser"
	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// recorder connects as entity 1, and notes after each patch what the client has, in the shape of sightQuery.
const recorder = `(async () => {
	window.client = await import("/mirror/client.js");
	window.game = client.connect({ as: 1 });
	window.reports = [];
	window.closes = 0;
	game.addEventListener("close", () => closes++);
	const plain = (key, value) =>
		value === null ? undefined
		: key === "big" ? String(value)
		: key === "badge" ? Array.from(value, (b) => b.toString(16).padStart(2, "0")).join("")
		: value;
	// This copy is kept up from the events alone.
	const copy = new Map();
	game.addEventListener("patch", ({ detail: { added, changed, removed } }) => {
		for (const h of removed) copy.delete(h);
		for (const h of [...added, ...changed]) copy.set(h, { ...game.entities.get(h), template: game.templates.get(h) });
		const whole = new Map([...game.entities].map(([h, e]) => [h, { ...e, template: game.templates.get(h) }]));
		for (const sight of [copy, whole]) reports.push({ Tick: game.tick, Sight: JSON.stringify(Object.fromEntries(sight), plain) });
	});
	window.outcome = (promise) => promise.then((result) => "result " + result, (error) => error.code + ": " + error.message);
	return new Promise((resolve) => game.addEventListener("open", () => resolve(true)));
})()`

func TestJavaScriptClient(t *testing.T) {
	chromium, stop := browser.Launch(t, chromedp.Flag("enable-precise-memory-info", true))
	t.Cleanup(stop)
	open := func(t *testing.T, f *fixture) (*browser.Tab, *line) {
		l := f.newLine()
		tab := browser.Open(t, chromium, strings.TrimSuffix(l.url, "mirror/"))
		browser.Evaluate[bool](tab, recorder)
		return tab, l
	}

	t.Run("has what it may see", func(t *testing.T) {
		f := newFixture(t, mirror.Options{})
		tab, l := open(t, f)
		play(f, &subject{me: 1, line: l, reports: func() []report { return browser.Evaluate[[]report](tab, "reports.splice(0)") }})
	})

	t.Run("calls commands", func(t *testing.T) {
		f := newFixture(t, mirror.Options{})
		f.run()
		tab, l := open(t, f)
		want := func(promise, want string) {
			t.Helper()
			if got := browser.Evaluate[string](tab, "outcome("+promise+")"); !strings.HasPrefix(got, want) {
				t.Errorf("%s gives %q, want %q", promise, got, want)
			}
		}
		want(`game.call("sql", "UPDATE unit SET level = 7").then((by) => [by, game.entities.get(game.me).unit.level])`, "result 1,7")
		want(`game.call("sql", "refuse no gold")`, "refused: no gold")
		want(`game.call("sql", "é".repeat(9000))`, "invalid: the call has 18")
		want(`game.call("unlisted_sql")`, "invalid: ")

		l.stall.Lock()
		browser.Evaluate[bool](tab, `window.lost = outcome(game.call("sql", "UPDATE unit SET level = level + 1")), true`)
		eventually(t, "it has run", func() bool { return f.Stats().DoneCommands == 2 })
		l.cut()
		want(`lost`, "result unknown: ")
		want(`game.call("sql", "SELECT 1")`, "unavailable: ")
		l.stall.Unlock()
		tab.Await(`game.state === "open"`)
		want(`game.call("sql", "SELECT 1").then(() => game.entities.get(1).unit.level)`, "result 8")

		want(`new Promise((_, reject) => {
			const stranger = client.connect();
			stranger.addEventListener("close", ({ detail }) => stranger.state === "closed" && reject(detail));
		})`, "refused: who are you?")
		browser.Evaluate[bool](tab, `game.close(), true`)
		eventually(t, "it has gone", func() bool { return f.server.Clients() == 0 })
	})

	t.Run("keeps all 64 bits of an argument, a result and a timeout", func(t *testing.T) {
		f := newFixture(t, mirror.Options{Timeout: 30 * 24 * time.Hour, Admit: func(*http.Request) (mirror.Viewer, error) {
			return mirror.Viewer{Commands: []string{"next"}}, nil
		}})
		next := func(_ *subsystems.Tick, _ store.Handle, n int64) ([]any, error) {
			return []any{n + 1, 1e18, store.Handle(1 << 53)}, nil
		}
		must(t, f.Add(subsystems.NewCommand("next", next).Subsystem()))
		f.run()
		tab, _ := open(t, f)
		got := browser.Evaluate[string](tab, `game.call("next", 2n ** 60n).then((result) => result.map((n) => typeof n + " " + n).join())`)
		if want := "bigint 1152921504606846977,number 1000000000000000000,number 9007199254740992"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if n := browser.Evaluate[int](tab, `new Promise((resolve) => setTimeout(() => resolve(closes), 50))`); n > 0 {
			t.Errorf("it has hung up %d times", n)
		}
	})

	t.Run("takes or refuses a damaged message as Go does", func(t *testing.T) { fuzzScript(t, chromium) })
}
