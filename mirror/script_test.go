package mirror_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/ecsql/ecsql/internal/browser"
	"github.com/ecsql/ecsql/mirror"
)

var mutations = flag.Int("mutations", 1500, "how many damaged patches the JavaScript decoder gets")

// recorder connects as entity 1, and notes after each patch what the client has, in the shape of sightQuery.
const recorder = `(async () => {
	window.client = await import("/mirror/client.js");
	window.game = client.connect({ as: 1 });
	window.reports = [];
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
	chromium := browser.Start(t)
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

	t.Run("refuses damaged patches", func(t *testing.T) {
		tab, _ := open(t, newFixture(t, mirror.Options{}))
		_, patches := recordSession(t)
		samples, err := json.Marshal(patches)
		must(t, err)
		got := browser.Evaluate[struct{ Taken, Refused int }](tab, fmt.Sprintf(fuzzer, samples, *seed, *mutations))
		if got.Taken == 0 || got.Refused == 0 || got.Taken+got.Refused != *mutations {
			t.Errorf("got %+v", got)
		}
	})
}

// fuzzer damages one patch of a series and mends its checksum. Anything but a MirrorError fails the test.
const fuzzer = `((samples, seed, rounds) => {
	const patches = samples.map((text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0)));
	const random = (n) => (seed = (seed * 48271) %% 2147483647) %% n;
	const sealed = (body) => {
		let crc = ~0;
		for (const byte of body) {
			crc ^= byte;
			for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0x82f63b78 : crc >>> 1;
		}
		return Uint8Array.of(...body, ~crc, ~crc >> 8, ~crc >> 16, ~crc >> 24);
	};
	const damaged = (patch) => {
		const body = [...patch.subarray(0, -4)];
		for (let n = 1 + random(3); n > 0; n--) {
			const inserted = [[], [random(256)], [random(4)], Array(random(12)).fill(255)][random(4)];
			body.splice(random(body.length + 1), random(2), ...inserted);
		}
		return sealed(body);
	};
	const count = { Taken: 0, Refused: 0 };
	for (let round = 0; round < rounds; round++) {
		const [decoder, entities, templates] = [new client.Decoder(), new Map(), new Map()];
		const victim = random(patches.length);
		try {
			patches.forEach((patch, i) => client.applyPatch(decoder.decode(i === victim ? damaged(patch) : patch), entities, templates));
			count.Taken++;
		} catch (error) {
			if (!(error instanceof client.MirrorError)) throw error;
			count.Refused++;
		}
	}
	return count;
})(%s, %d, %d)`
