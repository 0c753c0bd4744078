package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
)

func serveCommand() *cobra.Command {
	var flags explorerFlags
	cmd := &cobra.Command{
		Use:   "serve FILE",
		Short: "Show a world in the browser",
		Long: `Serve prints the address of the explorer, and serves it until Ctrl-C. It listens on
loopback only, and the address holds a random token. Beside a running game, the page
follows the newest saved tick. To pause and step a game, use ecsql run --serve.`,
		Example: `  ecsql serve world.db
  ecsql serve world.db --port 7070 --writable`,
		Args:              arguments("FILE"),
		ValidArgsFunction: completeArguments(cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withWorld(args[0], store.Options{ReadOnly: !flags.writable}, func(w *store.World) error {
				ctx, stop := untilTerminated(cmd.Context(), os.Interrupt)
				defer stop()
				server, err := flags.listen(args[0], w, nil)
				if err != nil {
					return err
				}
				fmt.Fprintf(os.Stderr, "serving %s until Ctrl-C\n", args[0])
				<-ctx.Done()
				return server.Close()
			})
		},
	}
	flags.addTo(cmd)
	return cmd
}

type explorerFlags struct {
	port     uint16
	writable bool
}

func (f *explorerFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Uint16Var(&f.port, "port", 0, "the explorer's `PORT` on 127.0.0.1 (default: any that is free)")
	cmd.Flags().BoolVar(&f.writable, "writable", false, "let the explorer change the world")
}

// listen starts the explorer and prints its address. The loop may be nil.
func (f *explorerFlags) listen(path string, w *store.World, loop *subsystems.Loop) (*explorer.Server, error) {
	server, err := explorer.Listen(strconv.Itoa(int(f.port)), w, explorer.Options{Loop: loop, Writable: f.writable, Title: filepath.Base(path)})
	if err == nil {
		fmt.Println(server.URL())
	}
	return server, err
}
