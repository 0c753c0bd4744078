//go:build !linux

package sqlite

// WriteBackEarly does nothing, since only Linux can start a file's writes without waiting for them.
func (c *Conn) WriteBackEarly() (done bool) { return false }
