package durability

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store"
)

var (
	seed  = flag.Uint64("seed", 1, "of every random choice")
	kills = flag.Int("kills", 18, "how often to kill a game, in all")
	cuts  = flag.Int("cuts", 12, "how many copies of a WAL to cut")
	flips = flag.Int("flips", 20, "how many copies of a file to damage")
	ticks = flag.Int("ticks", 1000, "of the soak")
	opens = flag.Int("opens", 20, "how often the soak opens and closes a world")
	stall = flag.Duration("stall", 0, "for at least how long a reader stalls")
)

// ways are the three ways of saving.
var ways = map[string]store.Options{"default": {}, "Fsync": {Fsync: true}, "SaveEvery": {SaveEvery: 3 * time.Millisecond}}

const roleVariable = "ECSQL_DURABILITY_ROLE"

// TestMain also serves as the other processes that the tests need.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "", "alone":
		os.Exit(m.Run())
	case "victim":
		err = victim(os.Args[1], ways[os.Args[2]], os.Args[3])
	case "traveller":
		err = travel(os.Args[1], ways[os.Args[2]], os.Args[3])
	case "holder":
		err = holder(os.Args[1])
	case "staller":
		err = staller(os.Args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A child is another process, which reports in lines, and ends when its input does.
type child struct {
	*exec.Cmd
	lines  *bufio.Scanner
	stderr strings.Builder
}

func start(t *testing.T, role string, args ...string) *child {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	c := &child{Cmd: exec.Command(self, args...)}
	c.Env, c.Stderr = append(os.Environ(), roleVariable+"="+role), &c.stderr
	_, err = c.StdinPipe()
	must(t, err)
	out, err := c.StdoutPipe()
	must(t, errors.Join(err, c.Start()))
	c.lines = bufio.NewScanner(out)
	t.Cleanup(c.kill)
	return c
}

// await waits for the child's first line.
func (c *child) await(t *testing.T) *child {
	t.Helper()
	if !c.lines.Scan() {
		c.kill()
		t.Fatalf("the other process ended: %s", &c.stderr)
	}
	return c
}

func (c *child) kill() { _, _ = c.Process.Kill(), c.Wait() }

func waitForParent() { _, _ = io.Copy(io.Discard, os.Stdin) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused fails the test unless err wraps the sentinel and has the words.
func refused(t *testing.T, err, sentinel error, words string) {
	t.Helper()
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v\nwant %q, with the words %q", err, sentinel, words)
	}
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) }

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "world.db") }

// playing returns a game that has played some ticks more, and is closed with the test.
func playing(t *testing.T, path string, o store.Options, ticks int) *game {
	t.Helper()
	g, err := openGame(path, o)
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	must(t, g.steps(ticks))
	return g
}

// outside runs SQL on a file as another program would.
func outside(path, sql string) error {
	conn, err := sqlite.Open(nil, path, sqlite.Create)
	if err != nil {
		return err
	}
	_, err = conn.Exec(sql)
	return errors.Join(err, conn.Close())
}

// query reads one value from a file as another program would.
func query(path string, dest any, sql string) error {
	conn, err := sqlite.Open(nil, path, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	return errors.Join(conn.Get(dest, sql), conn.Close())
}

// A folder is the contents of its files, by name. Reading one drops the locks of a world that this process has open there.
type folder map[string]string

// folderOf reads the folder that a world is in, without the -shm file, which is only an index and is rebuilt.
func folderOf(t *testing.T, path string) folder {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	f := folder{}
	for _, e := range entries {
		if !e.IsDir() && !strings.HasSuffix(e.Name(), "-shm") {
			data, err := os.ReadFile(filepath.Join(filepath.Dir(path), e.Name()))
			must(t, err)
			f[e.Name()] = string(data)
		}
	}
	return f
}

// put writes the files to a new folder, and returns the path of the world there.
func (f folder) put(t *testing.T) string {
	t.Helper()
	path := newPath(t)
	for name, data := range f {
		must(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(data), 0o644))
	}
	return path
}

// unchanged fails the test unless the folder that a world is in holds just these files.
func (f folder) unchanged(t *testing.T, path string) {
	t.Helper()
	if !maps.Equal(f, folderOf(t, path)) {
		t.Fatalf("the files changed from %v, and are now %s", slices.Sorted(maps.Keys(f)), names(t, path))
	}
}

// names returns the names of the files beside a world, its own included.
func names(t *testing.T, path string) string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	var all []string
	for _, e := range entries {
		all = append(all, e.Name())
	}
	return strings.Join(all, " ")
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
