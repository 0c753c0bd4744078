package store

import (
	"time"

	"github.com/ecsql/ecsql/store/internal/file/save"
)

// Stats say what a world holds and what saving it costs.
type Stats struct {
	Counters
	Entities   int
	Components map[string]int // how many entities have each
	SaveStats
}

// SaveStats count from Open. They are zero for a world that writes no file.
type SaveStats struct {
	SavedVersion int64 // the version that the file holds
	Saves        int64
	FailedSaves  int64
	SaveTime     time.Duration // of all the saves together
	LastSave     time.Duration
	WorstSave    time.Duration
	RowsWritten  int64 // to tables, and to the journal of hot components
	BytesWritten int64 // of those rows, before SQLite rounds them up to pages
	WALBytes     int64 // what the write-ahead log holds; it grows while another process keeps a read open
}

func (s *SaveStats) add(version int64, tally save.Tally, took time.Duration) {
	s.SavedVersion = version
	s.Saves++
	s.SaveTime += took
	s.LastSave = took
	s.WorstSave = max(s.WorstSave, took)
	s.RowsWritten += tally.Rows
	s.BytesWritten += tally.Bytes
}

// Stats returns the figures of the newest version. It waits for no transaction and no save.
func (w *World) Stats() Stats {
	v := w.image.World.Latest()
	defer v.Release()
	stats := Stats{Counters: countersOf(&v.Snapshot), Entities: v.Handles.Len, Components: map[string]int{}}
	for _, t := range v.Catalog.Tables {
		stats.Components[t.Name] = v.Map(t).Len
	}
	if s := w.saver; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		stats.SaveStats = s.stats
		stats.WALBytes = s.writer.WALBytes()
	}
	return stats
}
