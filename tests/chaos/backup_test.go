//go:build unix

package chaos

import (
	"flag"
	"fmt"
	"path/filepath"

	"github.com/ecsql/ecsql/store"
)

var backupMB = flag.Int("backup-mb", 5, "the size of the world whose backup must get through")

// wipedDisks has unloaded keys and receipts in a backup, and receipts in the patches after it.
func wipedDisks(s *site) {
	leader, _ := s.startNorth()
	s.awaitBackupOf(leader, 1)
	for range 5 {
		s.transfer(leader)
	}
	want := leader.state().Digest
	s.wipe()

	heir := s.startBank(0)
	if got := s.auditNorth(); got != want {
		s.Errorf("north is restored with the digest %s, and its leader had %s", got, want)
	}
	s.awaitRole(heir, "leader")
	if got := heir.state().Digest; got != want {
		s.Errorf("a new process leads with the digest %s, and the last leader had %s", got, want)
	}
}

// awaitBackupOf has a leader replace its cargo some times, which must call for a backup.
func (s *site) awaitBackupOf(leader *process, cargoes int) {
	s.Helper()
	before := s.lastSequence(northBackups)
	for range cargoes {
		leader.order(order{Cargo: 2 * backupBytes})
		s.transfer(leader)
	}
	s.eventually("the stream has another backup", func() bool { return s.lastSequence(northBackups) > before })
}

// boundedStream publishes more than NATS may keep in patches, and more again in backups.
func boundedStream(s *site) {
	const (
		stretch = 4 * backupBytes // two cargoes, which is a little more than a file with one
		bound   = 4 * stretch     // for that and two backups, with room to spare
	)
	leader, standby := s.startNorth()
	s.awaitAgreement(leader, standby)
	standby.stop()
	size := func(stream string) uint64 { return s.stream(stream).CachedInfo().State.Bytes }
	s.awaitBackupOf(leader, 1)
	for round := range bound / stretch {
		s.awaitBackupOf(leader, 2)
		s.eventually(fmt.Sprint("the streams are small after round ", round), func() bool { return size(northStream)+size(northObjects) < bound })
	}

	standby.start()
	want := s.awaitAgreement(leader, standby).Digest
	if got := s.auditNorth(); got != want {
		s.Errorf("north is restored with the digest %s, and its leader has %s", got, want)
	}
	if files, _ := filepath.Glob(s.path("*aside*")); len(files) > 0 {
		s.Errorf("a standby that was only behind has left %v", files)
	}
}

func largePatchAndBackup(s *site) {
	const patchBytes = 20_000_000
	s.stock("north-0.db", *backupMB)
	// No second backup, which would replace the patch before the standby and the command have had it.
	rare := func(c *bankConfig) { c.BackupBytes = 2 * patchBytes }
	leader := s.startBank(0, rare)
	s.awaitRole(leader, "leader")
	standby := s.startBank(0, rare)
	s.awaitRole(standby, "standby")
	leader.order(order{Cargo: patchBytes})
	s.transfer(leader)
	want := s.awaitAgreement(leader, standby).Digest
	s.wipe()

	var restored books
	if got := restored.read(s, s.restore("north")); got != want {
		s.Errorf("north is restored with the digest %s, and its leader had %s", got, want)
	}
	for name, least := range map[string]int{northStream: patchBytes, northObjects: *backupMB * 1_000_000} {
		info := s.stream(name).CachedInfo()
		if info.State.Bytes < uint64(least) || info.Config.Replicas != 3 {
			s.Errorf("%s has %d bytes on %d servers, want at least %d on 3", name, info.State.Bytes, info.Config.Replicas, least)
		}
		s.Logf("%s has %d bytes", name, info.State.Bytes)
	}
}

// stock writes a bank's file with some megabytes of unloaded cargo.
func (s *site) stock(file string, megabytes int) {
	o, err := bankOptions()
	succeed(s.T, err)
	w, err := store.Open(s.path(file), o)
	succeed(s.T, err)
	for range megabytes {
		succeed(s.T, w.Update(func(tx *store.Tx) error {
			tx.Unload(replaceCargo(tx, 1_000_000))
			return nil
		}))
	}
	succeed(s.T, w.Close())
}
