package metrics_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/ecsql/ecsql/metrics"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLoop(t *testing.T) *subsystems.Loop {
	t.Helper()
	s, err := schema.New()
	check(t, err)
	w, err := store.Open(filepath.Join(t.TempDir(), "w.db"), store.Options{Schema: s})
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return subsystems.NewLoop(w, subsystems.Options{})
}

func serve(mux *http.ServeMux, loop *subsystems.Loop) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.ForLoop(loop))
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}

func scrape(t *testing.T, handler http.Handler) string {
	t.Helper()
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if answer.Code != http.StatusOK {
		t.Fatal(answer.Body)
	}
	return answer.Body.String()
}

func TestAScrapeHasTheLoopsFigures(t *testing.T) {
	loop := newLoop(t)
	mux := http.NewServeMux()
	serve(mux, loop)
	failure := errors.New("no")
	check(t, loop.Add(
		subsystems.SQL("spawn", "INSERT INTO entity(x) VALUES (1), (2)"),
		subsystems.Func(`"flaky"`, func(*subsystems.Tick) error { return failure }).Isolated(),
		subsystems.Func("strict", func(t *subsystems.Tick) error {
			if t.Number == 4 {
				return failure
			}
			return nil
		})))
	loop.Submit(func(*subsystems.Tick) error { return failure })
	for range 3 {
		loop.Submit(func(*subsystems.Tick) error { return nil })
		check(t, loop.Step())
	}
	if err := loop.Step(); !errors.Is(err, failure) {
		t.Fatalf("tick 4 gave %v", err)
	}
	loop.Submit(func(*subsystems.Tick) error { return nil })
	loop.Pause()

	text := scrape(t, mux)
	for _, line := range []string{
		"ecsql_tick 3", "ecsql_entities 6", `ecsql_component_entities{component="position"} 6`, "ecsql_paused 1",
		"ecsql_ticks_total 3", "ecsql_failed_ticks_total 1", "ecsql_failed_saves_total 0", "ecsql_queued_commands 1",
		`ecsql_commands_total{outcome="done"} 3`, `ecsql_commands_total{outcome="failed"} 1`,
		`ecsql_isolated_failures_total{subsystem="\"flaky\""} 3`, `ecsql_isolated_failures_total{subsystem="spawn"} 0`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("there is no line %s", line)
		}
	}

	manual, err := os.ReadFile("../docs/operations.md")
	check(t, err)
	for _, name := range regexp.MustCompile(`(?m)^# TYPE ecsql_(\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(string(manual), "`"+name[1]+"`") {
			t.Errorf("the manual lacks %s", name[1])
		}
	}
	problems, err := testutil.CollectAndLint(metrics.ForLoop(loop))
	if err != nil || len(problems) > 0 {
		t.Errorf("Prometheus's linter says %v, %v", problems, err)
	}
}

func TestWorldsShareARegistryUnderLabels(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	north := newLoop(t)
	check(t, prometheus.WrapRegistererWith(prometheus.Labels{"zone": "north"}, registry).Register(metrics.ForLoop(north)))
	check(t, prometheus.WrapRegistererWith(prometheus.Labels{"zone": "south"}, registry).Register(metrics.ForWorld(newLoop(t).World())))
	check(t, north.Add(subsystems.SQL("late", "SELECT 1")))
	check(t, north.Step())
	text := scrape(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	for _, part := range []string{`ecsql_tick{zone="north"} 1`, `ecsql_tick{zone="south"} 0`, `{subsystem="late",zone="north"}`} {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %s", part)
		}
	}
}
