package store_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ecsql/ecsql/store"
)

var upgradeRows = flag.Int("upgrade-rows", 20_000, "how many rows the large upgrade converts")

// The time is only logged: compare it between two values of -upgrade-rows.
func TestUpgradeOfALargeWorldShowsProgress(t *testing.T) {
	rows := *upgradeRows
	s := newSaveSlot(t).release(1).play(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO entity (handle) SELECT i FROM n; INSERT INTO hp SELECT handle, handle % 10, 10 FROM entity`, rows)
	var marks []int64
	var total, widest int64
	s.release(5).game.Progress = func(_ string, done, of int64) { marks, total = append(marks, done), of }
	start := time.Now()
	s.use(func(w *store.World) {
		t.Logf("%d rows in %v, with %d reports", rows, time.Since(start), len(marks))
		s.want(w, "SELECT count(*) FROM health WHERE current = handle % 10", fmt.Sprint(rows))
	})
	for i := 1; i < len(marks); i++ {
		widest = max(widest, marks[i]-marks[i-1])
	}
	if !slices.IsSorted(marks) || marks[0] != 0 || slices.Index(marks, total) != len(marks)-1 || widest > total/8 {
		t.Errorf("the progress towards %d was %v", total, marks)
	}
}
