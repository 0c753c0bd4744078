//go:build !linux

package sqlite

// Only Linux can start a file's writes without waiting for them.
func (c *Conn) writeBackEarly(int32) (done bool) { return false }
