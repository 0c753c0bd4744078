package main

import (
	"fmt"
	"io"
	"math"
	"strings"
)

// result is a row's figures. Less is better.
type result struct {
	ours     float64
	baseline float64 // 0 for a plain figure
	unit     unit
}

func (r result) formatBaseline() string {
	if r.baseline == 0 {
		return ""
	}
	return r.unit.format(r.baseline)
}

// unit is one of the constants, or any word to print after a figure.
type unit string

const (
	inSeconds unit = "s"
	inBytes   unit = "B"
)

func (u unit) format(v float64) string {
	prefixes := []string{""}
	switch u {
	case inSeconds:
		v, prefixes = v*1e9, []string{"n", "µ", "m", ""}
	case inBytes:
		prefixes = []string{"", "k", "M", "G"}
	}
	for math.Abs(v) >= 999.5 && len(prefixes) > 1 {
		v, prefixes = v/1000, prefixes[1:]
	}
	return fmt.Sprintf("%s %s%s", threeDigits(v), prefixes[0], u)
}

func threeDigits(v float64) string {
	if math.Abs(v) >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// target is what a row must reach. The zero target only states the figures.
type target struct {
	bound bound
	limit float64
}

type bound int

const (
	unbounded bound = iota
	ratioCeiling
	speedupFloor
	figureCeiling
)

// atMost holds if ours is at most so many times the baseline.
func atMost(times float64) target { return target{ratioCeiling, times} }

// faster holds if the baseline is at least so many times ours.
func faster(times float64) target { return target{speedupFloor, times} }

// figureAtMost holds if ours, a plain figure, is at most limit.
func figureAtMost(limit float64) target { return target{figureCeiling, limit} }

func (t target) judge(r result) (ratio, goal, holds string) {
	if r.baseline != 0 {
		ratio = threeDigits(r.ours/r.baseline) + "x"
	}
	var ok bool
	switch t.bound {
	case unbounded:
		return ratio, "", ""
	case ratioCeiling:
		goal, ok = fmt.Sprintf("at most %gx", t.limit), r.ours <= t.limit*r.baseline
	case speedupFloor:
		better := "faster"
		if r.unit == inBytes {
			better = "fewer"
		}
		ratio = threeDigits(r.baseline/r.ours) + "x " + better
		goal, ok = fmt.Sprintf("%gx %s", t.limit, better), r.baseline >= t.limit*r.ours
	case figureCeiling:
		goal, ok = "at most "+r.unit.format(t.limit), r.ours <= t.limit
	}
	if ok {
		return ratio, goal, "yes"
	}
	return ratio, goal, "NO"
}

// table writes Markdown in columns of fixed widths.
type table struct {
	w      io.Writer
	widths []int
}

func (t table) header(names ...string) {
	t.line(names...)
	rules := make([]string, len(names))
	for i := range rules {
		rules[i] = strings.Repeat("-", t.widths[i])
	}
	t.line(rules...)
}

func (t table) line(cells ...string) {
	for i, cell := range cells {
		fmt.Fprintf(t.w, "| %-*s ", t.widths[i], cell)
	}
	fmt.Fprintln(t.w, "|")
}
