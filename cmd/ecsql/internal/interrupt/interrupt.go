// Package interrupt gives signals two steps: the first asks the work to stop, and the second ends the process.
package interrupt

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// echo is how soon after a signal another counts as the same. A program such as timeout signals both a process and its
// group.
const echo = 50 * time.Millisecond

// Context returns a context that ends at the first of the signals. At the second, until stop is called, it calls
// beforeExit, which may be nil, and ends the process, whatever that is doing. A world survives that as it does a kill.
func Context(parent context.Context, beforeExit func(), signals ...os.Signal) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	received := make(chan os.Signal, 2)
	signal.Notify(received, signals...)
	go func() {
		var first time.Time
		for s := range received {
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if time.Since(first) > echo {
				exit(s, beforeExit)
			}
		}
	}()
	return ctx, sync.OnceFunc(func() {
		signal.Stop(received)
		close(received)
		cancel()
	})
}

// AtOnce is for work that cannot be asked to stop. At the first of the signals, until stop is called, it calls
// beforeExit and ends the process.
func AtOnce(beforeExit func(), signals ...os.Signal) (stop func()) {
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals...)
	go func() {
		for s := range received {
			exit(s, beforeExit)
		}
	}()
	return func() {
		signal.Stop(received)
		close(received)
	}
}

func exit(s os.Signal, beforeExit func()) {
	// A terminal or a pipe that takes no more must not keep the process alive.
	done := make(chan struct{})
	go func() {
		defer close(done)
		if beforeExit != nil {
			beforeExit()
		}
		fmt.Fprintln(os.Stderr, "\necsql: ended at once; what was not yet saved is lost")
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	number, _ := s.(syscall.Signal)
	os.Exit(128 + int(number)) // as shells report a process that a signal has ended
}
