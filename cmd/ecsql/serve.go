package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/explorer"
	"github.com/ecsql/ecsql/schema"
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
	colour   string
}

func (f *explorerFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Uint16Var(&f.port, "port", 0, "the explorer's `PORT` on 127.0.0.1 (default: the same as last time, or any that is free)")
	cmd.Flags().BoolVar(&f.writable, "writable", false, "let the explorer change the world")
	cmd.Flags().StringVar(&f.colour, "colour", "", "the `COMPONENT.FIELD` by which the map is coloured at first")
}

// listen starts the explorer and prints its address. The loop may be nil.
func (f *explorerFlags) listen(path string, w *store.World, loop *subsystems.Loop) (*explorer.Server, error) {
	if err := checkColour(w.Schema(), f.colour); err != nil {
		return nil, err
	}
	options := explorer.Options{Loop: loop, Writable: f.writable, Title: filepath.Base(path), Colour: f.colour}
	server, err := explorer.Listen(strconv.Itoa(int(f.port)), w, options)
	if err == nil {
		fmt.Println(server.URL())
	}
	return server, err
}

func checkColour(s *schema.Schema, colour string) error {
	if colour == "" {
		return nil
	}
	component, field, ok := strings.Cut(colour, ".")
	if !ok {
		return usagef("--colour is %q, but must be COMPONENT.FIELD", colour)
	}
	c, err := s.Component(component)
	if err == nil {
		_, err = c.Field(field)
	}
	if err != nil {
		return fmt.Errorf("--colour: %w", err)
	}
	return nil
}
