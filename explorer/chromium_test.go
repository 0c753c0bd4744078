package explorer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ecsql/ecsql/internal/browser"
)

// patience only ends a test that has failed.
const patience = time.Minute

// chromium is the browser that all tests share, since starting one costs more than any of them.
var chromium struct {
	ctx  context.Context
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

// sharedBrowser returns the context of a browser that can reach nothing but 127.0.0.1.
func sharedBrowser(t *testing.T) context.Context {
	t.Helper()
	if chromium.ctx == nil {
		// A new process for each page would cost more than most tests.
		chromium.ctx, chromium.stop = browser.Launch(t, chromedp.Flag("process-per-site", true), chromedp.Flag("renderer-process-limit", "1"))
	}
	return chromium.ctx
}

// A tab is the page as a user has it. Selectors are CSS.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	errors []string // of its scripts and its security policy
}

// openTab shows a page in the browser's one tab until the test ends, and fails the test if it reports an error.
func openTab(t *testing.T, url string) *tab {
	t.Helper()
	shared := sharedBrowser(t)
	ctx, stop := context.WithTimeout(shared, 5*patience)
	p := &tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for m, err := range messages {
			unanswered := strings.Contains(m.Text, "status of 422") || strings.Contains(m.Text, "net::ERR_")
			if err == nil && !unanswered && (m.Type == "error" || m.Type == chromedp.ConsoleException) {
				p.mu.Lock()
				p.errors = append(p.errors, m.Text)
				p.mu.Unlock()
			}
		}
	})
	t.Cleanup(func() {
		for _, text := range p.takeErrors() {
			t.Errorf("the page reports: %s", text)
		}
		p.illustrate("")
		evaluate[bool](p, "localStorage.clear(), true")
		stop()
		listening.Wait()
		must(t, chromedp.Do(shared, chromedp.Navigate("about:blank")))
	})
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(url))
	return p
}

func (p *tab) takeErrors() (errors []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	errors = p.errors
	p.errors = nil
	return errors
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

// script puts values into JavaScript.
func script(format string, values ...any) string {
	encoded := make([]any, len(values))
	for i, v := range values {
		encoded[i], _ = json.Marshal(v)
	}
	return fmt.Sprintf(format, encoded...)
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	got, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(p.t, err)
	return got
}

// await returns an expression's value once it is acceptable.
func await[T any](p *tab, expression string, acceptable func(T) bool) T {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if got := evaluate[T](p, expression); acceptable(got) {
			return got
		} else if time.Now().After(deadline) {
			p.t.Fatalf("%s stays %#v", expression, got)
		}
	}
}

// see waits until the visible text of an element holds want.
func (p *tab) see(selector, want string) {
	p.t.Helper()
	await(p, script(`((e) => e?.checkVisibility() ? e.innerText : "")(document.querySelector(%s))`, selector),
		func(got string) bool { return got != "" && strings.Contains(got, want) })
}

// middle waits for an element to be visible, and returns its middle.
func (p *tab) middle(selector string) (x, y float64) {
	p.t.Helper()
	at := await(p, script(`((e) => {
		if (!e?.checkVisibility()) return [];
		e.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = e.getBoundingClientRect();
		return [x + width / 2, y + height / 2];
	})(document.querySelector(%s))`, selector), func(at []float64) bool { return len(at) == 2 })
	return at[0], at[1]
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.middle(selector)))
}

// paste replaces what the focused field holds. It is much quicker than typing.
func (p *tab) paste(text string) {
	p.t.Helper()
	evaluate[bool](p, script(`document.activeElement.select(), document.execCommand("insertText", false, %s)`, text))
}

// enter pastes a text, and presses Enter.
func (p *tab) enter(text string) {
	p.t.Helper()
	p.paste(text)
	p.press("\r")
}

// press types keys. Unlike chromedp.KeyEvent, it lets the page keep a key from giving its character.
func (p *tab) press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		p.hold(key, 0)
	}
}

// hold presses a key until it has repeated so often.
func (p *tab) hold(key rune, repeats int) {
	p.t.Helper()
	events := kb.Encode(key)
	down, up := *events[0], *events[len(events)-1]
	down.Text = events[len(events)-2].Text
	send := func(event input.DispatchKeyEventParams) {
		_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, event)
		must(p.t, err)
	}
	send(down)
	down.AutoRepeat = new(true)
	for range repeats {
		p.settle()
		send(down)
	}
	send(up)
}

// settle returns once the handler has answered a request that was sent after all that the page has sent so far.
func (p *tab) settle() {
	p.t.Helper()
	evaluate[bool](p, `import("./api.js").then(({ call }) => call("status")).then(() => true)`)
}

// drag moves the mouse from one pixel to another with its button down.
func (p *tab) drag(fromX, fromY, toX, toY float64) {
	p.t.Helper()
	down := func(e *input.DispatchMouseEventParams) {
		chromedp.ButtonLeft(e)
		e.Buttons = 1
	}
	p.do(chromedp.MouseEvent("mousePressed", fromX, fromY, down, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", (fromX+toX)/2, (fromY+toY)/2, down),
		chromedp.MouseEvent("mouseMoved", toX, toY, down),
		chromedp.MouseEvent("mouseReleased", toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// choose picks an option of a menu, which then has the focus.
func (p *tab) choose(selector, value string) {
	p.t.Helper()
	await(p, script(`((menu, value) => {
		menu?.focus();
		return Object.assign(menu ?? {}, { value }).selectedIndex >= 0 && menu.dispatchEvent(new Event("change"));
	})(document.querySelector(%s), %s)`, selector, value), isTrue)
}

func isTrue(b bool) bool { return b }

// miss waits until no element of a kind is visible.
func (p *tab) miss(selector string) {
	p.t.Helper()
	await(p, script(`![...document.querySelectorAll(%s)].some((e) => e.checkVisibility())`, selector), isTrue)
}

// A rectangle is where an element is, in pixels.
type rectangle struct{ Left, Top, Right, Bottom float64 }

func (p *tab) rectangleOf(selector string) rectangle {
	p.t.Helper()
	return evaluate[rectangle](p, script(`(({ left, top, right, bottom }) => ({ Left: left, Top: top, Right: right, Bottom: bottom }))(
		document.querySelector(%s).getBoundingClientRect())`, selector))
}

func (r rectangle) holds(inner rectangle) bool {
	return inner.Left >= r.Left && inner.Top >= r.Top && inner.Right <= r.Right && inner.Bottom <= r.Bottom
}

func (p *tab) query(sql string) {
	p.t.Helper()
	p.click("#sql")
	p.enter(sql)
}

func (p *tab) colourBy(choice string) {
	p.t.Helper()
	p.choose("#colour", choice)
}

// awaitPixels waits until the number of a canvas's pixels that are close to a colour is acceptable.
func (p *tab) awaitPixels(selector string, rgb [3]int, acceptable func(int) bool) int {
	p.t.Helper()
	return await(p, script(`((canvas, rgb) => {
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		let count = 0;
		for (let i = 0; i < data.length; i += 4) {
			if (data[i + 3] > 200 && rgb.every((c, j) => Math.abs(data[i + j] - c) < 8)) count++;
		}
		return count;
	})(document.querySelector(%s), %s)`, selector, rgb), acceptable)
}
