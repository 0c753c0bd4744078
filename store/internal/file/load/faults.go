package load

import (
	"errors"

	"github.com/ecsql/ecsql/store/internal/file/format"
)

// faults gathers what is wrong with a file.
type faults struct {
	first error
	more  func(error) bool // is told of each, and says whether to go on; nil stops at the first
}

// errStop unwinds a reading whose fault has been reported.
var errStop = errors.New("stop")

func (f *faults) report(err error) (goOn bool) {
	if f.first == nil {
		f.first = err
	}
	return f.more != nil && f.more(err)
}

// broken reports a bad row, and returns nil if the reading goes on without it.
func (f *faults) broken(message string, args ...any) error {
	if f.report(format.Damaged(message, args...)) {
		return nil
	}
	return errStop
}
