// Arena is a small game server on loopback. Start it, and connect from other terminals with "nc 127.0.0.1 7777".
//
// A client sends a command to a line, and each is answered with "ok" or "error WHY":
//
//	join NAME    enter the arena, where that player last stood
//	go X Y       walk there
//
// It is told what happens within 50 units of its player, that player included:
//
//	come NAME X Y
//	move NAME X Y
//	gone NAME
//
// Stop the server with Ctrl-C, or kill it: it starts again with everybody where they were.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

func main() {
	db := flag.String("db", "arena.db", "the world's `file`")
	port := flag.Int("port", 7777, "the port on 127.0.0.1; 0 picks a free one")
	flag.Parse()
	listener, err := listen(*port)
	if err != nil {
		log.Fatal(err)
	}
	log.Println("listening on", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := serve(ctx, listener, *db, 30); err != nil {
		log.Fatal(err)
	}
}

// listen takes no host, since anybody who can connect can play as anybody.
func listen(port int) (net.Listener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

// serve runs the game until the context is done or a tick fails, and closes the listener.
func serve(ctx context.Context, listener net.Listener, db string, rate float64) error {
	g, err := openGame(db, rate)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	ctx, stop := context.WithCancel(ctx)
	var clients sync.WaitGroup
	var acceptErr error
	clients.Go(func() {
		defer stop()
		for {
			conn, err := listener.Accept()
			if err != nil {
				if ctx.Err() == nil {
					acceptErr = err
				}
				return
			}
			clients.Go(func() { attend(ctx, g, conn) })
		}
	})
	err = g.loop.Run(ctx)
	stop()
	listener.Close()
	clients.Wait()
	return errors.Join(err, acceptErr, g.loop.World().Close())
}
