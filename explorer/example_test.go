package explorer_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"

	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func openWorld() *store.World {
	s, err := schema.New()
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open(store.Memory, store.Options{Schema: s})
	if err != nil {
		log.Fatal(err)
	}
	return w
}

func ExampleNew() {
	w := openWorld()
	defer w.Close()
	loop := subsystems.NewLoop(w, subsystems.Options{})

	mux := http.NewServeMux()
	mux.Handle("/debug/world/", explorer.New(w, explorer.Options{Loop: loop, Title: "Harbour"}))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "http://localhost/debug/world/", nil))
	fmt.Println(page.Code, page.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}

func ExampleListen() {
	w := openWorld()
	defer w.Close()
	loop := subsystems.NewLoop(w, subsystems.Options{})

	server, err := explorer.Listen("", w, explorer.Options{Loop: loop, Writable: true}) // or "7070" for a fixed port
	if err != nil {
		log.Print(err)
		return
	}
	defer server.Close() // before the world
	log.Print("the explorer is at ", server.URL())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := loop.Run(ctx); err != nil {
		log.Print(err)
	}
}
