package cluster_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
)

func TestThePermissionsThatTheManualListsAreEnough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/zones.md")
	succeed(t, err)
	allowed := &server.SubjectPermission{}
	for _, match := range regexp.MustCompile("`([^` ]+\\.>)`").FindAllSubmatch(page, -1) {
		allowed.Allow = append(allowed.Allow, string(match[1]))
	}
	if len(allowed.Allow) == 0 {
		t.Fatal("the page lists no subject")
	}
	o := embedded.Options(t.TempDir(), "strict", server.RANDOM_PORT)
	o.Users = []*server.User{{Username: "zone", Password: "test", Permissions: &server.Permissions{Publish: allowed, Subscribe: allowed}}}
	strict, err := embedded.StartOne(o)
	succeed(t, err)
	t.Cleanup(embedded.Servers{strict}.Stop)
	report := nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { t.Error(err) })
	conn, err := nats.Connect(strict.ClientURL(), nats.UserInfo("zone", "test"), report)
	succeed(t, err)
	t.Cleanup(conn.Close)

	s := &site{T: t, dir: t.TempDir(), conn: conn}
	north := s.start("north", "n.db").leading()
	s.start("south", "s.db").leading()
	standby := s.start("south", "standby.db").standingBy()
	ann := north.spawn("ann")
	north.give(ann, noise(5<<20))
	succeed(t, north.send("south", ann))
	standby.awaitNames("ann")
	succeed(t, cluster.Restore(t.Context(), conn, "south", s.path("restored.db")))
}
