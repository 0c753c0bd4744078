package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cmd/ecsql/internal/output"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

// A replay is the flags of ecsql replay.
type replay struct {
	folder    gameFolder
	from, to  string
	rate      float64
	interpret bool
}

func replayCommand() *cobra.Command {
	var r replay
	cmd := &cobra.Command{
		Use:   "replay DIR --from START.db --to LATER.db",
		Short: "Play an earlier save forward, and find where it leaves a later one's history",
		Long: `Replay runs DIR/subsystems/*.sql on a copy of START.db in memory, with the outside writes that
the history of LATER.db has, and compares each tick with that history. It prints the digest
that both reach, or fails with the first tick, entity and field that differ. It changes neither
file. A game with subsystems or commands in Go replays itself, with subsystems.Replay.`,
		Example: `  ecsql build pond -o start.db && cp start.db world.db
  ecsql run pond --history 24h --ticks 600
  ecsql replay pond --from start.db --to world.db`,
		Args:              arguments("DIR"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if r.from == "" || r.to == "" {
				return usagef("--from and --to must each name a world's file")
			}
			if err := checkRate(r.rate); err != nil {
				return err
			}
			if err := cmp.Or(checkSource(r.from), checkSource(r.to)); err != nil {
				return err
			}
			r.folder.dir = args[0]
			r.folder = r.folder.withSave(r.to)
			return r.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&r.from, "from", "", "the earlier save's `FILE`")
	cmd.Flags().StringVar(&r.to, "to", "", "the later save's `FILE`, whose history reaches back to the earlier")
	cmd.Flags().Float64Var(&r.rate, "rate", 60, "the `N` ticks a second that the game was run at")
	cmd.Flags().BoolVar(&r.interpret, "interpret", false, interpretUsage)
	r.folder.addModFlag(cmd)
	return cmd
}

func (r replay) run(ctx context.Context) (err error) {
	game, err := r.folder.load()
	if err != nil {
		return err
	}
	bar := newProgress().await("replaying from " + r.from)
	defer bar.clear()
	w, err := store.Open(store.Memory, store.Options{From: r.from, Schema: game.Schema, Migrations: game.Migrations, InterpretSQL: r.interpret})
	if err != nil {
		return withoutMemory(err)
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	loop, err := r.folder.newLoop(w, game.Subsystems, subsystems.Options{Rate: r.rate})
	if err != nil {
		return err
	}
	ctx, stop := untilTerminated(ctx, os.Interrupt)
	defer stop()
	done, err := subsystems.Replay(ctx, loop, r.to)
	bar.clear()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped at tick %d, with no difference so far", w.Stats().Tick)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "replayed %s and %s, with no difference from %s\n",
		output.Count(done.Ticks, "tick", "ticks"), output.Count(done.Writes, "outside write", "outside writes"), r.to)
	_, err = fmt.Println(w.Stats().Tick, done.Digest)
	return err
}
