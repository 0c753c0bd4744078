package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"

	"github.com/ecsql/ecsql/internal/sqlite"
	"github.com/ecsql/ecsql/internal/sqltext"
)

// apply runs one migration through goose, within the fence, and records it.
func (s Step) apply(db *sqlite.Conn, progress Progress) error {
	at := newCursor(s, progress)
	options := []goose.ProviderOption{
		goose.WithDisableGlobalRegistry(true), goose.WithDisableVersioning(true),
		goose.WithVerbose(true), goose.WithSlog(slog.New(at)),
	}
	files := fstest.MapFS{}
	if s.up != nil {
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(s.Version, &goose.GoFunc{RunTx: s.up}, nil)))
	} else {
		files[s.Name] = &fstest.MapFile{Data: []byte(s.text)}
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.DB.DB, files, options...)
	if err != nil {
		return err
	}
	err = fenced(db, func() error {
		_, err := provider.Up(context.Background())
		if partial, ok := errors.AsType[*goose.PartialError](err); ok {
			return partial.Err
		}
		return err
	})
	if err != nil {
		return cmp.Or(s.unparsed(err), fmt.Errorf("%s: %w", at.place(), plain(err)))
	}
	progress.Report(1, 1)
	return s.save(db)
}

// plain takes the driver's codes off SQLite's words, which for a RAISE are the migration's own.
func plain(err error) error {
	if fault, ok := errors.AsType[*modernc.Error](err); ok && fault.Error() == err.Error() {
		return errors.New(sqlite.Message(err))
	}
	return err
}

// A cursor follows goose through a file. It is a log handler, since goose tells only its log which statement it is at.
type cursor struct {
	step       Step
	progress   Progress
	starts     []int // of the statements of the Up part
	start, end int   // of the text that is running
}

func newCursor(s Step, progress Progress) *cursor {
	c := &cursor{step: s, progress: progress}
	up := s.text
	if down := annotationAt(up, "Down"); down >= 0 {
		up = up[:down]
	}
	for _, statement := range sqltext.Split(up) {
		c.starts = append(c.starts, statement.Offset)
	}
	return c
}

func (c *cursor) place() string {
	if c.end == 0 {
		return c.step.Name
	}
	line, _ := sqltext.Place(c.step.text, c.start)
	return fmt.Sprintf("%s:%d", c.step.Name, line)
}

func (c *cursor) Handle(_ context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if attr.Key != "statement" {
			continue
		}
		text := attr.Value.String()
		next, _ := slices.BinarySearch(c.starts, c.end)
		if at := strings.Index(c.step.text[c.end:], text); at >= 0 && next < len(c.starts) {
			c.start, c.end = max(c.end+at, c.starts[next]), c.end+at+len(text)
			c.progress.Report(next, len(c.starts))
		}
	}
	return nil
}

func (c *cursor) Enabled(context.Context, slog.Level) bool { return true }
func (c *cursor) WithAttrs([]slog.Attr) slog.Handler       { return c }
func (c *cursor) WithGroup(string) slog.Handler            { return c }
