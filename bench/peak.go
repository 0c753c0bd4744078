package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ecsql/ecsql/loader"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store"
)

// SQLite's memory is not on Go's heap, so each of these jobs runs in a process of its own, and the system tells its peak.
var peakJobs = map[string]func(path, dir string) error{
	"upgrade": upgradeRealm,
	"backup": func(path, dir string) error {
		return withWorld(path, func(w *store.World) error { return w.Backup(filepath.Join(dir, "backup.db")) })
	},
	"check": func(path, _ string) error { return errors.Join(store.Check(path)...) },
	"export": func(path, dir string) error {
		return withWorld(path, func(w *store.World) error {
			return w.View(func(tx *store.Tx) error {
				_, err := loader.Export(tx, filepath.Join(dir, "export"), loader.ExportOptions{})
				return err
			})
		})
	},
}

const peakVariable = "ECSQL_BENCH_JOB"

func peakRows() (rows []row) {
	if runtime.GOOS != "linux" {
		return nil
	}
	for _, job := range slices.Sorted(maps.Keys(peakJobs)) {
		rows = append(rows, row{"peak memory of " + job + " with 10,000,000 unloaded", figureAtMost(500e6), func(t *trial) (result, error) {
			return t.peakOf(job)
		}})
	}
	return append(rows, row{"upgrade that adds, with 10,000,000 unloaded / a copy of the file", target{}, compareAddingUpgrade})
}

func (t *trial) peakOf(job string) (result, error) {
	path, err := t.copyOfRealm()
	if err != nil {
		return result{}, err
	}
	child := exec.Command("/proc/self/exe", path, t.dir)
	child.Env = append(os.Environ(), peakVariable+"="+job)
	child.Stderr = os.Stderr
	status, err := child.Output()
	if err != nil {
		return result{}, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(peak, &kilobytes)
	return result{ours: kilobytes * 1024, unit: inBytes}, err
}

// runPeakJob is the whole of the other process.
func runPeakJob(job string) error {
	if err := peakJobs[job](os.Args[1], os.Args[2]); err != nil {
		return err
	}
	status, err := os.ReadFile("/proc/self/status")
	fmt.Printf("%s", status)
	return err
}

func withWorld(path string, fn func(*store.World) error) error {
	w, err := store.Open(path, store.Options{})
	if err != nil {
		return err
	}
	return errors.Join(fn(w), w.Close())
}

// upgradeRealm adds a component, and a field to every item.
func upgradeRealm(path, _ string) error {
	item := schema.Of[Item]()
	item.Fields = append(item.Fields, schema.Field{Name: "wear", Type: schema.TypeInt})
	s, err := schema.New(schema.Of[Account](), item, schema.Of[Health]())
	if err != nil {
		return err
	}
	w, err := store.Open(path, store.Options{Schema: s})
	if err != nil {
		return err
	}
	if !w.Upgrade().Needed() {
		err = errors.New("there was nothing to upgrade")
	}
	return errors.Join(err, w.Close())
}

// copyOfRealm copies the large realm's closed file into the trial's folder, and waits for the disk.
func (t *trial) copyOfRealm() (string, error) {
	r, err := t.closedRealm(manyUnloaded, scattered)
	if err != nil {
		return "", err
	}
	from, err := os.Open(r.path)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.Create(filepath.Join(t.dir, "realm.db"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, from)
	return to.Name(), errors.Join(err, to.Sync(), to.Close())
}

// It is measured once, since each takes seconds.
func compareAddingUpgrade(t *trial) (result, error) {
	if _, err := t.closedRealm(manyUnloaded, scattered); err != nil {
		return result{}, err
	}
	start := time.Now()
	path, err := t.copyOfRealm()
	if err != nil {
		return result{}, err
	}
	copied := time.Now()
	err = upgradeRealm(path, t.dir)
	return result{time.Since(copied).Seconds(), copied.Sub(start).Seconds(), inSeconds}, err
}
