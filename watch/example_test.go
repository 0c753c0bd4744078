package watch_test

import (
	"context"
	"log"
	"os"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/watch"
)

func Example() {
	game, err := loader.Load(os.DirFS("game"))
	if err != nil {
		log.Fatal(err)
	}
	w, err := store.Open("world.db", store.Options{Schema: game.Schema, Init: game.Populate})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	if err := play(context.Background(), w, game); err != nil {
		log.Print(err)
	}
}

func play(ctx context.Context, w *store.World, game *loader.Game) (err error) {
	var watcher *watch.Watcher
	loop := subsystems.NewLoop(w, subsystems.Options{
		OnError: func(err error) error { return watcher.OnError(err) },
	})
	for _, s := range game.Subsystems {
		if err := loop.Add(subsystems.SQLFile(s.Name, s.Path, s.Text)); err != nil {
			return err
		}
	}
	watcher, err = watch.Start(loop, game, "game", watch.Options{Rebalance: true})
	if err != nil {
		return err
	}
	defer watcher.Close()
	return loop.Run(ctx)
}
