package save

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ecsql/ecsql/internal/sqlite"
)

const (
	walStart = 4 << 20 // of the WAL that is not yet in the database, at which a checkpoint starts
	// syncedWALStart is the same for a WAL that each save has synced. A checkpoint then waits only for the distinct pages,
	// so fewer cost less in all, and leave the disk to the saves.
	syncedWALStart = 48 << 20
	walCap         = 64 << 20 // of the WAL, at which a save waits for one
)

// A checkpointer moves the WAL into the database on a goroutine of its own, since that waits for the disk.
//
// The WAL starts over only when a save begins with all of it moved. Saves that follow each other closely never find that,
// so at the cap one of them waits; but not if a reader in another process is what holds the WAL, which then grows.
type checkpointer struct {
	measure  sqlite.Statement // on the writer's connection
	pageSize int64
	start    int64
	bytes    atomic.Int64
	held     atomic.Bool // the last checkpoint could not finish

	mu   sync.Mutex // held through a checkpoint
	conn *sqlite.Conn
	run  sqlite.Statement
	wake chan struct{}
	done chan struct{}
}

func startCheckpointer(path string, writer *sqlite.Conn, synced bool) (*checkpointer, error) {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	if err != nil {
		return nil, err
	}
	var pageSize int64
	if err := conn.Get(&pageSize, "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON; PRAGMA page_size"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	c := &checkpointer{
		pageSize: pageSize,
		start:    walStart,
		measure:  writer.Statement("PRAGMA wal_checkpoint(NOOP)"),
		conn:     conn,
		run:      conn.Statement("PRAGMA wal_checkpoint(PASSIVE)"),
		wake:     make(chan struct{}, 1), done: make(chan struct{}),
	}
	if synced {
		c.start = syncedWALStart
	}
	go func() {
		defer close(c.done)
		for range c.wake {
			c.checkpoint()
		}
	}()
	return c, nil
}

// checkpoint drops an error: the WAL still holds everything, and a save reports a disk that stays full.
func (c *checkpointer) checkpoint() {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := c.bytes.Load()
	result, err := c.run.Integers() // busy, frames, frames moved
	c.held.Store(err != nil || result[2]*c.pageSize < min(wanted, result[1]*c.pageSize))
}

func (c *checkpointer) makeRoom() {
	if c.bytes.Load() >= walCap && !c.held.Load() {
		c.checkpoint()
	}
}

// wrote is told of each save. After a failed one the WAL is emptied at once, since it may be what fills the disk.
func (c *checkpointer) wrote(failed bool) {
	if failed {
		c.checkpoint()
	}
	result, err := c.measure.Integers()
	if err != nil || result[1] < 0 {
		return
	}
	c.bytes.Store(result[1] * c.pageSize)
	if (result[1]-result[2])*c.pageSize >= c.start {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

// empty reports whether the WAL holds nothing, which after a commit only a truncating checkpoint brings about.
func (c *checkpointer) empty() bool {
	result, err := c.measure.Integers()
	return err == nil && result[1] == 0
}

// close leaves all in the database itself, and the WAL empty even if a reader keeps SQLite from removing it. It waits
// for no read that is under way: then the WAL stays.
func (c *checkpointer) close() error {
	close(c.wake)
	<-c.done
	conn := c.conn
	_, err := conn.Exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
	if err != nil {
		err = fmt.Errorf("all is saved, but some of it only in the -wal file, which must stay beside the world: %w", conn.WithCause(err))
	}
	return errors.Join(err, c.measure.Close(), c.run.Close(), conn.Close())
}
