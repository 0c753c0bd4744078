package main

import (
	"cmp"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress shows how a job is going, once it has taken a second: a bar for a step that reports, and else a spinner.
type progress struct {
	out io.Writer // nil to show nothing

	mu          sync.Mutex
	job, step   string // what await and report were told
	done, total int64
	stop        chan struct{} // nil while there is nothing to show
	shown       string        // the label of bar
	bar         *progressbar.ProgressBar
}

const (
	quietTime = time.Second
	frameTime = 100 * time.Millisecond
)

// newProgress returns a progress that draws on stderr if that is a terminal.
func newProgress() *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return &progress{}
	}
	return &progress{out: os.Stderr}
}

// await names the work that goes on, until clear, whenever no step is reporting.
func (p *progress) await(job string) *progress {
	p.update(func() { p.job = job })
	return p
}

// report fits store.Options.Progress and loader.Progress.
func (p *progress) report(step string, done, total int64) {
	if done >= total || total <= 0 {
		step = ""
	}
	p.update(func() {
		p.step = step
		p.done, p.total = done, total
	})
}

func (p *progress) update(change func()) {
	if p.out == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.stop == nil {
		p.stop = make(chan struct{})
		go p.animate(p.stop)
	}
}

func (p *progress) animate(stop chan struct{}) {
	for wait := quietTime; ; wait = frameTime {
		select {
		case <-stop:
			return
		case <-time.After(wait):
		}
		p.mu.Lock()
		if p.stop == stop {
			p.draw()
		}
		p.mu.Unlock()
	}
}

// draw ignores errors, since a bar that cannot be drawn is no reason to stop the work.
func (p *progress) draw() {
	const whole = 1000
	label := cmp.Or(p.step, p.job)
	total := int64(whole)
	if p.step == "" {
		total = -1
	}
	if label != p.shown {
		p.erase()
	}
	if label == "" {
		return
	}
	if p.bar == nil {
		p.shown = label
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(30),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	if total < 0 {
		_ = p.bar.Add(1)
	} else {
		_ = p.bar.Set64(int64(whole * float64(p.done) / float64(p.total)))
	}
}

// clear takes the bar off the screen. Call it before printing anything else.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	if p.stop != nil {
		close(p.stop)
	}
	p.job, p.step = "", ""
	p.stop = nil
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.shown = ""
	p.bar = nil
}
