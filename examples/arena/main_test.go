package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/ecsql/ecsql/internal/browser"
	"github.com/ecsql/ecsql/mirror"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

var screenshot = flag.String("screenshot", "", "play against bots, and write a picture to this `file`")

const serverVariable = "ECSQL_ARENA_SERVER"

// TestMain also serves as the arena's process, which ends with its parent.
func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) == "" {
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	main()
}

type process struct {
	*exec.Cmd
	db, url, address string
}

func start(t *testing.T, db, address string, bots int) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{Cmd: exec.Command(self, "-db", db, "-listen", address, "-bots", fmt.Sprint(bots)), db: db}
	p.Env = append(os.Environ(), serverVariable+"=1")
	p.Stderr = os.Stderr
	_, err = p.StdinPipe()
	must(t, err)
	out, err := p.StdoutPipe()
	must(t, errors.Join(err, p.Start()))
	t.Cleanup(p.kill)
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	p.url = strings.TrimSpace(line)
	p.address = strings.Trim(strings.TrimPrefix(p.url, "http:"), "/")
	return p
}

func startNew(t *testing.T, bots int) *process {
	return start(t, filepath.Join(t.TempDir(), "arena.db"), "127.0.0.1:0", bots)
}

func (p *process) kill() { _, _ = p.Process.Kill(), p.Wait() }

