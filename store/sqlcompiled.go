package store

import (
	"errors"
	"slices"

	"github.com/ecsql/ecsql/store/internal/live"
)

// An Interpreted is a statement that is not compiled, so that SQLite runs it, with the same result but more slowly.
type Interpreted struct {
	Name         string // what Prepare was given; empty for other SQL
	Line, Column int    // of the construct that prevents it, from 1
	Reason       string // that construct, such as "a window function"
}

// String words it as an [SQLError] is worded.
func (i Interpreted) String() string {
	return (&SQLError{Name: i.Name, Line: i.Line, Column: i.Column, Err: errors.New("not compiled: " + i.Reason)}).Error()
}

func interpreted(name string, declined []*SQLError) (list []Interpreted) {
	for _, e := range declined {
		list = append(list, Interpreted{name, e.Line, e.Column, e.Err.Error()})
	}
	return list
}

// Interpreted returns those of the script's statements that cannot be compiled, whatever [Options.InterpretSQL] says.
func (s *Script) Interpreted() []Interpreted {
	if s.interpreted == nil {
		return nil
	}
	return slices.Clone(*s.interpreted)
}

// Interpreted is [Script.Interpreted] for any text, with arguments of the types that it will be given. It runs nothing,
// so a View may ask about writes.
func (tx *Tx) Interpreted(text string, args ...any) (list []Interpreted, err error) {
	err = tx.useSQL("", func(s *live.Session) error {
		declined, err := s.Declined(text, args)
		list = interpreted("", declined)
		return err
	})
	return list, err
}

// SQLStats count the statements that were run, in transactions that have ended.
type SQLStats struct {
	Compiled    int64
	Interpreted int64
	// Abandoned are those of the interpreted ones that began compiled, and met an error or a rare value, such as an
	// integer that overflows.
	Abandoned int64
}

// SQLStats says how the world's SQL has been run since it was opened.
func (w *World) SQLStats() SQLStats { return SQLStats(w.sql.Counts()) }
