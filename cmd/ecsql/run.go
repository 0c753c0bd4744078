package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A run is the flags of ecsql run, and its game.
type run struct {
	folder           gameFolder
	db               string
	game             *loader.Game
	fresh            bool
	serve, paused    bool
	watch, rebalance bool
	ticks, seed      int64
	historyMiB       uint32
	rate             float64
	store            store.Options
	explorer         explorerFlags
	zone             zoneFlags
	lease, maxLag    time.Duration
	given            func(flag string) bool
}

func runCommand() *cobra.Command {
	var r run
	cmd := &cobra.Command{
		Use:   "run DIR",
		Short: "Run a game's SQL subsystems on its world",
		Long: `Run opens the world, builds it from DIR if there is none, or upgrades it if it is old,
and says which. It then runs DIR/subsystems/*.sql once a tick: in real time until
Ctrl-C, or with --ticks that many more, flat out. At the end it prints a summary.

With --nats and --zone it leads that zone, or stands by until its leader is gone.`,
		Example: `  ecsql run pond --ticks 600
  ecsql run pond --serve --paused
  ecsql run pond --serve --writable --watch --rebalance
  ecsql run pond --history 24h
  ecsql run pond --mod mods/herons
  ecsql run pond --db trial.db --fresh --seed 7 --save-every 1s
  ecsql run pond --nats nats://127.0.0.1:4222 --zone north --db north-1.db`,
		Args:              arguments("DIR"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r.given = cmd.Flags().Changed
			if err := r.checkFlags(); err != nil {
				return err
			}
			r.folder.dir = args[0]
			r.folder = r.folder.withSave(r.db)
			r.game, err = r.folder.load()
			if err != nil {
				return err
			}
			r.setOptions()
			if r.given("nats") {
				ctx, stop := untilTerminated(cmd.Context(), os.Interrupt)
				defer stop()
				return r.joinZone(ctx)
			}
			w, err := r.open()
			if err != nil {
				return err
			}
			ctx, stop := untilTerminated(cmd.Context(), os.Interrupt)
			defer stop()
			return errors.Join(r.play(ctx, w), w.Close())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.db, "db", "world.db", "the world's `FILE`, or :memory: for none")
	flags.BoolVar(&r.fresh, "fresh", false, "build a new world, and replace the one that is there")
	flags.Int64Var(&r.ticks, "ticks", 0, "run `N` more ticks flat out, and not in real time")
	flags.Float64Var(&r.rate, "rate", 60, "`N` ticks make a second, so :dt is 1/N")
	flags.Int64Var(&r.seed, "seed", 0, seedUsage)
	flags.DurationVar(&r.store.SaveEvery, "save-every", 0, "save in the background at this `INTERVAL`, such as 1s, and not with each tick")
	flags.BoolVar(&r.store.Fsync, "fsync", false, "make each save survive a power cut")
	flags.Var((*historyFlag)(&r.store.History), "history", "have the file keep this `LENGTH` of its past from now on, such as 24h; off drops it")
	flags.Uint32Var(&r.historyMiB, "history-mib", 0, "keep at most `N` MiB of history (default: as the file says, or 1024)")
	flags.BoolVar(&r.store.InterpretSQL, "interpret", false, interpretUsage)
	flags.BoolVar(&r.watch, "watch", false, "reload subsystems and templates when they are saved")
	flags.BoolVar(&r.rebalance, "rebalance", false, "give a reloaded template's values to the entities that still had its old ones")
	flags.BoolVar(&r.serve, "serve", false, "serve the explorer, and print its address")
	flags.BoolVar(&r.paused, "paused", false, "run no tick until the explorer steps or resumes")
	flags.DurationVar(&r.lease, "lease", 5*time.Second, "the `TIME` that a zone's leader may be silent before a standby takes over")
	flags.DurationVar(&r.maxLag, "max-lag", time.Second, "the `TIME` that a leader may tick ahead of NATS, and a failover lose")
	r.zone.addTo(cmd)
	r.explorer.addTo(cmd)
	r.folder.addModFlag(cmd)
	return cmd
}

func (r *run) checkFlags() error {
	switch {
	case r.db == "":
		return usagef("--db is empty")
	case r.ticks < 0:
		return usagef("--ticks is %d, but must not be negative", r.ticks)
	case r.store.SaveEvery < 0:
		return usagef("--save-every is %v, but must not be negative", r.store.SaveEvery)
	case !r.serve && (r.given("port") || r.explorer.writable || r.paused):
		return usagef("--port, --writable and --paused need --serve")
	case !r.serve && r.given("colour"):
		return usagef("--colour needs --serve")
	case r.given("history-mib") && r.historyMiB == 0:
		return usagef("--history-mib is 0, but must be at least 1; --history off keeps none")
	case r.db == store.Memory && (r.store.History > 0 || r.historyMiB > 0):
		return usagef("--history is kept in a file, and --db is %s", r.db)
	case r.rebalance && !r.watch:
		return usagef("--rebalance needs --watch")
	}
	return cmp.Or(checkRate(r.rate), r.checkZoneFlags())
}

func checkRate(rate float64) error {
	if rate >= 1e-6 && rate <= 1e9 {
		return nil
	}
	return usagef("--rate is %v, but must be from 0.000001 to 1000000000", rate)
}

func (r *run) setOptions() {
	if r.given("seed") {
		r.game.Seed = &r.seed
	}
	r.store.Schema = r.game.Schema
	r.store.Migrations = r.game.Migrations
	r.store.Logger = runLogger()
	r.store.HistoryBytes = int64(r.historyMiB) << 20
	if r.serve {
		r.store.KeepTicks = keptTicks(r.rate)
		r.store.KeepBytes = keptBytes
	}
}

// open returns the world to play in, and says where it came from.
func (r *run) open() (*store.World, error) {
	if _, err := os.Stat(r.db); r.fresh || r.db == store.Memory || errors.Is(err, fs.ErrNotExist) {
		return r.build()
	}
	w, err := openWorld(r.db, r.store)
	if err != nil {
		return nil, err
	}
	if u := w.Upgrade(); u.Needed() {
		printUpgrade(r.db, u)
	}
	fmt.Fprintf(os.Stderr, "opened %s: %s\n", r.db, census(w))
	if seed := w.Stats().Seed; r.given("seed") && seed != r.seed {
		fmt.Fprintf(os.Stderr, "warning: %s keeps its seed of %d; --fresh starts a world with another\n", r.db, seed)
	}
	for _, mod := range w.Schema().Mods() {
		if mod.Absent {
			fmt.Fprintf(os.Stderr, "%s has had the mod %s, whose data is kept; --mod brings it back\n", r.db, output.Escape(mod.Name))
		}
	}
	return w, nil
}

// build touches the file only once the new world stands and its subsystems compile.
func (r *run) build() (*store.World, error) {
	if err := checkDestination(r.db, r.fresh); err != nil {
		return nil, err
	}
	if r.db == store.Memory {
		return buildInMemory(r.folder, r.game, r.store)
	}
	err := buildFile(r.db, r.folder, r.game, func(w *store.World) error {
		_, err := r.folder.newLoop(w, r.game.Subsystems, subsystems.Options{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return openWorld(r.db, r.store)
}
