// Arena is a multiplayer game for the browser. Start it, and open the address that it prints in two tabs.
//
// Stop it with Ctrl-C, or kill it. When it is started again, the tabs carry on where they were.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

//go:embed page
var files embed.FS

func main() {
	db := flag.String("db", "arena.db", "the world's `file`")
	address := flag.String("listen", "127.0.0.1:7777", "the `address`; anybody who can reach it can play under any name")
	bots := flag.Int("bots", 0, "how many bots join in")
	flag.Parse()
	if err := run(*db, *address, *bots); err != nil {
		log.Fatal(err)
	}
}

func run(db, address string, bots int) (err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	g, err := openGame(db)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.loop.World().Close()) }()
	mirrors, err := g.serveMirrors()
	if err != nil {
		return err
	}
	defer mirrors.Close()
	page, err := fs.Sub(files, "page")
	if err != nil {
		return err
	}

	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(page))
	routes.Handle("/mirror/", mirrors)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer server.Close()
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.
	fmt.Printf("http://%s/\n", listener.Addr())

	var playing sync.WaitGroup
	defer playing.Wait()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i := range bots {
		playing.Go(func() {
			if err := runBot(ctx, fmt.Sprintf("ws://%s/mirror/?name=bot+%d", listener.Addr(), i+1)); ctx.Err() == nil {
				log.Printf("bot %d: %v", i+1, err)
			}
		})
	}
	return g.loop.Run(ctx)
}
