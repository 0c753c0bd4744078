package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress shows a bar for each step that takes more than a second.
type progress struct {
	out io.Writer // nil for no bars

	mu    sync.Mutex
	step  string
	since time.Time
	bar   *progressbar.ProgressBar
}

// newProgress returns a progress that draws on stderr if that is a terminal.
func newProgress() *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return &progress{}
	}
	return &progress{out: os.Stderr}
}

// report fits store.Options.Progress and loader.Progress. A total of 0 or less is unknown.
func (p *progress) report(step string, done, total int64) {
	if p.out == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if step != p.step {
		p.erase()
		p.step, p.since = step, time.Now()
	}
	if total > 0 && done >= total {
		p.erase()
		return
	}
	if time.Since(p.since) < time.Second {
		return
	}
	if total <= 0 {
		total = -1
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(step), progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	} else if total > 0 && total != p.bar.GetMax64() {
		p.bar.ChangeMax64(total)
	}
	_ = p.bar.Set64(done) // A bar that cannot be drawn is no reason to stop the work.
}

// clear takes the bar off the screen. Call it before printing anything else.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.step, p.bar = "", nil
}
