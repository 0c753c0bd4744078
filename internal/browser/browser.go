// Package browser drives headless Chromium, for tests.
package browser

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// patience only ends a test that has failed.
const patience = time.Minute

// Start returns the context of a browser that can reach nothing but 127.0.0.1, and ends with the test. Without Chromium
// it skips the test, unless the variable CI is set.
func Start(t *testing.T) context.Context {
	t.Helper()
	ctx, stop := Launch(t)
	t.Cleanup(stop)
	return ctx
}

// Launch is [Start] for a browser that several tests share. It runs until stop is called.
func Launch(t *testing.T, more ...chromedp.ExecAllocatorOption) (ctx context.Context, stop func()) {
	t.Helper()
	// The defaults turn off background networking and sync.
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(find(t)), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}, more)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(allocator)
	stop = func() {
		stopBrowser()
		stopAllocator()
	}
	if err := chromedp.Do(ctx, quiet, chromedp.Navigate("about:blank")); err != nil {
		stop()
		t.Fatal(err)
	}
	return ctx, stop
}

// quiet stops a tab from reporting each request and each frame of a WebSocket, which costs more than they do. Those that
// fail still reach the console.
func quiet(ctx context.Context, tab *chromedp.Target) (chromedp.Void, error) {
	_, err := cdp.Call(ctx, tab, network.Disable, cdp.Empty{})
	return chromedp.Void{}, err
}

func find(t *testing.T) string {
	t.Helper()
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "Chromium is not on PATH, and CHROMIUM does not name it"
	if os.Getenv("CI") != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// A Tab is one page of a browser. Whatever goes wrong in it fails its test.
type Tab struct {
	Context context.Context
	t       *testing.T
}

// Open shows a page in a new tab until the test ends.
func Open(t *testing.T, browser context.Context, url string) *Tab {
	t.Helper()
	ctx, stop := chromedp.NewContext(browser)
	t.Cleanup(stop)
	tab := &Tab{ctx, t}
	tab.Do(quiet, chromedp.EmulateViewport(1100, 700), chromedp.Navigate(url))
	return tab
}

// Do takes some steps.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if err := chromedp.Do(tab.Context, steps...); err != nil {
		tab.t.Fatal(err)
	}
}

// Evaluate returns the value of an expression, or of the promise that it gives.
func Evaluate[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.Context, 2*patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		tab.t.Fatalf("%.300s: %v", expression, err)
	}
	return value
}

// Await returns once an expression is truthy.
func (tab *Tab) Await(expression string) {
	tab.t.Helper()
	deadline := time.Now().Add(patience)
	for !Evaluate[bool](tab, "(async () => Boolean(await ("+expression+")))()") {
		if time.Now().After(deadline) {
			tab.t.Fatalf("%s stays false", expression)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
