package store

// Clamp is about to move here.
func (in insideTx) Clamp() { in.Of.Clamp() }
