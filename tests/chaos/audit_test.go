//go:build unix

package chaos

import (
	"os"
	"slices"
	"time"

	"github.com/ecsql/ecsql/store"
)

// audit lets the zones come to rest, wipes every bank's disk, and checks what NATS alone has.
func (s *site) audit() {
	digests := s.comeToRest()
	s.wipe()
	var all books
	for zone, name := range zoneNames {
		path := s.restore(name)
		if digest := all.read(s, path); digest != digests[zone] {
			s.Errorf("%s is restored with the digest %s, and its leader had %s", name, digest, digests[zone])
		}
		s.checkSize(name, path)
	}
	all.check(s, len(zoneNames))
}

// auditNorth checks the books that NATS has of a site with one zone, and returns their digest.
func (s *site) auditNorth() (digest string) {
	var north books
	digest = north.read(s, s.restore("north"))
	north.check(s, 1)
	return digest
}

// comeToRest returns each zone's digest, once no entity is on its way and the standbys have it too.
func (s *site) comeToRest() (digests [2]string) {
	s.calm = true
	for _, p := range s.banks() {
		p.order(order{Calm: true})
	}
	var last []state
	steady := 0
	s.eventually("the outboxes are empty, and each standby has its leader's digest", func() bool {
		time.Sleep(100 * time.Millisecond)
		var now []state
		for _, p := range s.banks() {
			now = append(now, p.state())
		}
		agree := now[0] == now[1] && now[2] == now[3] && now[0].Digest != "" && now[2].Digest != ""
		steady++
		if !agree || now[0].Outbox+now[2].Outbox > 0 || !slices.Equal(now, last) {
			steady = 0
		}
		last = now
		return steady > 3
	})
	return [2]string{last[0].Digest, last[2].Digest}
}

// checkSize allows for three backups and the patches between them, since a leader may have died before it trimmed.
func (s *site) checkSize(zone, restored string) {
	file, err := os.Stat(restored)
	succeed(s.T, err)
	state := s.stream("ecsql-zone-" + zone).CachedInfo().State
	if limit := 6 * max(file.Size(), backupBytes); int64(state.Bytes) > limit {
		s.Errorf("the stream of %s has %d bytes, want at most %d", zone, state.Bytes, limit)
	}
	s.Logf("%s: a file of %d bytes, and a stream of %d bytes with the last %d of %d messages", zone, file.Size(), state.Bytes, state.Msgs, state.LastSeq)
}

type holding struct{ Handle, Gold, Keys int64 }

// books are what all zones have.
type books struct {
	handles  []int64
	accounts []holding
	receipts []Receipt
}

func (b *books) read(s *site, path string) (digest string) {
	w, err := store.Open(path, store.Options{ReadOnly: true})
	succeed(s.T, err)
	defer w.Close()
	var own books
	succeed(s.T, w.View(func(tx *store.Tx) error {
		digest = tx.Digest()
		succeed(s.T, tx.Select(&own.handles, `SELECT handle FROM entity WHERE handle NOT IN (SELECT handle FROM cargo)
			UNION ALL SELECT handle FROM unloaded.entity`))
		succeed(s.T, tx.Select(&own.receipts, "SELECT transfer, payer, payee, amount FROM unloaded.receipt"))
		return tx.Select(&own.accounts, `SELECT handle, gold, (SELECT count(*) FROM key WHERE owner = a.handle)
			+ (SELECT count(*) FROM unloaded.key WHERE owner = a.handle) AS keys FROM account a`)
	}))
	b.handles = append(b.handles, own.handles...)
	b.accounts = append(b.accounts, own.accounts...)
	b.receipts = append(b.receipts, own.receipts...)
	return digest
}

func (b *books) check(s *site, zones int) {
	slices.Sort(b.handles)
	want := zones*accountsEach*(1+keysEach) + len(b.receipts)
	if different := len(slices.Compact(slices.Clone(b.handles))); different != want || len(b.handles) != want {
		s.Errorf("the zones have %d entities with %d handles, want %d", len(b.handles), different, want)
	}
	gains, booked := map[int64]int64{}, map[string]bool{}
	for _, r := range b.receipts {
		if booked[r.Transfer] {
			s.Errorf("the transfer %s was made twice", r.Transfer)
		}
		booked[r.Transfer] = true
		gains[r.Payer] -= r.Amount
		gains[r.Payee] += r.Amount
	}
	for _, a := range b.accounts {
		if want := (holding{a.Handle, openingGold + gains[a.Handle], keysEach}); a != want {
			s.Errorf("an account is %+v, and by the receipts %+v", a, want)
		}
	}
	for id, fault := range s.outcomes {
		if fault == "" && !booked[id] {
			s.Errorf("the transfer %s was answered, and is lost", id)
		}
	}
	if len(b.accounts) != zones*accountsEach {
		s.Errorf("the zones have %d accounts", len(b.accounts))
	}
	s.Logf("%d transfers were answered with success, and %d are in the books", s.answered[0]+s.answered[1], len(booked))
}
