// Package output prints the rows of a result as they come: as an aligned table, a value to a line, as CSV that is
// exact or for a spreadsheet, or as JSON.
//
// A value is what SQLite holds: nil, an int64, a float64, a string or a []byte.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/suggest"
)

// A Format is a way to print rows. It can be the value of a flag.
type Format string

// The formats.
const (
	Table Format = "table"
	Line  Format = "line"
	CSV   Format = "csv"
	Sheet Format = "sheet"
	JSON  Format = "json"
)

// Formats returns the names of the formats.
func Formats() []string {
	return []string{string(Table), string(Line), string(CSV), string(Sheet), string(JSON)}
}

func (f Format) String() string { return string(f) }

// Type is how a flag's help shows its value.
func (f Format) Type() string { return strings.Join(Formats(), "|") }

// Set takes the name of a format.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), strings.ToLower(name)) {
		return fmt.Errorf("the formats are table, line, csv, sheet and json%s", suggest.Hint(name, Formats()))
	}
	*f = Format(strings.ToLower(name))
	return nil
}

// A Printer prints results in one format.
type Printer struct {
	Out    io.Writer
	Format Format
	Live   bool // a person is watching, so rows are not held back for long
	Color  bool

	Continues bool // Out has had a result already
}

// A Result takes the rows of one result, and must end with Close or Abandon.
type Result struct {
	out     *bufio.Writer // keeps its first error, so the encoders need not look
	live    bool
	encoder encoder
}

type encoder interface {
	row(values []any)
	end(whole bool)
}

// Start begins a result that has the given columns.
func (p Printer) Start(columns ...string) *Result {
	r := &Result{out: bufio.NewWriterSize(p.Out, 32<<10), live: p.Live}
	switch p.Format {
	case Line:
		r.encoder = newLine(r.out, columns, p.Color)
	case CSV:
		r.encoder = newCSV(r.out, columns)
	case Sheet:
		r.encoder = newSheet(r.out, columns, p.Continues)
	case JSON:
		r.encoder = newJSON(r.out, columns)
	default:
		r.encoder = newTable(r.out, columns, p)
	}
	return r
}

// Row prints one value for each column. It keeps none of them.
func (r *Result) Row(values ...any) error {
	r.encoder.row(values)
	if r.live {
		return r.out.Flush()
	}
	_, err := r.out.Write(nil)
	return err
}

// Close ends the result, and returns the first error of any write.
func (r *Result) Close() error {
	r.encoder.end(true)
	return r.out.Flush()
}

// Abandon ends a result that was cut short. Its rows are shown, but JSON stays unclosed so that no program takes it for whole.
func (r *Result) Abandon() {
	r.encoder.end(false)
	_ = r.out.Flush() // The caller has a better error.
}

// literal spells a number or a blob so that it reads back the same, and of the same type.
func literal(value any) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		// An exponent alone tells a float from an integer here.
		return strings.TrimPrefix(strings.Replace(cell.RealText(v), ".0e", "e", 1), "+")
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	}
	return fmt.Sprint(value)
}

// Count returns a number with its noun, for a message.
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Broken reports whether err comes from writing to a pipe whose reader has gone.
func Broken(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData))
}
