package store

import "math"

// SetDT makes the transaction's SQL from now on that of a step of dt seconds: it has :dt, and may not use random() or
// the clock. Rows that are open are closed. Package subsystems calls it for a subsystem that does not run in every
// tick, and for commands that run without one.
func (in insideTx) SetDT(dt float64) {
	tx := in.Of
	if tx.writing("SetDT") == nil {
		return
	}
	if !(dt >= 0 && dt <= math.MaxFloat64) {
		tx.Fail(misuse("a step cannot take %v seconds", dt))
		return
	}
	tx.closeSQL()
	tx.ticking = true
	tx.dt = dt
}
