// Package metrics gives the figures of a world and of its loop to Prometheus. It is a package of its own so that a game
// without it does not link the client library.
//
//	prometheus.MustRegister(metrics.ForLoop(loop))
//	http.Handle("/metrics", promhttp.Handler())
//
// A scrape reads [store.World.Stats] or [subsystems.Loop.Stats], and so waits for no tick and no save. For several
// worlds in one process, tell them apart with [prometheus.WrapRegistererWith]. docs/operations.md lists the metrics.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// ForWorld returns a collector of what a world holds and what saving it costs.
func ForWorld(w *store.World) prometheus.Collector {
	return collector(func(out *output) { worldMetrics(out, w.Stats()) })
}

// ForLoop returns a collector of a loop's ticks, subsystems and commands, and of all that [ForWorld] has of its world.
func ForLoop(l *subsystems.Loop) prometheus.Collector {
	return collector(func(out *output) {
		stats := l.Stats()
		worldMetrics(out, stats.Stats)
		loopMetrics(out, stats, l.Paused())
	})
}

// A collector is a function that names every metric, with its present values.
type collector func(*output)

func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	c(&output{descriptions: descriptions})
}

func (c collector) Collect(values chan<- prometheus.Metric) { c(&output{values: values}) }

// An output takes either descriptions or values.
type output struct {
	descriptions chan<- *prometheus.Desc
	values       chan<- prometheus.Metric
}

func (o *output) describe(name, help string, labels ...string) *prometheus.Desc {
	description := prometheus.NewDesc("ecsql_"+name, help, labels, nil)
	if o.descriptions != nil {
		o.descriptions <- description
	}
	return description
}

func (o *output) send(m prometheus.Metric) {
	if o.values != nil {
		o.values <- m
	}
}

// family declares a metric, and returns a function that gives it a value for some values of its labels.
func (o *output) family(kind prometheus.ValueType, name, help string, labels ...string) func(value float64, labels ...string) {
	description := o.describe(name, help, labels...)
	return func(value float64, labels ...string) {
		m, err := prometheus.NewConstMetric(description, kind, value, labels...)
		if err != nil { // A subsystem's name may not be UTF-8.
			m = prometheus.NewInvalidMetric(description, err)
		}
		o.send(m)
	}
}

func (o *output) gauge(name, help string, value float64) {
	o.family(prometheus.GaugeValue, name, help)(value)
}

func (o *output) counter(name, help string, value float64) {
	o.family(prometheus.CounterValue, name, help)(value)
}
