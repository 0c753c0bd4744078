//go:build unix

package chaos

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"testing"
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
	// The tests mostly wait, so all run at once however few cores there are, unless the command line says otherwise.
	if err := flag.Set("test.parallel", "32"); err != nil {
		log.Fatal(err)
	}
	defer removeCommand()
	m.Run()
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

// TestOnASharedCluster has the tests that harm no NATS server. Each gets an account of its own.
func TestOnASharedCluster(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*site){
		"ALeaderThatIsPausedPastItsLeaseAddsNothingAndStandsBy": pausedLeader,
		"RestoreGivesTheLastAnsweredStateAfterEveryDiskIsWiped": wipedDisks,
		"TheStreamStaysBounded":                                 boundedStream,
		"ALargePatchAndALargeBackupGetThrough":                  largePatchAndBackup,
		"AGapIsNamed":                                           gap,
		"AWrongChecksumIsNamed":                                 wrongChecksum,
		"AMessageThatNATSHasLostInSilenceIsNamed":               silentLoss,
		"AStandbyStopsWhenTheStreamHasLostWhatItGot":            lostEnd,
		"AMissingBackupIsNamed":                                 missingBackup,
		"AFullStreamIsNamedAndAnswersWaitForRoom":               fullStream,
		"AStandbyTakesOverAFullStreamThatItsLeaseFits":          fullStreamTakenOver,
		"AZoneThatDoesNotExistIsNamed":                          noSuchZone,
	}
	shared := startServers(t, len(tests), direct)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, shared))
		})
	}
}
