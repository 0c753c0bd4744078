// Package reader lends connections for reading what stays in a world's file, to any goroutine.
package reader

import (
	"errors"
	"sync"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file/format"
)

// Starting a transaction costs more than a lookup, so one stays open for the next read. It holds back checkpoints, so
// not for long.
const linger = 50 * time.Millisecond

const maxIdle = 4

// Always is a Hold that lasts until the next.
const Always = 1e6 * time.Hour

// ErrClosed is returned by a pool after Close. Package store documents it.
var ErrClosed = errors.New("world is closed")

// A Pool is the reading connections to one database.
type Pool struct {
	connect func() (*sqlite.Conn, error) // nil if it has borrowed its only connection
	single  bool

	mu        sync.Mutex
	returned  sync.Cond
	idle      []*Conn
	lent      int
	epoch     int64     // transactions from before it must end
	heldUntil time.Time // the transaction of a single connection stays until then
	timer     *time.Timer
	closed    bool
}

// Many returns a pool that connects as often as there are readers at once. Each read sees the last commit before Renew,
// or a later one.
func Many(connect func() (*sqlite.Conn, error)) *Pool { return newPool(connect, false) }

// Single returns a pool whose readers take turns at one connection, so that Hold can show them all the same commit.
func Single(connect func() (*sqlite.Conn, error)) *Pool { return newPool(connect, true) }

// Borrow is Single over a connection that stays open at Close. Nobody else may use it until then.
func Borrow(conn *sqlite.Conn) *Pool {
	p := newPool(nil, true)
	p.idle = []*Conn{{Conn: conn}}
	return p
}

func newPool(connect func() (*sqlite.Conn, error), single bool) *Pool {
	p := &Pool{connect: connect, single: single}
	p.returned.L = &p.mu
	return p
}

// Read calls fn in a read transaction. Others may wait for it, so fn must run no user's code, and must not call Read.
func (p *Pool) Read(fn func(*Conn) error) error {
	return p.Lookup(func(c *Conn) error {
		c.expires = time.Time{}
		return fn(c)
	})
}

// Lookup is Read for what is brief and comes in numbers. Its transaction lingers for the next.
func (p *Pool) Lookup(fn func(*Conn) error) error {
	c, err := p.take()
	if err != nil {
		return err
	}
	defer p.giveBack(c)
	if err := c.begin(); err != nil {
		return format.Classify(c.WithCause(err))
	}
	return format.Classify(c.WithCause(fn(c)))
}

func (p *Pool) take() (*Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.closed {
		if last := len(p.idle) - 1; last >= 0 {
			c := p.idle[last]
			p.idle = p.idle[:last]
			return p.lend(c), nil
		}
		if !p.single || p.lent == 0 {
			conn, err := p.connect()
			if err == nil {
				return p.lend(&Conn{Conn: conn}), nil
			}
			if p.lent == 0 { // Otherwise one of those will do, even if the file has lost its name.
				return nil, err
			}
		}
		p.returned.Wait()
	}
	return nil, ErrClosed
}

func (p *Pool) lend(c *Conn) *Conn {
	p.lent++
	if !c.reading {
		c.epoch = p.epoch
		c.expires = time.Now().Add(linger)
	}
	return c
}

func (p *Pool) giveBack(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent--
	p.returned.Broadcast()
	if len(p.idle) == maxIdle {
		_ = p.discard(c) // It was only read.
		return
	}
	p.idle = append(p.idle, c)
	p.expire()
}

// expire ends the idle transactions whose time is up, and sees to it that the others will be ended.
func (p *Pool) expire() {
	now := time.Now()
	for _, c := range p.idle {
		switch {
		case !c.reading:
		case c.epoch != p.epoch || now.After(c.expires) && now.After(p.heldUntil):
			c.end()
		case p.timer == nil:
			p.timer = time.AfterFunc(linger, p.tick)
		}
	}
}

func (p *Pool) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = nil
	p.expire()
}

// Renew ends the open transactions, so that later reads see all that is committed by now. It waits for no reader.
func (p *Pool) Renew() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.epoch++
	p.expire()
}

// Hold keeps the transaction of a single connection open for so long from now, in place of any earlier Hold.
func (p *Pool) Hold(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heldUntil = time.Now().Add(d)
}

// Extend is Hold, unless one that lasts [Always] is in force.
func (p *Pool) Extend(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Until(p.heldUntil) < Always/2 {
		p.heldUntil = time.Now().Add(d)
	}
}

// Prime opens a connection if there is none, so that the database can still be read once it has lost its name.
func (p *Pool) Prime() error {
	p.mu.Lock()
	primed := len(p.idle)+p.lent > 0
	p.mu.Unlock()
	if primed {
		return nil
	}
	return p.Read(func(*Conn) error { return nil })
}

// Close waits for the reads that are under way. A second Close does nothing.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for p.lent > 0 {
		p.returned.Wait()
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	for _, c := range p.idle {
		err = errors.Join(err, p.discard(c))
	}
	p.idle = nil
	return err
}

func (p *Pool) discard(c *Conn) error {
	c.end()
	c.closeCursors()
	if p.connect == nil {
		return nil
	}
	return c.Close()
}
