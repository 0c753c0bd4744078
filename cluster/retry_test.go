package cluster

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
)

func TestAnOutageIsWaitedOutUnlessTheLinksEnduranceEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outage := func(endurance time.Duration) error {
			l := &link{conn: new(nats.Conn), lease: defaultLease, endurance: endurance, logger: slog.New(slog.DiscardHandler)}
			end := time.Now().Add(5 * time.Minute)
			return l.retry(t.Context(), func() error {
				if time.Now().Before(end) {
					return unreachable("reading", context.DeadlineExceeded)
				}
				return nil
			})
		}
		if err := outage(0); err != nil {
			t.Errorf("without a limit, got %v", err)
		}
		if err := outage(time.Minute); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "for 1m0s, so most of its servers may be down") {
			t.Errorf("with a limit of a minute, got %v", err)
		}
	})
}
