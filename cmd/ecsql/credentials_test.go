//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/ecsql/ecsql/internal/embedded"
)

// An identity is an operator, an account or a user of NATS.
type identity struct {
	nkeys.KeyPair
	t  *testing.T
	id string
}

func newIdentity(t *testing.T, kind nkeys.PrefixByte) identity {
	keys, err := nkeys.CreatePair(kind)
	check(t, err)
	id, err := keys.PublicKey()
	check(t, err)
	return identity{keys, t, id}
}

func (i identity) sign(claims jwt.Claims) (token string) {
	token, err := claims.Encode(i.KeyPair)
	check(i.t, err)
	return token
}

// writeCredentials returns the file of a new user of an account, as nsc would write it.
func (i identity) writeCredentials() (path string) {
	user := newIdentity(i.t, nkeys.PrefixByteUser)
	seed, err := user.Seed()
	check(i.t, err)
	text, err := jwt.FormatUserConfig(i.sign(jwt.NewUserClaims(user.id)), seed)
	check(i.t, err)
	path = filepath.Join(i.t.TempDir(), "user.creds")
	check(i.t, os.WriteFile(path, text, 0o600))
	return path
}

// startOperatedServer returns the URL of a server that lets in only the users of one account.
func startOperatedServer(t *testing.T, game identity) (url string) {
	operator, system := newIdentity(t, nkeys.PrefixByteOperator), newIdentity(t, nkeys.PrefixByteAccount)
	trusted, err := jwt.DecodeOperatorClaims(operator.sign(jwt.NewOperatorClaims(operator.id)))
	check(t, err)
	withJetStream := jwt.NewAccountClaims(game.id)
	withJetStream.Limits.DiskStorage = jwt.NoLimit
	withJetStream.Limits.MemoryStorage = jwt.NoLimit
	accounts := new(server.MemAccResolver)
	check(t, accounts.Store(game.id, operator.sign(withJetStream)))
	check(t, accounts.Store(system.id, operator.sign(jwt.NewAccountClaims(system.id))))

	o := embedded.Options(t.TempDir(), "operated", server.RANDOM_PORT)
	o.TrustedOperators = []*jwt.OperatorClaims{trusted}
	o.AccountResolver = accounts
	o.SystemAccount = system.id
	s, err := embedded.StartOne(o)
	check(t, err)
	t.Cleanup(embedded.Servers{s}.Stop)
	return s.ClientURL()
}

func TestAZoneTakesACredentialsFile(t *testing.T) {
	t.Parallel()
	game := newIdentity(t, nkeys.PrefixByteAccount)
	url, credentials := startOperatedServer(t, game), game.writeCredentials()
	zone := func(args ...string) []string { return append(args, "--nats", url, "--zone", "harbour") }
	dir := t.TempDir()
	played, restored := filepath.Join(dir, "played.db"), filepath.Join(dir, "restored.db")

	ecsql(t, zone("run", fleet, "--db", played, "--ticks", "5", "--creds", credentials)...)
	ecsql(t, zone("restore", "-o", restored, "--creds", credentials)...)
	if got, want := ecsql(t, "digest", restored), ecsql(t, "digest", played); got != want {
		t.Errorf("NATS has %q, and the leader had %q", got, want)
	}

	garbled := filepath.Join(dir, "garbled.creds")
	check(t, os.WriteFile(garbled, []byte("a shopping list\n"), 0o600))
	for file, words := range map[string]string{
		"": "ecsql: NATS wants credentials; give them with --creds FILE",
		newIdentity(t, nkeys.PrefixByteAccount).writeCredentials(): "ecsql: NATS has refused the credentials",
		filepath.Join(dir, "none.creds"):                           "ecsql: --creds: open " + dir,
		garbled:                                                    "ecsql: --creds: " + garbled + " is no NATS credentials file",
	} {
		_, says := startZone(t, zone("restore", "-o", filepath.Join(dir, "none.db"), "--creds", file)...)
		says(words)
	}
}
