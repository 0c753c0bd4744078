package watch_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/store"
	"github.com/ecsql/ecsql/subsystems"
	"github.com/ecsql/ecsql/watch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const unit = `- name: unit
  fields:
    - {name: speed, type: int, default: 1}
    - {name: health, type: int, default: 10, min: 0}
    - {name: steps, type: int, default: 0}
`

// A desk is a game's folder, with the game running from it.
type desk struct {
	*testing.T
	dir     string
	game    *loader.Game
	loop    *subsystems.Loop
	watcher *watch.Watcher
	reloads chan watch.Reload
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, dir: filepath.Join(t.TempDir(), "game"), reloads: make(chan watch.Reload, 100)}
	d.write("unit.components", unit)
	d.write("scout.template", "components: [unit: {speed: 2}]")
	d.write("start.gameobjects", "- template: scout\n- {template: scout, components: [unit: {speed: 9}]}")
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = steps + 1")
	return d
}

func (d *desk) open(o loader.LoadOptions) {
	var err error
	d.game, err = loader.LoadWith(os.DirFS(d.dir), o)
	d.check(err)
	w, err := store.Open(store.Memory, store.Options{Schema: d.game.Schema, Init: d.game.Populate})
	d.check(err)
	d.Cleanup(func() { d.check(w.Close()) })
	d.loop = subsystems.NewLoop(w, subsystems.Options{Rate: 1000, OnError: func(err error) error { return d.watcher.OnError(err) }})
	for _, s := range d.game.Subsystems {
		d.check(d.loop.Add(subsystems.SQLFile(s.Name, s.Path, s.Text)))
	}
}

func (d *desk) watch(o watch.Options) {
	if d.loop == nil {
		d.open(o.Load)
	}
	o.Report = func(r watch.Reload) { d.reloads <- r }
	var err error
	d.watcher, err = watch.Start(d.loop, d.game, d.dir, o)
	d.check(err)
	d.Cleanup(func() { d.check(d.watcher.Close()) })
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, filepath.FromSlash(name)) }

// write saves in one step, as an editor that renames does.
func (d *desk) write(name, text string) {
	d.Helper()
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o777))
	d.check(os.WriteFile(d.path(name)+"~", []byte(text), 0o666))
	d.check(os.Rename(d.path(name)+"~", d.path(name)))
}

// await returns the first report that holds all the texts.
func (d *desk) await(texts ...string) watch.Reload {
	d.Helper()
	var seen []string
	for deadline := time.After(time.Minute); ; {
		select {
		case r := <-d.reloads:
			report := filepath.ToSlash(r.String())
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(report, text) }) {
				return r
			}
			seen = append(seen, report)
		case <-deadline:
			d.Fatalf("no report has %q: %q", texts, seen)
		}
	}
}

func (d *desk) ask(query string) (answer string) {
	d.Helper()
	d.check(d.loop.World().View(func(tx *store.Tx) error { return tx.Get(&answer, query) }))
	return answer
}

func (d *desk) expect(query, want string) {
	d.Helper()
	if got := d.ask(query); got != want {
		d.Fatalf("%s gives %s, want %s", query, got, want)
	}
}

// stepGives runs a tick with every unit's steps at 0, and expects the first one's after it.
func (d *desk) stepGives(want string) {
	d.Helper()
	d.exec("UPDATE unit SET steps = 0")
	d.check(d.loop.Step())
	d.expect("SELECT steps FROM unit", want)
}

func (d *desk) exec(statement string) {
	d.Helper()
	d.check(d.loop.World().Update(func(tx *store.Tx) error {
		_, err := tx.Exec(statement)
		return err
	}))
}

// eventually waits until a tick gives the steps, however many reloads that takes.
func (d *desk) eventually(want string) {
	d.Helper()
	for {
		d.await("reloaded subsystem")
		d.exec("UPDATE unit SET steps = 0")
		d.check(d.loop.Step())
		if d.ask("SELECT steps FROM unit") == want {
			return
		}
	}
}

func TestEveryWayOfSaving(t *testing.T) {
	d := newDesk(t)
	d.watch(watch.Options{})
	walk := d.path("subsystems/20_walk.sql")

	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = 2")
	d.eventually("2")
	d.check(os.WriteFile(walk, []byte("\ufeffUPDATE unit\r\nSET steps = 3;\r\n"), 0o666))
	d.eventually("3")
	d.check(os.Rename(walk, walk+".bak")) // as vim does
	d.check(os.WriteFile(walk, []byte("UPDATE unit SET steps = 4"), 0o666))
	d.eventually("4")

	d.check(os.RemoveAll(d.path("subsystems"))) // as a checkout does
	d.eventually("0")
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = 5")
	d.eventually("5")
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = 6")
	d.eventually("6")

	d.check(os.CopyFS(d.dir+".new", os.DirFS(d.dir)))
	d.check(os.WriteFile(filepath.Join(d.dir+".new", "subsystems", "20_walk.sql"), []byte("UPDATE unit SET steps = 7"), 0o666))
	d.check(os.RemoveAll(d.dir))
	d.await("runs on as it was")
	d.check(os.Rename(d.dir+".new", d.dir))
	d.eventually("7")
}

func TestLinkedFilesAreWatched(t *testing.T) {
	d := newDesk(t)
	d.write("../shared/extra.sql", "UPDATE unit SET steps = steps + 10")
	if err := os.Symlink(d.path("../shared/extra.sql"), d.path("subsystems/30_extra.sql")); err != nil {
		t.Skip(err)
	}
	d.watch(watch.Options{})
	for _, n := range []string{"2", "3"} { // The first may be found by the reload at the start.
		d.write("../shared/extra.sql", "UPDATE unit SET steps = steps + "+n+"0")
		d.eventually(n + "1")
	}
}

func TestSubsystemsKeepTheirOrderAmongThoseInGo(t *testing.T) {
	d := newDesk(t)
	d.open(loader.LoadOptions{})
	d.check(d.loop.Add(subsystems.SQL("in Go", "UPDATE unit SET steps = steps * 100")))
	d.write("subsystems/10_first.sql", "UPDATE unit SET steps = 5") // before the watcher starts
	d.watch(watch.Options{})
	d.await("reloaded subsystem 10_first")
	d.stepGives("600")
	d.write("subsystems/30_last.sql", "UPDATE unit SET steps = steps + 1")
	d.await("30_last")
	d.stepGives("700")
	d.check(os.Remove(d.path("subsystems/10_first.sql")))
	d.await("10_first")
	d.stepGives("200")
}

func TestFaultsLeaveTheGameAsItWas(t *testing.T) {
	d := newDesk(t)
	d.watch(watch.Options{})
	d.write("subsystems/20_walk.sql", "UPDATE unit\nSET steps = stpes")
	d.await("game/subsystems/20_walk.sql:2:13: ", "runs on as it was")
	d.write("scout.template", "components: [unit: {speed: 3}]")
	d.await("20_walk.sql:2:13: ")
	d.stepGives("1")
	d.exec("INSERT INTO entity(template) VALUES ('scout')")
	d.expect("SELECT speed FROM unit WHERE handle = 3", "2")

	d.write("scout.template", "components: [unit: {sped: 3}]")
	d.await(`game/scout.template:1:21: unit has no field "sped"`)
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = steps + 1")
	d.write("scout.template", "components: [unit: {speed: 2}]")
	d.await("match the running game again")

	d.write("unit.components", unit+"    - {name: mana, type: int, default: 0}\n")
	if r := d.await("declaration of unit has changed"); !errors.Is(r.Err, watch.ErrRestart) {
		t.Errorf("got %v", r.Err)
	}
	d.stepGives("1")
}

func TestTemplatesAndSheets(t *testing.T) {
	const speeds = "SELECT group_concat(speed) FROM unit"
	d := newDesk(t)
	d.watch(watch.Options{})
	d.write("scout.template", "components: [unit: {speed: 3}]")
	d.await("reloaded template scout")
	d.write("army/units.templates.csv", "name;parent;unit.speed\nrider;scout;7\n")
	d.await("reloaded template rider")
	d.exec("INSERT INTO entity(template) VALUES ('scout'), ('rider')")
	d.expect(speeds, "2,9,3,7")

	d.check(d.watcher.Close())
	d.game, _ = loader.Load(os.DirFS(d.dir))
	d.watch(watch.Options{Rebalance: true})
	d.write("army/units.templates.csv", "name;parent;unit.speed\nrider;scout;8\n")
	d.await("reloaded template rider", "to 1 entity")
	d.write("scout.template", "components: [unit: {speed: 4}]")
	d.await("reloaded template scout", "to 1 entity")
	d.expect(speeds, "2,9,4,8")
}

func TestModsAreWatched(t *testing.T) {
	d := newDesk(t)
	d.write("../boots/scout.template", "{name: scout, patch: true, components: [unit: {speed: 5}]}")
	mod := d.path("../boots")
	d.watch(watch.Options{
		Load:       loader.LoadOptions{Mods: []loader.Mod{{Name: "boots", FS: os.DirFS(mod)}}},
		ModFolders: map[string]string{"boots": mod},
		Rebalance:  true,
	})
	d.write("../boots/scout.template", "{name: scout, patch: true, components: [unit: {speed: 6}]}")
	d.await("reloaded template scout")
	d.expect("SELECT group_concat(speed) FROM unit", "6,9")
	d.write("../boots/subsystems/run.sql", "UPDATE unit SET steps = stpes")
	d.await(filepath.ToSlash(mod) + "/subsystems/run.sql:1:25: ")
}

func TestTheGameOutlivesFailedTicks(t *testing.T) {
	d := newDesk(t)
	d.watch(watch.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- d.loop.Run(ctx) }()
	defer func() {
		cancel()
		d.check(<-ended)
	}()
	awaitTicks := func() {
		for goal := d.loop.Stats().Ticks + 3; d.loop.Stats().Ticks < goal; {
			time.Sleep(time.Millisecond)
		}
	}

	// A reload that fails a tick is undone.
	d.write("subsystems/20_walk.sql", "UPDATE unit SET health = health - 4")
	d.await("unit.health is -2", "runs on as it was")
	awaitTicks()

	// Any other failure waits for a mend.
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = steps + 1")
	d.await("match the running game again")
	d.exec("UPDATE unit SET steps = 9223372036854775807")
	d.await("paused until you save")
	d.write("subsystems/20_walk.sql", "UPDATE unit SET steps = 0")
	d.await("the game goes on")
	awaitTicks()

	full := errors.New("the disk is full")
	if err := d.watcher.OnError(&subsystems.TickError{Err: full}); !errors.Is(err, full) {
		t.Errorf("a failed save gave %v", err)
	}
}

func TestAMissingFolderIsRefused(t *testing.T) {
	d := newDesk(t)
	d.open(loader.LoadOptions{})
	if _, err := watch.Start(d.loop, d.game, d.path("none"), watch.Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
