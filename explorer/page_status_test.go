package explorer

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ecsql/ecsql/subsystems"
)

func isRate(text string) bool { return text != "–" }

func TestPageSaysWhenTheGameDoesNotPlay(t *testing.T) {
	loop := openFleet(t, threeSloops)
	var aground atomic.Bool
	must(t, loop.Add(subsystems.Func("sail", func(*subsystems.Tick) error {
		if aground.Load() {
			return errors.New("aground")
		}
		return nil
	})))
	var suspended sync.RWMutex
	h := New(loop.World(), Options{Loop: loop})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		suspended.RLock()
		defer suspended.RUnlock()
		h.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	ended := make(chan error, 1)
	go func() { ended <- loop.Run(t.Context()) }()
	p := openTab(t, server.URL)
	playing := func() {
		t.Helper()
		p.see("#pause", "Pause")
		await(p, `document.getElementById("rate").textContent`, isRate)
	}
	halted := func(reason string) {
		t.Helper()
		p.see("#halt", reason)
		p.see("#rate", "–")
		p.miss("#pause, #resume")
	}

	playing()
	func() {
		suspended.Lock()
		defer suspended.Unlock()
		halted("not answering")
	}()
	playing()
	aground.Store(true)
	halted(fmt.Sprint("ended: ", <-ended))
	server.Close()
	halted("not answering")
}

func TestPageShowsASlowRate(t *testing.T) {
	w := openFleet(t, threeSloops).World()
	loop := subsystems.NewLoop(w, subsystems.Options{Rate: 0.8})
	runLoop(t, loop)
	p := openTab(t, listen(t, w, Options{Loop: loop}))
	p.see("#rate", "0.8")

	// Without the loop, the page has only the ticks that it sees, here every 400 ms.
	for _, rate := range []float64{0.2, 0.8, 1.5, 60} {
		shown := evaluate[[]float64](p, script(`import("./rate.js").then(({ RateMeter }) => {
			const meter = new RateMeter();
			return Array.from({ length: 200 }, (_, i) => meter.measure(Math.floor(i * 0.4 * %s), i * 400)).filter(Boolean);
		})`, rate))
		if len(shown) < 150 {
			t.Errorf("a rate of %v is shown after only %d of 200 looks", rate, len(shown))
		}
		for _, got := range shown {
			if got < 0.95*rate || got > 1.05*rate {
				t.Fatalf("a rate of %v is shown as %v", rate, got)
			}
		}
	}
}

func TestPageChartsTheSlowestFirstWithTheirFaults(t *testing.T) {
	loop := openFleet(t, threeSloops)
	must(t, loop.Add(
		subsystems.SQL("rank", "SELECT rank() OVER (ORDER BY launched) FROM ship"),
		subsystems.Func("leak", func(*subsystems.Tick) error { return errors.New(markup) }).Isolated(),
		subsystems.Func("dawdle", func(*subsystems.Tick) error {
			time.Sleep(20 * time.Millisecond)
			return nil
		}),
	))
	must(t, loop.Step())
	must(t, loop.Step())
	p := openTab(t, listen(t, loop.World(), Options{Loop: loop}))
	p.see("#parts .part .remark:not(.error)", "rank:1:")
	p.see("#parts .part .remark:not(.error)", "not compiled")
	p.see("#parts .error", "Undone 2 times, last at tick 2: ")
	p.see("#parts .error", markup)
	shares := evaluate[[]int](p, `[...document.querySelectorAll("#parts .note")].map((e) => parseInt(e.textContent))`)
	for i := 1; i < len(shares); i++ {
		if shares[i] > shares[i-1] {
			t.Errorf("the parts' shares are %v", shares)
		}
	}
}
