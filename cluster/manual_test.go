package cluster_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/cluster"
	"github.com/ecsql/ecsql/internal/embedded"
)

func TestTheManualsConfigurationSyncsEveryWriteOnOneOfThreeServers(t *testing.T) {
	page, err := os.ReadFile("../docs/zones.md")
	succeed(t, err)
	block := regexp.MustCompile("(?s)```text\n(server_name:.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatal("the page has no configuration")
	}
	path := filepath.Join(t.TempDir(), "nats.conf")
	succeed(t, os.WriteFile(path, block[1], 0o666))
	o, err := server.ProcessConfigFile(path)
	succeed(t, err)
	for setting, holds := range map[string]bool{
		"JetStream":                             o.JetStream,
		"a sync before each acknowledgement":    o.SyncAlways,
		"a folder, in place of a temporary one": o.StoreDir != "",
		"a name for the server":                 o.ServerName != "",
		"a name and a port for the cluster":     o.Cluster.Name != "" && o.Cluster.Port > 0,
		"routes to two other servers":           len(o.Routes) == 2,
	} {
		if !holds {
			t.Errorf("the configuration lacks %s", setting)
		}
	}
}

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
