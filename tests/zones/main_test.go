//go:build unix

package zones

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"testing"

	"github.com/ecsql/ecsql/internal/embedded"
)

// The test binary is also each of the other programs, by these variables.
const (
	serverVariable = "ZONES_TEST_SERVER"
	bankVariable   = "ZONES_TEST_BANK"
)

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(serverVariable) != "":
		runProgram(serverVariable, runServer)
	case os.Getenv(bankVariable) != "":
		runProgram(bankVariable, runBank)
	}
	os.Exit(m.Run())
}

func runProgram[C any](variable string, run func(C) error) {
	var config C
	err := json.Unmarshal([]byte(os.Getenv(variable)), &config)
	if err == nil {
		err = run(config)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

type serverConfig struct {
	Dir, Name         string
	Port, ClusterPort int
	Routes            []string
	Nowhere           string // is advertised to the others, so that they cannot get past the proxies
}

// runServer lasts until the test closes its stdin.
func runServer(c serverConfig) error {
	o := embedded.Options(c.Dir, c.Name, c.Port)
	embedded.Join(o, c.ClusterPort, c.Routes)
	o.Cluster.Advertise = c.Nowhere
	if _, err := embedded.StartOne(o); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
