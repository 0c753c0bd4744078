package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"github.com/spf13/cobra"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
)

// zoneFlags say which zone of which NATS a subcommand is about.
type zoneFlags struct{ url, name, credentials string }

func (z *zoneFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&z.url, "nats", "", "the `URL` of a NATS server with JetStream, or several between commas")
	cmd.Flags().StringVar(&z.name, "zone", "", "the zone's `NAME`")
	cmd.Flags().StringVar(&z.credentials, "creds", "", "a NATS credentials `FILE`")
}

func (z zoneFlags) check() error {
	if z.url == "" || z.name == "" {
		return usagef("a zone needs both --nats URL and --zone NAME")
	}
	return nil
}

// connect returns a connection that notices a dead server within seconds, and never gives up. Its error does not repeat
// the URL, which may hold a password.
func (z zoneFlags) connect() (*nats.Conn, error) {
	options := []nats.Option{nats.Name("ecsql " + z.name), nats.MaxReconnects(-1), nats.PingInterval(time.Second), nats.ReconnectWait(250 * time.Millisecond)}
	if z.credentials != "" {
		if err := checkCredentials(z.credentials); err != nil {
			return nil, fmt.Errorf("--creds: %w", err)
		}
		options = append(options, nats.UserCredentials(z.credentials))
	}
	conn, err := nats.Connect(z.url, options...)
	switch {
	case err == nil:
		return conn, nil
	case !errors.Is(err, nats.ErrAuthorization):
		return nil, fmt.Errorf("%w at the address of --nats: %w", cluster.ErrUnreachable, err)
	case z.credentials == "" && !strings.Contains(z.url, "@"):
		return nil, fmt.Errorf("NATS wants credentials; give them with --creds FILE: %w", err)
	}
	return nil, fmt.Errorf("NATS has refused the credentials: %w", err)
}

// checkCredentials finds what the client would report as a failure to connect.
func checkCredentials(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := nkeys.ParseDecoratedUserNKey(text); err != nil {
		return fmt.Errorf("%s is no NATS credentials file: %w", path, err)
	}
	return nil
}

func (r *run) checkZoneFlags() error {
	switch {
	case !r.given("nats") && !r.given("zone") && (r.given("creds") || r.given("lease") || r.given("max-lag")):
		return usagef("--creds, --lease and --max-lag need --nats and --zone")
	case !r.given("nats") && !r.given("zone"):
		return nil
	case r.fresh || r.db == store.Memory:
		return usagef("a zone's world is not this process's to replace or to forget, so --fresh and --db %s do not go with --nats", store.Memory)
	case r.lease < 100*time.Millisecond || r.maxLag <= 0:
		return usagef("--lease must be at least 100ms, and --max-lag more than 0")
	}
	return r.zone.check()
}

// joinZone plays whenever this process leads the zone, and stands by otherwise.
func (r *run) joinZone(ctx context.Context) error {
	if err := checkFolderOf(r.db); err != nil {
		return err
	}
	conn, err := r.zone.connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	r.store.Init = r.game.Populate
	err = cluster.Run(ctx, conn, cluster.Options{
		Zone: r.zone.name, Path: r.db, Store: r.store, Lease: r.lease, MaxLag: r.maxLag,
		Lead: func(ctx context.Context, w *store.World) error {
			if u := w.Upgrade(); u.Needed() {
				printUpgrade(r.db, u)
			}
			fmt.Fprintf(os.Stderr, "leading the zone %s with %s: %s\n", r.zone.name, r.db, census(w))
			return r.play(ctx, w)
		},
		StandBy: func(context.Context, *store.World) error {
			fmt.Fprintf(os.Stderr, "standing by for the zone %s with %s\n", r.zone.name, r.db)
			return nil
		},
	})
	if fault, ok := errors.AsType[loader.Fault](err); ok { // of setup/*.sql
		return r.folder.failure(fault)
	}
	return err
}
