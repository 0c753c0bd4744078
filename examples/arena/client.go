package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// Names are printed on other players' terminals, so they hold no control characters.
var validName = regexp.MustCompile(`^[\pL\pN_-]{1,32}$`)

// A client is one connection. All that it has belongs to its own goroutine, so a slow one delays nobody else.
type client struct {
	*game
	out  *bufio.Writer
	me   store.Handle
	seen *store.EntitySet // nil until it joins
}

// attend serves a connection until it or the server ends.
func attend(ctx context.Context, g *game, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })
	c := &client{game: g, out: bufio.NewWriter(conn)}
	defer c.depart()

	lines, glance := readLines(ctx, conn), time.Tick(time.Second/30)
	for {
		var err error
		select {
		case line, open := <-lines:
			if !open {
				return
			}
			err = errors.Join(allowWrites(conn), c.answer(line))
		case <-glance:
			err = errors.Join(allowWrites(conn), c.look())
		}
		if err != nil || c.out.Flush() != nil {
			return
		}
	}
}

// allowWrites sets the time after which a client that does not read is dropped.
func allowWrites(conn net.Conn) error { return conn.SetWriteDeadline(time.Now().Add(5 * time.Second)) }

// readLines ends at the end of the input, or at a line of over 64 KiB.
func readLines(ctx context.Context, conn net.Conn) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for in := bufio.NewScanner(conn); in.Scan(); {
			select {
			case lines <- in.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

func (c *client) answer(line string) error {
	reply := "ok"
	if err := c.obey(strings.Fields(line)); err != nil {
		reply = "error " + err.Error()
	}
	_, err := fmt.Fprintln(c.out, reply)
	return err
}

func (c *client) obey(words []string) error {
	switch joined := c.seen != nil; {
	case !joined && len(words) == 2 && words[0] == "join":
		return c.enter(words[1])
	case !joined:
		return errors.New(`say "join NAME" first`)
	case len(words) == 3 && words[0] == "go":
		x, errX := strconv.ParseFloat(words[1], 64)
		y, errY := strconv.ParseFloat(words[2], 64)
		if errX == nil && errY == nil {
			return c.sendTo(c.me, Goal{x, y})
		}
	}
	return errors.New(`say "go X Y", with two numbers`)
}

func (c *client) enter(name string) (err error) {
	if !validName.MatchString(name) {
		return errors.New("a name is up to 32 letters, digits, dashes and underscores")
	}
	if c.me, err = c.join(name); err == nil {
		c.seen = store.NewEntitySet(c.loop.World(), store.Only(c.me), c.player, c.position)
	}
	return err
}

// look sends what has changed around the player, and centres the next look on where it is now.
func (c *client) look() error {
	if c.seen == nil {
		return nil
	}
	delta, err := c.seen.Apply()
	if err != nil {
		return err
	}
	for _, h := range delta.Added {
		c.tell("come", h)
	}
	for _, changed := range delta.Changed {
		c.tell("move", changed.Handle)
	}
	for _, removed := range delta.Removed {
		player, _ := c.player.In(c.seen, removed.Handle)
		fmt.Fprintln(c.out, "gone", player.Name)
	}
	at, _ := c.position.In(c.seen, c.me)
	c.seen.SetCondition(store.Or(store.Only(c.me), store.And(store.With(c.online), store.WithinRadius(at.X, at.Y, sight))))
	return nil
}

func (c *client) tell(what string, h store.Handle) {
	player, _ := c.player.In(c.seen, h)
	at, _ := c.position.In(c.seen, h)
	fmt.Fprintf(c.out, "%s %s %.1f %.1f\n", what, player.Name, at.X, at.Y)
}

func (c *client) depart() {
	if c.seen == nil {
		return
	}
	c.seen.Close()
	if err := c.leave(c.me); err != nil && !errors.Is(err, subsystems.ErrStopped) {
		log.Println(err)
	}
}