// awaitSaved waits until a condition holds in the arena's file.
func (p *process) awaitSaved(t *testing.T, condition string, args ...any) {
	t.Helper()
	eventually(t, condition, func() (holds bool) {
		w, err := store.Open(p.db, store.Options{ReadOnly: true})
		must(t, err)
		defer w.Close()
		must(t, w.View(func(tx *store.Tx) error { return tx.Get(&holds, "SELECT ("+condition+") IS TRUE", args...) }))
		return holds
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for: %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A player works a tab with the keyboard and the mouse. Its scripts only read.
type player struct {
	*browser.Tab
	t *testing.T
}

type point struct{ X, Y float64 }

func (p player) enter(name string) {
	p.Do(chromedp.Focus("input"))
	browser.Evaluate[bool](p.Tab, fmt.Sprintf(`document.activeElement.select(), document.execCommand("insertText", false, %q)`, name))
	p.Do(chromedp.KeyEvent("\r"))
}

func (p player) join(name string) {
	p.toFront()
	p.enter(name)
	p.Await(`!document.querySelector("#self").hidden`)
	browser.Evaluate[bool](p.Tab, `(async () => {
		({ game: window.game } = await import("./main.js"));
		({ placeOf: window.placeOf } = await import("./draw.js"));
		window.me = () => game.entities.get(game.me);
		window.named = (name) => [...game.entities.values()].find((e) => e.player?.name === name);
		window.text = (selector) => document.querySelector(selector).textContent;
		return true;
	})()`)
}

func (p player) toFront() {
	_, err := chromedp.Call(p.Context, page.BringToFront, struct{}{})
	must(p.t, err)
}

func (p player) key(code string, down bool) {
	event := input.DispatchKeyEventParams{Type: "keyUp", Code: code}
	if down {
		event.Type = "rawKeyDown"
	}
	_, err := chromedp.Call(p.Context, input.DispatchKeyEvent, event)
	must(p.t, err)
}

// way returns the way to the nearest entity e that meets a condition, or else to the middle.
func (p player) way(condition string) point {
	return browser.Evaluate[point](p.Tab, `[...game.entities.values()].filter((e) => e !== me() && e.position && (`+condition+`))
		.map((e) => ({ X: e.position.x - me().position.x, Y: e.position.y - me().position.y }))
		.sort((a, b) => Math.hypot(a.X, a.Y) - Math.hypot(b.X, b.Y))[0] ?? { X: -me().position.x, Y: -me().position.y }`)
}

// stride holds a key for about as long as it takes to go some way along its longer axis.
func (p player) stride(way point) {
	code := map[bool]string{true: "KeyD", false: "KeyA"}[way.X > 0]
	length := math.Abs(way.X)
	if math.Abs(way.Y) > length {
		code = map[bool]string{true: "ArrowDown", false: "ArrowUp"}[way.Y > 0]
		length = math.Abs(way.Y)
	}
	p.key(code, true)
	time.Sleep(time.Duration(0.8 * length / walkSpeed * float64(time.Second)))
	p.key(code, false)
}

func (p player) shoot(way point) {
	scale := 100 / max(math.Hypot(way.X, way.Y), 1)
	p.Do(chromedp.MouseClickXY(550+way.X*scale, 350+way.Y*scale))
}

func (p player) holds(expression string) bool {
	return browser.Evaluate[bool](p.Tab, "Boolean("+expression+")")
}

// own describes all that a restart must keep.
func (p player) own() string {
	return browser.Evaluate[string](p.Tab, `JSON.stringify([game.me, me(), text("#bag")])`)
}

func TestTwoTabsPlayThroughAKill(t *testing.T) {
	chromium := browser.Start(t)
	server := startNew(t, 0)
	const markup = "<i>bob</i>"
	bob := player{browser.Open(t, chromium, server.url), t}
	bob.enter("   ")
	bob.Await(`document.querySelector("#status").textContent === "a name has 1 to 16 letters"`)
	bob.join(markup)
	ann := player{browser.Open(t, chromium, server.url), t}
	ann.join("ann")
	bob.Await(`named("ann")`)

	// Between two ticks, Bob's page draws Ann where no patch has put her.
	browser.Evaluate[bool](bob.Tab, `game.addEventListener("patch", () => {
		const [handle, e] = [...game.entities].find(([, e]) => e.player?.name === "ann") ?? [];
		window.glided ||= e && placeOf(handle).x !== e.position.x && placeOf(handle).x % 1 !== 0;
	}), true`)
	eventually(t, "a glide", func() bool {
		ann.stride(point{X: math.Copysign(60, ann.way("false").X)})
		return bob.holds("window.glided")
	})

	eventually(t, "a kill", func() bool {
		if way := ann.way("e.player"); math.Hypot(way.X, way.Y) > 250 {
			ann.stride(point{way.X / 2, way.Y / 2})
		} else {
			ann.shoot(way)
		}
		return ann.holds("me().player.score === 3")
	})
	bob.Await(`text("#self h2") === "Score 0, falls 1"`)
	bob.Await(`text("#ranks ol") === "ann3` + markup + `0"`)

	eventually(t, "two items", func() bool {
		ann.stride(ann.way("e.item"))
		return ann.holds(`document.querySelectorAll("#bag button").length >= 2`)
	})
	if !bob.holds(`[...game.entities.values()].every((e) => !e.carried || e.carried.by === game.me) && !named("ann")?.player.score`) {
		t.Error("Bob sees Ann's bag or her own score")
	}
	first := browser.Evaluate[int64](ann.Tab, `[...game.entities].find(([, e]) => e.carried)[0]`)
	ann.key("Digit1", true)
	ann.key("Digit1", false)
	ann.Await(fmt.Sprintf("!game.entities.has(%d)", first))

	// Once the last bolt is gone nothing moves, and the file soon has all that they see.
	ann.Await(`![...game.entities.values()].some((e) => e.bolt)`)
	server.awaitSaved(t, "NOT EXISTS (SELECT 1 FROM bolt) AND NOT EXISTS (SELECT 1 FROM entity WHERE handle = ?)", first)
	before := [2]string{ann.own(), bob.own()}
	server.kill()
	ann.Await(`text("#status").startsWith("Connecting")`)
	bob.Await(`text("#status").startsWith("Connecting")`)
	server = start(t, server.db, server.address, 0)
	ann.Await(`text("#status") === ""`)
	bob.Await(`text("#status") === ""`)
	if after := [2]string{ann.own(), bob.own()}; after != before {
		t.Errorf("they were\n%s\nand are\n%s", before, after)
	}
	x := browser.Evaluate[float64](ann.Tab, "me().position.x")
	eventually(t, "a step", func() bool {
		ann.stride(point{X: math.Copysign(30, -x)})
		return ann.holds(fmt.Sprintf("me().position.x !== %v", x))
	})

	// Ann leaves, is unloaded with her bag, and is found again by her name.
	const kept = `JSON.stringify([game.me, me().player])`
	was := browser.Evaluate[string](ann.Tab, kept)
	ann.Do(chromedp.Navigate(server.url))
	server.awaitSaved(t, "(SELECT count(*) FROM unloaded.player JOIN unloaded.carried ON carried.by = player.handle WHERE name = 'ann') > 0")
	ann.Await(`document.querySelector("input").value === "ann"`)
	ann.join(" ann ")
	if is := browser.Evaluate[string](ann.Tab, kept); is != was || ann.holds(`text("#bag") === ""`) {
		t.Errorf("Ann was %s, and is %s", was, ann.own())
	}
}

func TestNoDirectionIsFasterThanAnother(t *testing.T) {
	for _, x := range []float64{0, math.SmallestNonzeroFloat64, 1e-160, 1, math.MaxFloat64} {
		v := towards(schema.Vec2{X: x, Y: -x}, walkSpeed)
		if speed := math.Hypot(v.X, v.Y); speed > walkSpeed+1e-9 || math.IsNaN(speed) {
			t.Errorf("the direction (%v, -%[1]v) gives the speed %v", x, speed)
		}
	}
}

func TestBotsScore(t *testing.T) {
	server := startNew(t, 3)
	client, err := mirror.Dial(t.Context(), "ws://"+server.address+"/mirror/?name=watcher", mirror.DialOptions{})
	must(t, err)
	defer client.Close()
	eventually(t, "a bot on top of the leaderboard", func() (leads bool) {
		must(t, client.World().View(func(tx *store.Tx) error {
			return tx.Get(&leads, `SELECT count(*) FROM rank WHERE instance = 0 AND name LIKE 'bot _' AND score > 0`)
		}))
		return leads
	})
}

func TestScreenshot(t *testing.T) {
	if *screenshot == "" {
		t.Skip("-screenshot names no file")
	}
	ann := player{browser.Open(t, browser.Start(t), startNew(t, 8).url), t}
	ann.join("ann")
	eventually(t, "a lively scene", func() bool {
		ann.stride(ann.way("e.item"))
		ann.shoot(ann.way("e.player"))
		return ann.holds(`game.tick > 200 && text("#bag").length > 20 && [...game.entities.values()].filter((e) => e.player).length > 1`)
	})
	picture, err := chromedp.Run(ann.Context, chromedp.CaptureScreenshot())
	must(t, err)
	must(t, os.WriteFile(*screenshot, picture, 0o644))
}
