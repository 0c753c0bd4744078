package store

import (
	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/store/internal/file"
	"github.com/ecsql/ecsql/store/internal/file/load"
	"github.com/ecsql/ecsql/store/internal/file/lock"
	"github.com/ecsql/ecsql/store/internal/file/upgrade"
)

// Locked reports whether the world at path is open for writing, in this process or another. It creates nothing.
func Locked(path string) bool { return lock.Held(path) }

// Check returns the faults of a world's file, where Open stops at the first: in SQLite's own structures, in the journal
// of hot components, and against every rule, for unloaded entities too. It changes nothing, and works beside a running game.
func Check(path string) (faults []error) {
	f, err := file.Open(path, true)
	if err != nil {
		return []error{withoutPath(err, path)}
	}
	report := func(err error) bool {
		faults = append(faults, err)
		return true
	}
	f.Integrity(report)
	if len(faults) == 0 {
		err := upgrade.Current(f, func(conn *sqlite.Conn) error {
			_, _, err := load.FromConn(conn, load.Options{Report: report, Audit: true})
			return err
		})
		if err != nil && len(faults) == 0 {
			report(err)
		}
	}
	if err := f.Close(); err != nil {
		report(err)
	}
	return faults
}
