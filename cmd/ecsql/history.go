package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/store"
)

// A momentFlag is the value of --at.
type momentFlag store.Moment

func addAtFlag(cmd *cobra.Command, at *store.Moment) {
	cmd.Flags().Var((*momentFlag)(at), "at", "take the world as it was at this `TICK|TIME` of its history, such as 412, \"2025-01-02 15:04\" (UTC) or \"10m ago\"")
}

func (m *momentFlag) Type() string { return "moment" }

func (m *momentFlag) String() string {
	if store.Moment(*m).IsZero() {
		return ""
	}
	return store.Moment(*m).String()
}

func (m *momentFlag) Set(text string) error {
	moment, err := store.ParseMoment(text)
	*m = momentFlag(moment)
	return err
}

// A historyFlag is the value of --history: a length of time, or off.
type historyFlag time.Duration

func (h *historyFlag) Type() string { return "history" }

func (h *historyFlag) String() string {
	switch length := time.Duration(*h); length {
	case 0:
		return ""
	case store.NoHistory:
		return "off"
	default:
		return length.String()
	}
}

func (h *historyFlag) Set(text string) error {
	if strings.EqualFold(text, "off") {
		*h = historyFlag(store.NoHistory)
		return nil
	}
	length, err := parseLength(text)
	if err != nil || length <= 0 {
		return errors.New("it must be a time with its unit, such as 30m, 24h or 7d, or else off")
	}
	*h = historyFlag(length)
	return nil
}

// parseLength is time.ParseDuration that also takes whole days.
func parseLength(text string) (time.Duration, error) {
	number, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(number, 10, 16)
	return time.Duration(days) * 24 * time.Hour, err
}

// printHistory says how much of its past the world's file keeps, if any.
func (r *run) printHistory(w *store.World) error {
	t, err := w.Timeline()
	switch {
	case err != nil:
		return err
	case t.History > 0:
		fmt.Fprintf(os.Stderr, "%s keeps %v of history, in at most %d MiB\n", r.db, t.History, t.MaxSavedBytes>>20)
	case r.historyMiB > 0:
		fmt.Fprintf(os.Stderr, "warning: %s keeps no history, so --history-mib does nothing; --history turns it on\n", r.db)
	}
	return nil
}

// What ecsql run --serve holds in memory for the explorer's timeline.
const (
	keptSeconds  = 10
	maxKeptTicks = 10_000
	keptBytes    = 256 << 20
)

func keptTicks(rate float64) int { return int(min(math.Ceil(keptSeconds*rate), maxKeptTicks)) }
