// Package playback has what package store tells package subsystems during a replay. Cause and Tx are the store's.
package playback

// A Cue is what a loop must run, as one transaction, to repeat a commit.
type Cue[Cause, Tx any] struct {
	Calls []Call[Cause, Tx] // in order
	Tick  bool              // its subsystems run after them
}

// A Call is a command that succeeded.
type Call[Cause, Tx any] struct {
	Cause Cause
	// Write does what a function did, which cannot be run again. It is nil for a named command.
	Write func(*Tx) error
}
